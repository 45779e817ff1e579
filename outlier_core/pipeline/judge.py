"""Decides whether a run passes: by its validation, its gates and the runs before it."""

from attrs import frozen

from ..model.arrays import NO_TIME
from ..model.finding import Findings
from ..model.summary import Outcome, Summary
from ..store.runs import SHAPE
from ..store.seen import recall
from ..validation import drift
from ..validation.engine import Validation
from ..validation.gates import default_gates, gates
from . import describe
from .examine import Examined
from .stage import Result, stage
from .validate import Validated

_EXAMPLES = 5


@frozen(repr=False)
class Judged(Result):
    examined: Examined
    findings: Findings
    summary: Summary


@stage
def judge(examined: Examined, validated: Validated) -> Judged:
    """Compares the run with earlier ones, and applies the gates."""
    run, opened, findings = examined.run, examined.opened, examined.findings
    opened.snapshot.check_unchanged()
    limits = opened.plan.checked.fail_if

    unseen = recall(run.store, findings.id[findings.is_outlier], run.draft)
    if unseen is not None:
        findings = findings.changed(findings.is_outlier, is_new=unseen)
    shape = describe.shape_of(examined, opened.snapshot)
    (run.draft / SHAPE).write_text(shape.model_dump_json(), encoding="utf-8")
    drifted = drift.compare(shape, run.store.baseline())
    checks = [
        *default_gates(examined.whole, len(examined.patch.dropped), limits),
        *gates(examined.recent, limits, examined.newest, run.started, drifted),
        *map(_outcome, validated.results),
    ]
    passed = all(check.passed for check in checks)
    published = passed and not run.dry_run
    recent = (findings.time >= examined.since) | (findings.time == NO_TIME)
    fields = describe.counts(examined, findings, recent) | {
        "status": "passed" if passed else "failed",
        "exit_code": int(not passed),
        "published": published,
        "rows_written": validated.rows * published,
        "checks": checks,
        "drift": drifted,
        "notes": list(dict.fromkeys([*opened.notes, *map(str, examined.remarks)])),
        "warnings": [
            *opened.snapshot.warnings,
            *(remark.warning for remark in examined.remarks if remark.warning),
            *validated.warnings,
            *(() if limits.drift else drifted.changes),
        ],
        "fingerprint": opened.snapshot.fingerprint,
    }
    if unseen is None:
        fields["new_outliers"] = None
    return Judged(run, examined, findings, describe.begun(run).model_copy(update=fields))


def _outcome(result: Validation) -> Outcome:
    cases = zip(result.rows[:_EXAMPLES], result.cells, strict=False)
    examples = [*(f"row {row}: {cell}" for row, cell in cases), *result.others]
    failures = len(result.rows) + len(result.others)
    return Outcome(
        kind="validation",
        name=result.name,
        passed=not failures,
        message=result.requirement,
        failures=failures,
        examples=examples[:_EXAMPLES],
    )
