"""When a dataset that has not run again needs attention for that."""

from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import yaml
from cronsim import CronSim, CronSimError

from ..config.schedule import Schedule
from ..model.summary import Summary

_TIME_TO_RUN = timedelta(hours=1)
_WITHOUT_SCHEDULE = timedelta(days=7)
_GAPS_RECALLED = 10


def overdue_from(runs: list[Summary]) -> datetime:
    """When the second run after the newest is due: by its schedule, or else by its habit."""
    last = runs[0].started
    if (schedule := _schedule(runs[0])) and schedule.every:
        return last + 2 * schedule.every + _TIME_TO_RUN
    if schedule and schedule.cron:
        with suppress(CronSimError, StopIteration):
            due = CronSim(schedule.cron, last.astimezone(ZoneInfo(schedule.timezone)))
            return next(islice(due, 1, None)) + _TIME_TO_RUN
    gaps = sorted(new.started - old.started for new, old in pairwise(runs[: _GAPS_RECALLED + 1]))
    return last + max([_WITHOUT_SCHEDULE, *(2 * gap for gap in gaps[len(gaps) // 2 :][:1])])


def _schedule(run: Summary) -> Schedule | None:
    if "schedule:" in run.config:
        with suppress(yaml.YAMLError, ValueError, KeyError):
            return Schedule.model_validate(yaml.load(run.config, yaml.BaseLoader)["schedule"])
    return None
