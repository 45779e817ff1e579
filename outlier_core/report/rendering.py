"""The templates, and the few functions that they may call."""

from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ..model import wording
from . import verdict
from .links import run_folder

_FOLDER = Path(__file__).parent / "templates"


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # a template is mostly rendered once, so compiling is the cost
    )
    environment.filters |= {
        "number": wording.number,
        "counted": wording.counted,
        "share": wording.share,
        "shorten": wording.shorten,
        "whole": "{:,}".format,
        "quoted": lambda name: quote(name, safe=""),
    }
    environment.globals |= {
        "verdict": verdict.verdict,
        "state_of": verdict.state,
        "failures": verdict.failures,
        "cautions": verdict.cautions,
        "breaches": verdict.breaches,
        "graded": verdict.graded,
        "run_folder": run_folder,
        "inline": _inline,
    }
    return environment


@cache
def _inline(name: str) -> Markup:
    """One of our own style sheets or scripts."""
    return Markup((_FOLDER / name).read_text(encoding="utf-8"))
