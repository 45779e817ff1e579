"""Which config each dataset in an output folder belongs to, and whether it still has it."""

import json
from pathlib import Path

from .runs import relative_path, write_atomically

_FILE = ".configs.json"


def note_datasets(output: Path, config: Path, names: list[str]) -> None:
    """The caller holds the output folder's lock."""
    owners, own = _owners(output), relative_path(config, output)
    noted = {name: "" if owner == own else owner for name, owner in owners.items()}
    if (noted := noted | dict.fromkeys(names, own)) != owners:
        write_atomically(output / _FILE, json.dumps(noted))


def datasets_of(output: Path, config: Path) -> list[str]:
    own = relative_path(config, output)
    return [name for name, owner in _owners(output).items() if owner == own]


def is_in_config(output: Path, name: str) -> bool:
    return bool(_owners(output).get(name))


def retired(output: Path) -> set[str]:
    """The datasets that have left their config."""
    return {name for name, owner in _owners(output).items() if not owner}


def _owners(output: Path) -> dict[str, str]:
    return json.loads((output / _FILE).read_bytes()) if (output / _FILE).exists() else {}
