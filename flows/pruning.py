"""Keeps the embedded server's database from growing for ever. The run folders are the history."""

import asyncio
from contextlib import suppress

import sqlalchemy as sql
from prefect.server.database import provide_database_interface
from prefect.server.schemas.states import TERMINAL_STATES

FLOW_RUNS_KEPT = 1000
_OUR_FLOWS = ("outliers", "outliers-dataset")
"""The database may hold the user's other flows too."""
_BATCH, _PAUSE_SECONDS = 100, 600


async def keep_pruning() -> None:
    while True:
        with suppress(sql.exc.OperationalError):  # it is busy
            while await prune(FLOW_RUNS_KEPT):
                await asyncio.sleep(0.1)
        await asyncio.sleep(_PAUSE_SECONDS)


async def prune(kept: int) -> int:
    """Deletes some of the oldest finished runs with all their records, and says how many."""
    db = provide_database_interface()
    oldest = (
        sql.select(db.FlowRun.id)
        .join(db.Flow, db.Flow.id == db.FlowRun.flow_id)
        .where(db.Flow.name.in_(_OUR_FLOWS), db.FlowRun.state_type.in_(TERMINAL_STATES))
        .order_by(db.FlowRun.created.desc())
        .offset(kept)
        .limit(_BATCH)
    )
    async with db.session_context() as session:
        ids = (await session.scalars(oldest)).all()
    if ids:
        async with db.session_context(begin_transaction=True) as session:
            for records in (db.Log, db.Artifact, db.ArtifactCollection):
                await session.execute(sql.delete(records).where(records.flow_run_id.in_(ids)))
            await session.execute(sql.delete(db.FlowRun).where(db.FlowRun.id.in_(ids)))
    return len(ids)
