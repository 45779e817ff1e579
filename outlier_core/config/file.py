"""A whole config file: its datasets with their defaults, or everything wrong with it."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from ..model import limits
from ..model.errors import ConfigError, KeyPath, Problem, choices
from ..model.fields import Model, Names
from ..model.secrets import redact, remember
from .dataset import Dataset
from .document import Document, as_yaml, parse_document
from .notify import sender_for
from .problems import validated

SERVED_AT = "OUTLIERS_REPORT_URL"
"""The environment variable that stands in for `report_url`. `outliers serve` sets it."""


def _web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url):
        raise ValueError(
            "Write it like https://reports.example.org. As it goes into alerts, it may hold no "
            "password and no query."
        )
    return url


class Outline(Model):
    """An outlier-core config."""

    output: str = "reports"
    """The folder for reports and cleaned data, relative to this file."""
    defaults: dict[str, Any] | None = None
    """Keys for every dataset. A dataset's own replaces a default, but fail_if merges."""
    notify: Names = Field(default_factory=list)
    """Apprise URLs that get alerts."""
    report_url: Annotated[str, AfterValidator(_web_address)] | None = None
    """The web address of the output folder, for links in alerts and Prefect."""
    datasets: dict[str, Any] = Field(min_length=1)
    """The tables to check, by name."""


@dataclass(frozen=True)
class Config:
    output: Path
    datasets: dict[str, Dataset]
    document: Document
    notify: list[str] = field(default_factory=list)
    path: Path | None = None
    """None for the config that a scan assumes."""
    named_url: str | None = None

    @property
    def report_url(self) -> str | None:
        return self.named_url or os.environ.get(SERVED_AT)

    def select(self, only: Iterable[str] | None) -> list[str]:
        names = list(dict.fromkeys([only] if isinstance(only, str) else only or self.datasets))
        if unknown := [name for name in names if name not in self.datasets]:
            raise ConfigError(
                *(f"There is no dataset '{n}'. {choices(n, self.datasets)}" for n in unknown)
            )
        return names

    def written(self, name: str) -> str:
        """A dataset's keys as the file has them, without secrets."""
        values = self.document.values
        return redact(as_yaml(_with_defaults(values["datasets"].get(name), values.get("defaults"))))

    def placed(self, name: str, error: ConfigError) -> ConfigError:
        """An error about a dataset's keys, with their file and lines."""
        if not self.document.lines:
            return error
        return ConfigError(*(_placed(self.document, name, problem) for problem in error.problems))


def load_config(path: str | Path, output: str | Path | None = None) -> Config:
    """The config, or a ConfigError with all that is wrong in it. `output` replaces its own."""
    return _whole(read_config(path, output))


def read_config(path: str | Path, output: str | Path | None = None) -> Config:
    """As much of the config as is right. The rest is in `document.problems`."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(limits.CONFIG_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}.") from None
    config = _parse(str(path), Path(path).absolute().parent, content, frozenset(os.environ.items()))
    folder = Path(output).absolute() if output else config.output
    return replace(config, output=folder, path=Path(path).absolute())


def salvage_config(path: Path, output: str | Path | None = None) -> tuple[Config, list[str]]:
    """Where a broken config's runs are kept and whom to alert, and the datasets that it names."""
    try:
        text = path.read_bytes()[: limits.CONFIG_BYTES]
    except OSError:
        text = b""
    values: dict[str, Any] = {}
    for block in re.split(rb"(?m)^(?=\w+ *:)", text):  # each top-level key may be whole by itself
        with suppress(ConfigError, TypeError, ValueError):
            document = parse_document(str(path), block)
            values |= document.expand(document.values)
    folder = values["output"] if isinstance(values.get("output"), str) else "reports"
    urls = values.get("notify")
    urls = [url for url in (urls if isinstance(urls, list) else [urls]) if isinstance(url, str)]
    for url in urls:
        remember(url)
    place = (
        Path(output).absolute() if output else path.absolute().parent / Path(folder).expanduser()
    )
    names = list(values["datasets"]) if isinstance(values.get("datasets"), dict) else []
    config = Config(Path(os.path.normpath(place)), {}, Document(str(path)), urls, path.absolute())
    with suppress(ValueError):
        config = replace(config, named_url=_web_address(str(values.get("report_url"))))
    return config, list(filter(is_folder_name, names))


def config_from_text(text: str, output: str | Path) -> Config:
    """A config that is in no file, so that its errors name no lines."""
    config = _whole(_parse("the assumed config", Path.cwd(), text.encode(), None))
    return replace(
        config, output=Path(output).absolute(), document=replace(config.document, lines={})
    )


def _whole(config: Config) -> Config:
    if config.document.problems:
        raise in_file_order(config.document.problems)
    return config


