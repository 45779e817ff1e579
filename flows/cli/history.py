"""`outliers history` and `outliers accept`."""

from argparse import Namespace

from outlier_core.config.file import read_config
from outlier_core.model.errors import OutlierError
from outlier_core.pipeline.index import write_index
from outlier_core.store.acceptance import accept_latest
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
    status, stores = 0, _stores(options)
    for store in stores:
        try:
            say(f"{store.folder.name}: {accept_latest(store)}")
        except OutlierError as error:
            say(f"{store.folder.name}: {error}", aside=True)
            status = 1
    if any(store.run_ids() for store in stores):
        write_index(stores[0].folder.parent)
    return status


def _stores(options: Namespace) -> list[RunStore]:
    config = read_config(options.config, options.output)  # looking back needs none of its secrets
    return [RunStore(config.output / name) for name in config.select(options.only)]
