"""`outliers history` and `outliers accept`."""

from argparse import Namespace

from outlier_core.config.file import read_config
from outlier_core.store.runs import RunStore

from .output import print_json, print_table, say


def history(options: Namespace) -> int:
    runs = [store.located(run) for store in _stores(options) for run in store.summaries()]
    runs.sort(key=lambda run: run.run_id)
    if options.json:
        print_json(runs)
    elif runs:
        print_table(runs, dated=True)
    else:
        say("No runs yet.")
    return 0


def accept(options: Namespace) -> int:
    """Unless datasets are named, only those that drifted start a new baseline."""
    for store in _stores(options):
        run = store.latest_with_data()
        if run and (options.only or (run.drift and run.drift.state == "drifted")):
            store.accept(run)
            when = f"{run.started.astimezone():%Y-%m-%d %H:%M}"
            say(f"{run.dataset}: the run of {when} is the new normal.")
        else:
            say(f"{store.folder.name}: no drift to accept.")
    return 0


def _stores(options: Namespace) -> list[RunStore]:
    config = read_config(options.config, options.output)  # looking back needs none of its secrets
    return [RunStore(config.output / name) for name in config.select(options.only)]
