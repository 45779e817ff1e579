"""The `schedule:` key."""

from typing import Self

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
    def _five_fields(cls, cron: str | None) -> str | None:
        """The rest is checked by Prefect's parser, which reads a sixth field as seconds."""
        if cron is not None and len(cron.split()) != 5 and not cron.startswith("@"):
            raise ValueError(f"'{cron}' does not have five fields. Write it like '0 6 * * *'.")
        return cron

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.cron is None) == (self.every is None):
            raise ValueError("Give either cron or every.")
        return self

    def __str__(self) -> str:
        when = f"every {spell_duration(self.every)}" if self.every else f"at '{self.cron}'"
        return f"{when} ({self.timezone})"
