"""All that cleaning does to a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Ints


class Edit(NamedTuple):
    """New values for a column's rows, which rise. NaN or None blanks a cell."""

    rows: Ints
    values: NDArray[Any]
    """Numbers, or for a text column texts."""

    @staticmethod
    def joined(edits: Sequence["Edit"]) -> "Edit":
        rows, first = np.unique(np.concatenate([edit.rows for edit in edits]), return_index=True)
        return Edit(rows, np.concatenate([edit.values for edit in edits])[first])


@dataclass(frozen=True)
class Patch:
    """All that cleaning does to a table, by row number."""

    edits: dict[str, Edit]
    dropped: Ints
    flagged: Ints

    @staticmethod
    def joined(patches: Sequence["Patch"]) -> "Patch":
        """One patch from those of separate rows."""
        names = dict.fromkeys(name for patch in patches for name in patch.edits)
        edits = {n: Edit.joined([p.edits[n] for p in patches if n in p.edits]) for n in names}
        nothing = np.empty(0, int)
        dropped = np.sort(np.concatenate([nothing, *(patch.dropped for patch in patches)]))
        flagged = np.sort(np.concatenate([nothing, *(patch.flagged for patch in patches)]))
        return Patch(edits, dropped, flagged)

    def from_row(self, start: int) -> "Patch":
        """Without what it does to earlier rows."""
        edits = {
            name: Edit(*(it[rows >= start] for it in (rows, values)))
            for name, (rows, values) in self.edits.items()
        }
        return Patch(
            edits, self.dropped[self.dropped >= start], self.flagged[self.flagged >= start]
        )

    def renumbered(self, number: Callable[[Ints], Ints]) -> "Patch":
        edits = {name: Edit(number(rows), values) for name, (rows, values) in self.edits.items()}
        return Patch(edits, number(self.dropped), number(self.flagged))
