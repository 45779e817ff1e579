"""The commented config that `outliers init` prints."""

import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from . import Guess

_ABOUT = {
    "time": "When each row was recorded.",
    "geo": "Coordinates, in degrees.",
    "group_by": "Each group is judged on its own.",
    "key": "Names a row from one run to the next.",
    "columns": "The numbers to check.",
    "circular": "Angles, each with its full turn.",
    "flag_column": "The added column that marks outliers. Its usual name is taken.",
}
_NEXT_STEPS = """\
# How outliers are found. auto picks a model for each column.
detectors: [{method: auto}]
# What becomes of them: flag, drop, blank, median, clip, interpolate or expected.
clean: flag

# More that you may want:
# fail_if: {outlier_share: 0.05}
# destination: out/{date}.parquet
# schedule: {cron: "0 6 * * *", timezone: UTC}
"""


def starter_config(
    name: str, source: dict[str, Any], guess: Guess, rules: Sequence[dict[str, Any]] = ()
) -> str:
    keys = {"source": source["path"] if set(source) == {"path"} else source} | guess.keys
    notes = [line for note in guess.notes for line in textwrap.wrap(_printable(note), 96)]
    body = "".join(
        (f"# {_ABOUT[key]}\n" if key in _ABOUT else "") + f"{key}: {_inline(value)}\n"
        for key, value in keys.items()
    )
    offers = "".join(f"#   - {_printable(_inline(rule))}\n" for rule in rules)
    offers = offers and f"# Rules that the data already keeps:\n# rules:\n{offers}"
    top = ["Save this as a .yaml file, and start it with: outliers run FILE.yaml", "", *notes]
    comments = "".join(f"# {line}".rstrip() + "\n" for line in top)
    dataset = textwrap.indent(body + _NEXT_STEPS + offers, "    ")
    return f"{comments}\ndatasets:\n  {_inline(name)}:\n{dataset}"


def _inline(value: Any) -> str:
    """A value as one line of YAML, in which `${` reads no environment variable."""
    listed = yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=float("inf")
    )
    return listed.strip()[1:-1].replace("${", "$${")


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
