"""The commented config that `outliers init` prints."""

from typing import Any

import yaml

from ..roles import Guess


def starter_config(name: str, source: dict[str, Any], guess: Guess) -> str:
    return yaml.safe_dump({"datasets": {name: {"source": source} | guess.keys}})
