"""What a run may replace."""

from pathlib import Path

from ..config.source import Destination, Source
from ..io.collisions import collides
from ..io.destinations import default_destination, target_of
from ..io.snapshot import Snapshot
from ..io.targets.base import Target
from ..model.errors import ConfigError, Problem
from ..model.fields import is_url
from ..store.runs import RunStore, relative_path
from .stage import Run


def safe_target(run: Run, snapshot: Snapshot) -> tuple[Target, str | None]:
    """Where the cleaned data goes and its signature, unless writing there could do harm."""
    config, name, dataset, store = run.config, run.name, run.dataset, run.store
    destination = dataset.destination or default_destination(store.folder, snapshot.dialect)
    target = target_of(
        destination, snapshot.dialect, run.started.astimezone().date(), snapshot.mode
    )
    for other, keys in config.datasets.items():
        claims: dict[str, Source | Destination | None] = {
            "source": keys.source,
            "reference": keys.reference,
        }
        if other != name:
            claims["destination"] = keys.destination
        for role, claim in claims.items():
            if claim and collides(destination, claim):
                raise _refusal(
                    f"{target.location} is also the {role} of '{other}'. Choose another."
                )
    if dataset.destination is None:
        return target, None
    if destination.path and not is_url(destination.path):
        path, output = Path(destination.path).resolve(), config.output.resolve()
        owner, *inner = path.relative_to(output).parts if output in path.parents else ("",)
        if owner in config.datasets and (owner != name or inner[:1] == ["runs"]):
            raise _refusal(f"{target.location} is among the records of '{owner}'. Choose another.")
    target.check()
    if dataset.overwrite or destination.overwrite:
        return target, None
    signature = own_signature(target, store)
    if signature is None and target.signature():
        how = (
            "it is not as this dataset's runs left it"
            if store.written(relative_location(target, store.folder))
            else "this dataset's runs did not write it"
        )
        raise _refusal(
            f"{target.location} exists, and {how}. "
            "Choose another destination, or set 'overwrite: true' to replace it."
        )
    return target, signature


def own_signature(target: Target, store: RunStore) -> str | None:
    """The target's signature, if it is as one of this dataset's runs left it."""
    ours = store.written(relative_location(target, store.folder))
    return next((it for it in reversed(ours) if it and target.has_signature(it)), None)


def relative_location(target: Target, folder: Path) -> str:
    """A local path from the folder, so that both can move together; any other as it is."""
    local = Path(target.location).is_absolute()
    return relative_path(target.location, folder) if local else target.location


def _refusal(message: str) -> ConfigError:
    return ConfigError(Problem(("destination",), message))