def in_file_order(problems: Iterable[Problem]) -> ConfigError:
    def line(problem: Problem) -> int:
        return int(problem.place.rpartition(" ")[2] or 0)

    return ConfigError(*sorted(dict.fromkeys(problems), key=line))


def json_schema() -> dict[str, Any]:
    """The config's JSON Schema, for editors."""
    dataset = Dataset.model_json_schema()
    schema = Outline.model_json_schema()
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema"
    schema["$defs"] = {**dataset.pop("$defs"), "Dataset": dataset}
    reference = {"$ref": "#/$defs/Dataset"}
    schema["properties"]["defaults"]["anyOf"][0] = reference
    schema["properties"]["datasets"]["additionalProperties"] = reference
    return schema


@lru_cache(maxsize=1)  # each dataset's subflow loads the file again
def _parse(name: str, folder: Path, content: bytes, environment: object) -> Config:
    document = parse_document(name, content)
    if not isinstance(document.values, dict):
        example = "datasets: {rides: {source: rides.csv}}"
        raise ConfigError(f"{name}, line 1: A config is a mapping, such as '{example}'.")
    values = document.expand(document.values)
    try:
        outline = validated(Outline, values)
    except ConfigError as error:
        document.problems += map(document.placed, error.problems)
        wrong = {problem.key[0] for problem in error.problems}
        if "datasets" in wrong:
            raise in_file_order(document.problems) from None
        outline = validated(Outline, {k: v for k, v in values.items() if k not in wrong})
    _check_addresses(document, outline.notify)
    _check_names(document, list(outline.datasets))
    datasets = {
        name: _dataset(document, name, _with_defaults(keys, outline.defaults), folder)
        for name, keys in outline.datasets.items()
    }
    output = Path(os.path.normpath(folder / Path(outline.output).expanduser()))
    usable = {name: dataset for name, dataset in datasets.items() if dataset}
    return Config(output, usable, document, outline.notify, named_url=outline.report_url)


def _with_defaults(keys: Any, defaults: dict[str, Any] | None) -> Any:
    if not isinstance(keys, dict | None):
        return keys
    keys, defaults = keys or {}, defaults or {}
    merged = defaults | keys
    if all(isinstance(part.get("fail_if"), dict) for part in (defaults, keys)):
        merged["fail_if"] = defaults["fail_if"] | keys["fail_if"]
    # A key left empty has its built-in value, which lets a dataset switch a default off.
    known = {field.alias or name for name, field in Dataset.model_fields.items()}
    return {key: value for key, value in merged.items() if value is not None or key not in known}


def _dataset(document: Document, name: str, keys: Any, folder: Path) -> Dataset | None:
    """The dataset, without its wrong keys if its columns can be checked all the same."""
    if isinstance(keys, dict) and "source" not in keys:
        document.report(("datasets", name), "Say where the data is, with 'source'.")
    try:
        return validated(Dataset, keys, folder=folder)
    except ConfigError as error:
        for problem in error.problems:
            key = _where_written(document, name, problem.key)
            document.problems.append(document.placed(Problem(key, problem.message)))
        wrong = {problem.key[0] if problem.key else "source" for problem in error.problems}
    if wrong & {"source", "resample", "time", "geo"}:
        return None
    return validated(Dataset, {k: v for k, v in keys.items() if k not in wrong}, folder=folder)


def _where_written(document: Document, name: str, key: KeyPath) -> KeyPath:
    head = key[:2] if key[:1] == ("fail_if",) else key[:1]
    own = ("datasets", name, *head) in document.lines or ("defaults", *head) not in document.lines
    return ("datasets", name, *key) if own else ("defaults", *key)


def _placed(document: Document, name: str, problem: Problem) -> Problem:
    named = Problem(("datasets", name, *problem.key), problem.message)
    return document.placed(named, _where_written(document, name, problem.key))


def is_folder_name(name: str) -> bool:
    """Whether a dataset of this name gets a folder of its own inside the output folder."""
    plain = Path(name).name == name == name.strip() and name.isprintable() and "\\" not in name
    reserved = name.startswith(".") or name.casefold() == "index.html"
    return plain and not reserved and 0 < len(name.encode()) <= 200


def _check_addresses(document: Document, urls: list[str]) -> None:
    for at, url in enumerate(urls):
        remember(url)
        if "${" not in url and not sender_for(url):
            document.report(("notify", at), "This is not an Apprise URL, such as mailto://...")


def _check_names(document: Document, names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if not is_folder_name(name):
            document.report(
                ("datasets", name),
                "A dataset's name becomes a folder in the output: keep it short, "
                "with no / or \\ and no dot at the start.",
            )
        elif (twin := seen.setdefault(name.casefold(), name)) != name:
            document.report(
                ("datasets", name), f"On some disks this shares a folder with '{twin}'."
            )
