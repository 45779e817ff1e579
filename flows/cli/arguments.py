"""The commands and their options."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

_EXIT_STATUS = (
    "Exit status: 0 passed, 1 the data failed validation or a gate, "
    "2 wrong config or usage, 3 could not run."
)

READING_OPTIONS = {
    "format": "csv, parquet, excel, json, jsonl, geojson, gpx or netcdf",
    "sheet": "a workbook's sheet",
    "delimiter": "what separates the cells",
    "decimal": "the decimal mark: . or ,",
    "quotes": "false if quotes are ordinary characters",
    "encoding": "such as cp1252",
    "header_row": "the line that holds the column names, from 1",
    "query": "SQL to run, when FILE is a database URL",
}
LIST_OPTIONS = {
    "skip_rows": "lines to leave out, from 1",
    "time": 'the column or columns that hold the time; "" for none',
    "group_by": 'columns that split the rows into groups; "" for none',
    "key": "columns that name a row",
    "geo": "longitude and latitude columns, in pairs",
    "columns": "the columns to check",
    "exclude": "columns to leave unchecked",
    "missing": "codes for 'no reading', as in --missing=-9999",
}
TIME_OPTIONS = {"time_format": "such as %%d/%%m/%%Y", "timezone": "such as Europe/Berlin"}

_SHARED: dict[str, dict[str, Any]] = {
    "config": {"type": Path, "metavar": "CONFIG", "help": "a YAML config"},
    "file": {"metavar": "FILE", "help": "a file, folder, glob or URL"},
    "--only": {"action": "append", "metavar": "NAME", "help": "just this dataset; may repeat"},
    "--output": {"type": Path, "metavar": "DIR", "help": "the folder for reports and cleaned data"},
    "--json": {"action": "store_true", "help": "print the run summaries as JSON"},
    "--dry-run": {"action": "store_true", "help": "report, but publish and record nothing"},
    "--full": {"action": "store_true", "help": "read all of an incremental dataset"},
    "--cluster": {"metavar": "local|ADDRESS", "help": "run on Dask"},
    "--port": {"type": int, "metavar": "N", "help": "the port (serve: 4200; review: 4201)"},
    "--review-port": {"type": int, "metavar": "N", "help": "the review app's port (4201)"},
    "--host": {"default": "127.0.0.1", "help": "where the review app listens (127.0.0.1)"},
    "--verbose": {"action": "store_true", "help": "show Prefect's logs, and tracebacks"},
}
_COMMANDS = {
    "scan.scan": ("Check a file with no config, and write a report.", "file --output --json"),
    "scan.init": ("Print a config for a file, ready to run.", "file"),
    "run.run": (
        "Run a config's datasets.",
        "config --only --output --json --dry-run --full --cluster",
    ),
    "check.check": ("Check a config and its sources' columns.", "config --only --output"),
    "serve.serve": (
        "Run the schedules, the Prefect UI and the review app until stopped.",
        "config --output --port --review-port --host",
    ),
    "review.review": ("Serve the reports, and review findings.", "config --output --port --host"),
    "history.history": ("List earlier runs.", "config --only --output --json"),
    "history.accept": ("Take the latest run's data as the new normal.", "config --only --output"),
    "check.schema": ("Print the config's JSON Schema, for editors.", ""),
}


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def parser() -> ArgumentParser:
    description = "Find, explain and fix outliers."
    root = ArgumentParser(prog="outliers", description=description, epilog=_EXIT_STATUS)
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    for handler, (purpose, options) in _COMMANDS.items():
        command = commands.add_parser(handler.split(".")[1], help=purpose, description=purpose)
        command.set_defaults(handler=handler)
        for option in [*options.split(), "--verbose"]:
            command.add_argument(option, **_SHARED[option])
        if "file" in options:
            overrides = command.add_argument_group("in place of what would be assumed")
            for key, meaning in LIST_OPTIONS.items():
                overrides.add_argument(flag(key), action="append", metavar="A,B", help=meaning)
            for key, meaning in (TIME_OPTIONS | READING_OPTIONS).items():
                overrides.add_argument(flag(key), metavar="X", help=meaning)
    return root
