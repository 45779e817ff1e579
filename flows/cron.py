"""Checks cron lines with the parser that will run them, which is Prefect's."""

from outlier_core.config.file import Config, in_file_order
from outlier_core.model.errors import ConfigError, Problem


def check_cron_lines(config: Config) -> None:
    problems = []
    for name, dataset in config.datasets.items():
        if dataset.schedule and (line := dataset.schedule.cron) and not _ever_fires(line):
            message = f"'{line}' is no cron line that Prefect can run. Write it like '0 6 * * *'."
            problem = ConfigError(Problem(("schedule", "cron"), message))
            problems += config.placed(name, problem).problems
    if problems:
        raise in_file_order(problems)


def _ever_fires(line: str) -> bool:
    from prefect._vendor.croniter.croniter import croniter
    from prefect.client.schemas.schedules import CronSchedule

    try:
        return bool(croniter(CronSchedule(cron=line).cron).get_next())  # type: ignore[no-untyped-call]
    except ValueError:
        return False
