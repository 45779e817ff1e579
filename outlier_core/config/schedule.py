"""The `schedule:` key."""

from datetime import datetime
from typing import Self

from cronsim import CronSim, CronSimError
from pydantic import field_validator, model_validator

from ..model.fields import Duration, Model, Zone, spell_duration


class Schedule(Model):
    """When `outliers serve` runs the dataset."""

    cron: str | None = None
    """Minute, hour, day of month, month and day of week, such as "0 6 * * *"."""
    every: Duration | None = None
    """The time between runs."""
    timezone: Zone = "UTC"

    @field_validator("cron")
    @classmethod
    def _valid_cron(cls, cron: str | None) -> str | None:
        if cron is not None:
            try:
                CronSim(cron, datetime.now())
            except CronSimError as error:
                raise ValueError(f"{error} in '{cron}'. Write it like '0 6 * * *'.") from None
        return cron

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.cron is None) == (self.every is None):
            raise ValueError("Give either cron or every.")
        return self

    def __str__(self) -> str:
        when = f"every {spell_duration(self.every)}" if self.every else f"at '{self.cron}'"
        return f"{when} ({self.timezone})"
