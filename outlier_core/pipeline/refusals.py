"""Records and alerts the runs that never began, so that the index does not stay green."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from ..config.file import Config, salvage_config
from ..model.errors import ConfigError, OutlierError
from ..model.summary import Summary
from ..store.owners import datasets_of
from ..store.runs import RunStore
from .index import write_index
from .lifecycle import refuse


def refuse_all(
    config: Config,
    names: Iterable[str],
    error: OutlierError,
    dry_run: bool = False,
    since: datetime | None = None,
) -> list[Summary]:
    """Each dataset's summary. One that has finished a run `since` then keeps that."""
    summaries = []
    for name in names:
        store = RunStore(config.output / name)
        last = next(store.summaries(), None)
        is_done = last and since and last.started >= since
        summaries.append(
            store.located(last) if last and is_done else refuse(config, name, error, dry_run)
        )
    if summaries and not dry_run:
        write_index(config.output)
    return summaries


def refuse_config(
    path: Path, output: str | Path | None, only: Iterable[str] | None, error: ConfigError
) -> None:
    """For the datasets of a broken config that have run before."""
    config, named = salvage_config(path, output)
    names = dict.fromkeys([*named, *datasets_of(config.output, path.absolute())])
    wanted = [name for name in only or names if name in names]
    refuse_all(config, [name for name in wanted if RunStore(config.output / name).run_ids()], error)
