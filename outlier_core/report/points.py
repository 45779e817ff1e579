"""Flagged points, put together from the finding that each of their coordinates has."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..model.arrays import Floats, Ints
from ..model.finding import Findings, among, firsts


class FlaggedPoints(NamedTuple):
    findings: Findings
    """The worst one of each point."""
    places: Floats
    """A longitude and latitude for each point. NaN where a coordinate is missing."""
    new_places: Floats


def flagged_points(findings: Findings, columns: tuple[str, str]) -> FlaggedPoints:
    own = findings[among(findings.column, columns) & findings.in_table].worst_first()
    leads = own[firsts(own.row)]
    places, new_places = np.full((2, len(leads), 2), np.nan)
    for axis, column in enumerate(columns):
        at: Ints = np.flatnonzero(own.column == column)
        at = at[firsts(own.row[at])]
        point = pd.Index(leads.row).get_indexer(own.row[at])
        places[point, axis], new_places[point, axis] = own.value[at], own.new_value[at]
    return FlaggedPoints(leads, places, new_places)
