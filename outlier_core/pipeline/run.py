"""One run of one dataset: load, resample, detect, clean, validate, report, publish."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from ..config.file import Config
from ..io.destinations import Target
from ..io.findings import write_findings, write_findings_geojson
from ..io.snapshot import Snapshot
from ..model.errors import ConfigError, OutlierError, explained
from ..model.secrets import redact
from ..model.summary import Paths, Summary
from ..report.figures import draw_figures
from ..report.page import write_page
from ..report.run import Run
from ..store.runs import SHAPE, RunStore, run_id_at
from ..store.seen import recall
from ..validation import drift
from ..validation.gates import brakes, gates
from . import describe
from .alerts import send_alerts
from .examine import Examined
from .index import write_index
from .opening import Opened, open_dataset
from .partitions import examine_all
from .publish import publish, record_error, relative_location, settle, tidy_work
from .runner import Refusing, Runner
from .warm_up import warm_up


def run_dataset(
    config: Config,
    name: str,
    runner: Runner | None = None,
    *,
    dry_run: bool = False,
    notes: Sequence[str] = (),
    snapshot: Snapshot | None = None,
) -> Summary:
    """The run's summary, with absolute paths. Whatever goes wrong ends up in it.

    `snapshot` is the source, if the caller has opened it already.
    """
    store, runner = RunStore(config.output / name), runner or Runner()
    with ExitStack() as cleanup:
        run = _Run(config, name, store, runner, cleanup, _begun(config, name, dry_run, notes))
        try:
            cleanup.enter_context(store.lock())
        except OSError as error:
            update = {
                "error": f"Cannot write to the output folder. {explained(error)}",
                "paths": Paths(report=None),
            }
            return run.summary.model_copy(update=update)
        try:
            run.summary = _begun(config, name, dry_run, notes)  # it may have waited for its turn
            run.carry_out(snapshot)
        except Exception as error:
            placed = config.placed(name, error) if isinstance(error, ConfigError) else error
            shutil.rmtree(store.work, ignore_errors=True)
            run.summary = record_error(store, run.summary, explained(placed))
        summary = store.located(run.summary)
        return summary if dry_run else _follow_up(config, store, summary)


def refuse_all(
    config: Config, names: list[str], error: OutlierError, dry_run: bool = False
) -> list[Summary]:
    """Records, and alerts, that these datasets could not run."""
    refusal = Refusing(OutlierError(str(error)))
    summaries = [run_dataset(config, name, refusal, dry_run=dry_run) for name in names]
    if not dry_run:
        write_index(config.output)
    return summaries


def _begun(config: Config, name: str, dry_run: bool, notes: Sequence[str]) -> Summary:
    started, source = datetime.now(UTC), config.datasets[name].source
    assert source
    return Summary(
        dataset=name,
        run_id=run_id_at(started),
        status="error",
        exit_code=3,
        dry_run=dry_run,
        started=started,
        notes=list(notes),
        source=redact(source.path or source.database or ""),
        config=config.written(name),
        versions=describe.versions(),
    )


def _follow_up(config: Config, store: RunStore, summary: Summary) -> Summary:
    """Alerts and pruning. The run is stored, and neither may lose it."""
    unsent = 0
    with suppress(OSError):
        if config.notify:
            unsent = send_alerts(store, summary, config.notify)
        if keep := config.datasets[summary.dataset].keep_runs:
            store.prune(keep)
    return summary.model_copy(update={"unsent_alerts": unsent})


@dataclass
class _Run:
    config: Config
    name: str
    store: RunStore
    runner: Runner
    cleanup: ExitStack
    summary: Summary
    """Filled in as the run goes, so that an error's record has what was known by then."""

    @property
    def draft(self) -> Path:
        return self.store.work / f"{self.summary.run_id}.{'dry' if self.summary.dry_run else 'run'}"

    def note(self, **fields: Any) -> None:
        self.summary = self.summary.model_copy(update=fields)

    def carry_out(self, snapshot: Snapshot | None) -> None:
        stage, spool = self.runner.stage, self.store.work / "spool"
        self.cleanup.callback(shutil.rmtree, self.store.work, ignore_errors=True)
        if (stopped := tidy_work(self.store)) and not self.summary.dry_run:
            # Told now, as whatever killed that run may kill this one too.
            _follow_up(self.config, self.store, self.store.located(stopped))
        self.draft.mkdir(parents=True)
        opened = stage("open", lambda: self._open(spool, snapshot))
        warming = warm_up()
        examined = self._judge(opened, examine_all(opened, self.runner, spool))
        warming.result()
        dataset, findings = opened.plan.checked, examined.findings
        drawing = self.runner.alongside(
            "draw", lambda: draw_figures(examined.profile, findings, dataset, self.draft)
        )
        try:
            stage("validate", lambda: self._validate(opened, examined))
            self.runner.timed("findings", lambda: self._write_findings(opened, examined))
        finally:
            figures = drawing.result()
        self.summary.paths.figures = [figure.path for figure in figures]
        self.note(timings={name: round(took, 3) for name, took in self.runner.timings.items()})
        page = Run(self.summary, dataset, findings, examined.outvoted, examined.profile)
        stage("report", lambda: write_page(page, figures, self.draft))
        if self.summary.published:
            stage("publish", lambda: publish(self.store, self.draft, self.summary, opened.target))
        else:
            self.store.keep(self.draft, self.summary)

    def _open(self, spool: Path, snapshot: Snapshot | None) -> Opened:
        shutil.rmtree(spool, ignore_errors=True)  # an earlier try may have left some
        spool.mkdir()
        day = self.summary.started.astimezone().date()
        opened = open_dataset(self.config, self.name, spool, day, snapshot)
        if not self.summary.dry_run:
            settle(self.store, self.config, self.name, opened.snapshot.dialect, opened.target)
            self.cleanup.callback(_discard, opened.target, self.summary.run_id)
        self.note(fingerprint=opened.snapshot.fingerprint)
        return opened

    def _judge(self, opened: Opened, examined: Examined) -> Examined:
        """Compares the run with earlier ones, and applies the gates."""
        findings, limits = examined.findings, opened.plan.checked.fail_if
        real = (findings["action"] != "accepted").to_numpy()
        unseen = recall(self.store, findings["key"][real], self.draft)
        new = np.zeros(len(real), bool)
        new[real] = False if unseen is None else unseen
        examined = replace(examined, findings=findings.assign(new=new))
        shape = describe.shape_of(examined, opened.snapshot)
        (self.draft / SHAPE).write_text(shape.model_dump_json(), encoding="utf-8")
        drifted = drift.compare(shape, self.store.baseline())
        checks = [
            *brakes(examined.whole, findings, len(examined.patch.dropped), limits),
            *gates(examined.recent, limits, examined.newest, self.summary.started, drifted),
        ]
        notes = [*self.summary.notes, *opened.snapshot.notes, *map(str, examined.remarks)]
        notes = list(dict.fromkeys(notes))
        self.note(**describe.counts(examined), drift=drifted, checks=checks, notes=notes)
        if unseen is None:
            self.note(new_outliers=None)
        return examined

    def _validate(self, opened: Opened, examined: Examined) -> None:
        """Validates the cleaned data, and stages it if the run may still publish."""
        from .deliver import deliver, deliveries, keep_rejected  # after warm_up has loaded pandera

        summary, target = self.summary, opened.target
        staging = not summary.dry_run and all(check.passed for check in summary.checks)
        cleaned, output = deliveries(opened, examined, summary.run_id)
        checks = summary.checks + deliver(output, target if staging else None, self.runner)
        passed = all(check.passed for check in checks)
        self.note(checks=checks, status="passed" if passed else "failed", exit_code=int(not passed))
        if passed and staging:
            self.note(published=True, rows_written=output.rows - len(output.patch.dropped))
            summary.paths.cleaned = relative_location(target, self.store.folder_of(summary))
            summary.paths.rejected = keep_rejected(cleaned, self.draft, self.runner)
        opened.snapshot.check_unchanged()

    def _write_findings(self, opened: Opened, examined: Examined) -> None:
        paths = self.summary.paths
        paths.findings = "findings.csv"
        write_findings(examined.findings, self.draft / paths.findings)
        if points := opened.plan.checked.geo:
            paths.geojson = "findings.geojson"
            write_findings_geojson(examined.findings, points, self.draft / paths.geojson)


def _discard(target: Target, run_id: str) -> None:
    with suppress(Exception):  # the next run tidies what this one cannot
        target.discard(run_id)
