"""Works out where the next incremental run starts, and which rows it consults."""

import math

import numpy as np

from ..io.cells import as_text, is_text, matches
from ..io.times import parse_times
from ..model.arrays import NO_TIME
from ..model.window import Window
from ..store.sequel import Sequel
from .incremental import obstacle, settings_of
from .judge import Judged

_LOOK_BACK_PERIODS = 3
_CONTEXT_ROWS = 100_000


def next_run(judged: Judged) -> Sequel | None:
    """None if it must be a full one."""
    opened, periods = judged.examined.opened, judged.examined.survey.periods
    ledger = judged.judgement.ledger if judged.judgement else None
    dataset, snapshot, earlier = opened.plan.source, opened.snapshot, opened.sequel
    if not (dataset.incremental and dataset.time and periods and ledger) or obstacle(
        dataset, snapshot, opened.target
    ):
        return None
    calendar, [name] = periods.calendar, dataset.time.columns
    back = (
        math.ceil(dataset.look_back / calendar.length) if dataset.look_back else _LOOK_BACK_PERIODS
    )
    unsettled = [number for number in periods.numbers if not ledger.entries[number].is_settled]
    period = min([min(periods.newest, periods.today) - back, *unsettled])
    period = max(period, earlier.period) if earlier else period
    [moment] = calendar.starts(np.array([period])).tolist()

    cells = snapshot.to_table([name])
    utc = parse_times(cells, dataset.time, snapshot.dialect)[0].utc
    rows = np.flatnonzero((utc < moment) & (utc != NO_TIME))
    if len(rows) > _CONTEXT_ROWS:
        rows = np.sort(rows[np.argpartition(utc[rows], -_CONTEXT_ROWS)[-_CONTEXT_ROWS:]])

    kind, start = cells[name].type, calendar.start(period).to_pydatetime()
    has_zone = getattr(kind, "tz", None) or (
        is_text(kind) and matches(as_text(cells[name][:2000]), r"(Z|[-+]\d\d:\d\d)$").any()
    )
    prunes_folders = earlier.window.prunes_folders if earlier else snapshot.folders_follow(name)
    window = Window(
        name, start if has_zone else start.replace(tzinfo=None), is_text(kind), prunes_folders
    )
    return Sequel(
        settings_of(judged.run, opened.target), period, moment, window, snapshot.take(rows)
    )
