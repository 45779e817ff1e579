"""Takes a run's drift as the new normal."""

from ..model.errors import OutlierError
from ..model.wording import listed
from .runs import RunStore


def accept_latest(store: RunStore) -> str:
    """Says what it has accepted. Refuses a run that is wrong in other ways than drift."""
    run = store.latest_with_data()
    if not (run and run.drift and run.has_drifted) or store.is_accepted(run.run_id):
        return "no drift to accept."
    when = f"{run.started.astimezone():%Y-%m-%d %H:%M}"
    if broken := [
        it.name
        for it in run.failed_checks
        if it.kind == "validation" or it.name.startswith(("rows", "numbers in"))
    ]:
        raise OutlierError(
            f"The run of {when} is not accepted, as it also failed {listed(broken)}."
        )
    store.accept(run)
    return "\n  ".join([f"the run of {when} is the new normal:", *run.drift.changes])
