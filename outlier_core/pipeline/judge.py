"""Decides whether a run passes: by its rules, its validation, its gates and its history."""

from dataclasses import replace

import numpy as np
from attrs import frozen

from ..model.finding import NO_ROW, Findings
from ..model.summary import Summary
from ..model.wording import cut_short
from ..store.runs import SHAPE
from ..store.seen import recall
from ..validation.breaches import Requirement, schema_findings
from ..validation.gates import default_gates, state_gates
from . import describe
from .examine import Examined
from .periods import Judgement
from .stage import Result, stage
from .validate import Validated, output_of
from .verdicts import judge_batch, judge_periods


@frozen(repr=False)
class Judged(Result):
    examined: Examined
    findings: Findings
    summary: Summary
    judgement: Judgement | None
    """Of a growing table's periods."""


@stage
def judge(examined: Examined, validated: Validated) -> Judged:
    """Compares the run with earlier ones, and applies the rules and gates."""
    run, opened = examined.run, examined.opened
    opened.snapshot.check_unchanged()
    limits, findings = opened.plan.checked.fail_if, _with_breaches(examined, validated)
    unseen = recall(run.store, findings.id[findings.is_outlier], run.draft)
    if unseen is not None:
        findings = findings.changed(findings.is_outlier, is_new=unseen)

    shape = describe.shape_of(examined)
    (run.draft / SHAPE).write_text(shape.model_dump_json(), encoding="utf-8")
    requirements = [
        *map(Requirement.of_rule, opened.plan.source.rules),
        *map(Requirement.of_validation, validated.results),
    ]
    verdict = (judge_periods if examined.survey.periods else judge_batch)(
        examined, findings, requirements, shape
    )
    checks = [
        *default_gates(examined.whole, len(examined.patch.dropped), limits),
        *verdict.gates,
        *state_gates(limits, examined.newest, run.started, verdict.drift),
        *verdict.validations,
    ]
    passed = all(check.passed for check in checks)
    published = passed and not run.dry_run
    warnings = [
        *opened.snapshot.warnings,
        *(remark.warning for remark in examined.remarks if remark.warning),
        *validated.warnings,
        *verdict.warnings,
        *cut_short(() if limits.drift else verdict.drift.changes, 10),
    ]
    fields = describe.counts(examined, findings, verdict.is_recent) | {
        "status": "passed" if passed else "failed",
        "exit_code": int(not passed),
        "published": published,
        "rows_written": validated.rows * published,
        "checks": checks,
        "drift": verdict.drift,
        "periods": verdict.periods,
        "earlier_periods": verdict.earlier_periods,
        "notes": list(dict.fromkeys([*opened.notes, *map(str, examined.remarks)])),
        "warnings": warnings,
        "fingerprint": opened.snapshot.fingerprint,
    }
    if unseen is None:
        fields["new_outliers"] = None
    summary = describe.begun(run).model_copy(update=fields)
    return Judged(run, examined, findings, summary, verdict.judgement)


def _with_breaches(examined: Examined, validated: Validated) -> Findings:
    if not any(len(result.rows) for result in validated.results):
        return examined.findings
    output = output_of(examined)
    found = schema_findings(validated.results, output.source, output.dataset)
    if output.source is not examined.checked:  # it was resampled after the checks
        found = replace(found, row=np.full(len(found), NO_ROW))
    return Findings.joined([examined.findings, found]).by_row()
