"""All that a run's page is made from."""

from dataclasses import dataclass

import pandas as pd

from ..config.dataset import Dataset
from ..model.summary import Summary
from .profile.table import Profile


@dataclass(frozen=True)
class Run:
    """A run that ended in an error has no profile and no findings."""

    summary: Summary
    dataset: Dataset | None
    findings: pd.DataFrame
    outvoted: pd.DataFrame
    profile: Profile | None
