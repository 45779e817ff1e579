"""The words that findings, configs and reports share."""

from typing import Literal

Grade = Literal["fault", "suspect", "event"]
"""Wrong by the evidence; unusual and unexplained; unusual but borne out."""

Cause = Literal[
    "extreme",
    "spike",
    "invalid",
    "sentinel",
    "unit_slip",
    "stuck",
    "offset",
    "noise",
    "drift",
    "inconsistent",
    "bad_time",
    "out_of_range",
    "duplicate",
    "variant",
    "rule",
    "review",
    "zero_zero",
    "swapped",
    "sign_flip",
    "isolated",
    "too_fast",
    "out_of_bounds",
]
NO_READING = ("sentinel", "invalid", "bad_time")

Action = Literal["flag", "drop", "blank", "median", "clip", "interpolate", "expected"]
"""What a config can ask cleaning to do. A finding's action may also be one of the next four."""

ACCEPTED = "accepted"
"""A person has said that the value is right."""
KEPT = "kept"
"""The evidence says so."""
EXCLUDED = "excluded"
"""A raw value that resampling left out."""
CORRECTED = "corrected"
"""A review has added to the value."""

KEEPS_VALUE = ("flag", ACCEPTED, KEPT)
