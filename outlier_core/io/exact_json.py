"""JSON that keeps every digit, and never holds a bare NaN."""

import json
import math
import re
from decimal import Decimal
from typing import Any
from uuid import uuid4

_RAW = uuid4().hex
"""Marks a number that passes through the encoder as text."""


def parse_float(text: str) -> float | Decimal:
    """A float, unless that would lose digits."""
    number = float(text)
    return number if len(text) < 16 or Decimal(repr(number)) == Decimal(text) else Decimal(text)


decoder = json.JSONDecoder(parse_float=parse_float)


def dumps(value: Any) -> str:
    try:
        text = _encode(value)
    except ValueError:
        text = _encode(_finite(value))
    return re.sub(f'"{_RAW}([^"]*)"', r"\1", text) if _RAW in text else text


def _finite(value: Any) -> Any:
    """NaN becomes null, and an infinity a number that is read back as one."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else f"{_RAW}{'-' * (value < 0)}1e999"
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return f"{_RAW}{value}"
    if isinstance(value, bytes):
        return value.hex()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain).encode
