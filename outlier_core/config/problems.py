"""Pydantic's errors in words that say what was allowed and what was probably meant."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..model.errors import ConfigError, KeyPath, Problem, choices
from ..model.secrets import redact

M = TypeVar("M", bound=BaseModel)

_WANTED = {
    "bool": "true or false",
    "datetime": "a time like 2024-03-01 06:00",
    "dict": "a mapping of keys to values",
    "float": "a number",
    "int": "a whole number",
    "list": "a list",
    "model": "a mapping of keys to values",
    "string": "text",
}


def validated(model: type[M], values: Any, **context: Any) -> M:
    """The model, or a ConfigError with one problem for each wrong key."""
    try:
        return model.model_validate(values, context=context)
    except ValidationError as error:
        messages: dict[KeyPath, str] = {}
        # Of a union's several complaints, our own is the most helpful.
        for detail in sorted(error.errors(), key=lambda detail: detail["type"] != "value_error"):
            messages.setdefault(_written_key(detail, values), redact(_message(detail, model)))
        raise ConfigError(*(Problem(key, text) for key, text in messages.items())) from None


def _written_key(detail: ErrorDetails, values: Any) -> KeyPath:
    """The error's location without the steps that unions and shorthands add."""
    key: list[str | int] = []
    for part in detail["loc"]:
        in_list = isinstance(values, list) and isinstance(part, int)
        if in_list or (isinstance(values, dict) and part in values):
            key.append(part)
            values = values[part]
    return (*key, detail["loc"][-1]) if detail["type"] == "missing" else tuple(key)


def _message(detail: ErrorDetails, root: type[BaseModel]) -> str:
    kind, given, context = detail["type"], detail["input"], detail.get("ctx", {})
    shown = {dict: "a mapping", list: "a list", type(None): "nothing"}.get(type(given))
    shown = shown or f"'{str(given)[:80]}'"
    match kind:
        case "extra_forbidden":
            return f"Unknown key. {choices(detail['loc'][-1], _keys_at(root, detail['loc'][:-1]))}"
        case "missing":
            return "This key is required."
        case "value_error":
            return str(context["error"])
        case "literal_error":
            return f"{shown} is not allowed. {choices(given, _quoted(context['expected']))}"
        case "union_tag_invalid":
            allowed = choices(context["tag"], _quoted(context["expected_tags"]))
            return f"'{context['tag']}' is not a method. {allowed}"
        case "union_tag_not_found":
            return "Name the detector's method, as in {method: tukey}."
        case "too_short" | "string_too_short":
            return "This must not be empty."
    if wanted := _WANTED.get(kind.partition("_")[0]):
        return f"This must be {wanted}, not {shown}."
    return f"{detail['msg'].replace('Input should', 'This must')}, not {shown}."


def _quoted(text: str) -> list[str]:
    return re.findall(r"'([^']*)'", text)


def _keys_at(root: type[BaseModel], location: KeyPath) -> list[str]:
    models = [root]
    for part in location:
        fields = [_fields(model).get(str(part)) for model in models]
        nested = [inner for field in fields if field for inner in _models_in(field.annotation)]
        tagged = [m for m in models if getattr(_fields(m).get("method"), "default", None) == part]
        models = tagged or nested or models
    return list(_fields(models[0]))


def _fields(model: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field for name, field in model.model_fields.items()}


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
