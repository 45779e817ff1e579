"""`outliers check` and `outliers schema`."""

import json
from argparse import Namespace

from outlier_core.config.file import Config, in_file_order, json_schema, load_config, read_config
from outlier_core.model.errors import ConfigError
from outlier_core.model.fields import is_url

from ..cron import check_cron_lines
from .output import say


def check(options: Namespace) -> int:
    from outlier_core.pipeline.opening import Opened, check_dataset

    config, status = checked_config(options), 0
    check_cron_lines(config)
    for name in config.select(options.only):
        result = check_dataset(config, name)
        if isinstance(result, Opened):
            dataset = result.plan.checked
            columns = ", ".join(dataset.numbers)
            detectors = ", ".join(dataset.detector_names)
            say(f"{name}: ok. Checks {columns or 'nothing'} with {detectors}.")
        else:
            say(str(result) if isinstance(result, ConfigError) else f"{name}: {result}", aside=True)
            status = max(status, result.exit_code)
    return status


def schema(options: Namespace) -> int:
    print(json.dumps(json_schema(), indent=2))
    return 0


def checked_config(options: Namespace) -> Config:
    """The config. If it is wrong, the error also has the columns that its local files lack."""
    try:
        return load_config(options.config, options.output)
    except ConfigError as error:
        problems = error.problems

    from outlier_core.pipeline.opening import check_dataset

    partial = read_config(options.config, options.output)
    for name, dataset in partial.datasets.items():
        if dataset.source and dataset.source.path and not is_url(dataset.source.path):
            result = check_dataset(partial, name)
            problems = problems + (result.problems if isinstance(result, ConfigError) else [])
    raise in_file_order(problems)
