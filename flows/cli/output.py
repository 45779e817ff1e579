"""Results, for people or as JSON."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from outlier_core.model.summary import Summary


def say(text: str, *, aside: bool = False) -> None:
    """Prints text from data or a config, without letting it steer the terminal."""
    safe = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    print(safe, file=sys.stderr if aside else sys.stdout, flush=True)


def print_json(summaries: Sequence[Summary]) -> None:
    print(json.dumps([summary.model_dump(mode="json") for summary in summaries], indent=2))


def print_table(summaries: Sequence[Summary], *, dated: bool = False) -> None:
    lines = [["Started", "Dataset", "Status", "Rows", "Outliers", "Changed", "Dropped", "Report"]]
    for run in summaries:
        figures = (run.rows_checked, run.outlier_rows, run.changed_values, run.dropped_rows)
        lines.append(
            [
                f"{run.started.astimezone():%Y-%m-%d %H:%M:%S}",
                run.dataset,
                run.status + (" (dry run)" if run.dry_run else ""),
                *("-" if run.status == "error" else f"{figure:,}" for figure in figures),
                _short(run.paths.report),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = [
            f"{cell:{side}{width}}"
            for cell, side, width in zip(line, "<<<>>>><", widths, strict=True)
        ]
        say("  ".join(cells[0 if dated else 1 :]).rstrip())


def conclude(summaries: Sequence[Summary], *, as_json: bool) -> int:
    """Prints the results and what needs attention, and returns the exit status."""
    (print_json if as_json else print_table)(summaries)
    for run in summaries:
        notes = [run.error] if run.error else []
        for check in run.checks:
            cases = f" Failing: {check.failures:,}." if check.failures else ""
            notes += [] if check.passed else [f"{check.name}: {check.message}{cases}"]
        notes += run.warnings
        if run.untested_values:
            notes.append(
                f"{run.untested_values:,} values could not be tested; the report says why."
            )
        if run.unsent_alerts:
            notes.append("An alert could not be sent. The next run will try again.")
        for note in notes:
            say(f"{run.dataset}: {note}", aside=True)
    return max(run.exit_code for run in summaries)


def _short(path: str | None) -> str:
    inside = path and Path(path).is_relative_to(Path.cwd())
    return str(Path(path).relative_to(Path.cwd())) if path and inside else path or "-"
