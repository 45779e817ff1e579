"""`outliers scan` and `outliers init`. A scan runs the very config that `init` prints."""

import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from outlier_core.config.file import config_from_text, is_folder_name
from outlier_core.config.problems import validated
from outlier_core.config.source import Source
from outlier_core.inference import Guess, guess_roles
from outlier_core.inference.starter import starter_config
from outlier_core.io.scratch import scratch_folder
from outlier_core.io.snapshot import Snapshot
from outlier_core.io.sources import open_source, with_retries
from outlier_core.model.errors import ConfigError, Problem
from outlier_core.model.fields import is_url
from outlier_core.model.secrets import has_credentials, redact
from outlier_core.store.owners import is_in_config
from outlier_core.store.runs import RunStore

from .arguments import LIST_OPTIONS, READING_OPTIONS, flag
from .output import conclude, say

_MOST_RULES = 12


def scan(options: Namespace) -> int:
    from outlier_core.pipeline.index import write_index
    from outlier_core.pipeline.opening import Scanned
    from outlier_core.pipeline.run import run_dataset

    from ..progress import showing_progress

    source, output = _source(options), Path(options.output or "reports")
    name = _unused(_name(options.file), source, output)
    with _guessing(source, options) as (snapshot, guess):
        for note in guess.notes:
            say(note, aside=options.json)
        config = config_from_text(starter_config(name, source, guess), output)
        with showing_progress():
            summary = run_dataset(config, name, scanned=Scanned(snapshot, guess.notes))
    for note in summary.notes:
        if note not in guess.notes:
            say(note, aside=options.json)
    write_index(config.output)
    return conclude([summary], as_json=options.json)


def init(options: Namespace) -> int:
    source = _source(options)
    with _guessing(source, options) as (snapshot, guess):
        rules = _kept_rules(snapshot, guess)
        if not has_credentials(options.file):
            print(starter_config(_name(options.file), source, guess, rules), end="")
            return 0
    source["database" if options.query else "path"] = "SOURCE_URL"
    config = starter_config(_name(options.file), source, guess, rules)
    print("# The URL holds a secret, so set SOURCE_URL to it in the environment.")
    print(config.replace("SOURCE_URL", '"${SOURCE_URL}"', 1), end="")
    return 0


def _kept_rules(snapshot: Snapshot, guess: Guess) -> list[dict[str, Any]]:
    from outlier_core.config.dataset import Dataset
    from outlier_core.inference.rules import kept_rules
    from outlier_core.stages.frame import with_dates

    dataset = validated(Dataset, guess.keys)
    return list(
        islice(
            kept_rules(with_dates(snapshot, dataset, snapshot.schema.names).to_pandas()),
            _MOST_RULES,
        )
    )


@contextmanager
def _guessing(source: dict[str, Any], options: Namespace) -> Iterator[tuple[Snapshot, Guess]]:
    try:
        with scratch_folder() as spool:
            snapshot = with_retries(lambda: open_source(validated(Source, source), spool))
            yield snapshot, guess_roles(snapshot, _roles(options, snapshot.schema.names))
    except ConfigError as error:
        raise ConfigError(*map(_naming_the_flag, error.problems)) from None


def _naming_the_flag(problem: Problem) -> Problem:
    keys = [part for part in problem.key if isinstance(part, str)]
    key = "time_format" if keys[-2:] == ["time", "format"] else "".join(keys[-1:])
    if key not in (*READING_OPTIONS, *LIST_OPTIONS, "time_format", "timezone"):
        return problem
    return replace(problem, key=(flag(key),), place="")


def _name(file: str) -> str:
    """The file's name up to its extensions, or the folder's for a glob."""
    path = re.sub(r"[?#].*|^[^/]*//[^/]*", "", file) if is_url(file) else str(Path(file).resolve())
    for part in reversed(re.split(r"[/\\]", path)):
        stem = re.sub(r"(\.\w+)?(\.(gz|bz2|xz|zst|zip))?$|[*?].*", "", part).strip(" ._-")
        if is_folder_name(stem):
            return stem
    return "data"


def _unused(name: str, source: dict[str, Any], output: Path) -> str:
    """The name, numbered if its folder holds the runs of another source or of a config."""
    own = redact(source.get("path") or source["database"])
    for candidate in chain([name], (f"{name}-{number}" for number in count(2))):
        store = RunStore(output / candidate)
        last = next((run for run in store.summaries() if run.source), None)
        if last is None or (last.source == own and not is_in_config(output, candidate)):
            break
    return candidate


def _source(options: Namespace) -> dict[str, Any]:
    given = {key: value for key in READING_OPTIONS if (value := getattr(options, key))}
    if options.skip_rows:
        given["skip_rows"] = _items(options.skip_rows, [])
    place = (
        options.file if is_url(options.file) else str(Path(options.file).expanduser().absolute())
    )
    return {"database" if options.query else "path": place, **given}


def _roles(options: Namespace, columns: list[str]) -> dict[str, Any]:
    roles: dict[str, Any] = {
        key: _items(values, columns)
        for key in LIST_OPTIONS
        if key != "skip_rows" and (values := getattr(options, key))
    }
    if geo := roles.get("geo"):
        if len(geo) % 2:
            raise ConfigError("--geo takes pairs of columns, as in --geo longitude,latitude.")
        roles["geo"] = [{"lon": x, "lat": y} for x, y in zip(geo[::2], geo[1::2], strict=True)]
    time = {
        "columns": roles.get("time"),
        "format": options.time_format,
        "timezone": options.timezone,
    }
    if roles.get("time") == []:
        roles["time"] = None
    elif any(time.values()):
        roles["time"] = {key: value for key, value in time.items() if value}
    return roles


def _items(values: list[str], columns: list[str]) -> list[str]:
    """Splits at commas, unless the comma is part of a column's name."""
    lists = ([value] if value in columns else value.split(",") for value in values)
    return [item.strip() for items in lists for item in items if item.strip()]
