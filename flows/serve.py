"""Keeps a deployment for each scheduled dataset, and runs them until it is stopped."""

import asyncio
import math
import re
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID, uuid4
from zoneinfo import ZoneInfo

from filelock import Timeout
from httpx import HTTPError
from prefect.client.orchestration import PrefectClient, get_client
from prefect.client.schemas import filters
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.objects import (
    ConcurrencyLimitConfig,
    ConcurrencyLimitStrategy,
    FlowRun,
    StateType,
)
from prefect.client.schemas.responses import DeploymentResponse
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron, Interval
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from outlier_core.config.file import Config, load_config
from outlier_core.config.schedule import Schedule
from outlier_core.model.errors import ConfigError, OutlierError
from outlier_core.pipeline.lifecycle import record_stopped
from outlier_core.pipeline.publish import STOPPED
from outlier_core.pipeline.refusals import refuse_all
from outlier_core.report.verdict import verdict
from outlier_core.store.runs import RunStore

from .artifact import digest, slug
from .connection import server_fault
from .cron import check_cron_lines
from .pipeline import run_config

_POLL_SECONDS, _SILENCE_SECONDS = 1, 20
_UNFINISHED = [StateType.SCHEDULED, StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]
_IS_UNFINISHED = filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=_UNFINISHED))


def schedules_of(config: Config) -> dict[str, Schedule]:
    return {name: keys.schedule for name, keys in config.datasets.items() if keys.schedule}


def _installation(output: Path) -> str:
    """Tells this machine's service from another's with the same config path and Prefect server."""
    if not (mark := output / ".installation").exists():
        mark.write_text(uuid4().hex)
    return f"{socket.gethostname()} {mark.read_text()}"


def _stop_on_signals(stop: asyncio.Event) -> None:
    """Windows has no SIGHUP, and its event loop takes no signal handlers."""
    loop = asyncio.get_running_loop()
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if number := getattr(signal, name, None):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))


class Service:
    def __init__(self, path: Path, output: Path | None, say: Callable[[str], None]) -> None:
        self.path, self.output, self.say = path, output, say
        self.config = load_config(path, output)
        identity = f"{_installation(self.config.output)} {path} {output}"
        self.tag = f"outliers-{slug(path.stem)}-{digest(identity)}"
        self.registered: dict[str, Schedule] = {}
        self.polls_broken = 0
        self.announced: dict[str, str] = {}
        self.index_time = 0.0
        self.started, self.last_answer = datetime.now(UTC), time.monotonic()
        self.crashes: list[UUID] = []

    async def run(self, server_alive: Callable[[], bool]) -> None:
        """Until SIGINT or SIGTERM."""
        stop = asyncio.Event()
        try:
            await self._serve(stop, server_alive)
        except Exception:  # Prefect's runner has many ways to fail when its server is gone
            if not stop.is_set() and not server_fault():
                raise
        if not stop.is_set():
            error = OutlierError("The Prefect server stopped. Start `outliers serve` again.")
            self._refuse(error)
            raise error

    async def _serve(self, stop: asyncio.Event, server_alive: Callable[[], bool]) -> None:
        # With no prefetch, overlap is judged when a run is due and not ten seconds before.
        runner = Runner(
            name=self.tag, query_seconds=_POLL_SECONDS, prefetch_seconds=0, pause_on_shutdown=False
        )
        async with get_client() as client:
            for deployment in await self._deployments(client):
                await _recover(client, deployment)
            await self._register(client, runner)
            running = asyncio.create_task(runner.start())
            await asyncio.sleep(0.1)  # the runner sets a SIGTERM handler, which ours replaces
            _stop_on_signals(stop)
            while not (stop.is_set() or running.done()) and server_alive():
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), _POLL_SECONDS)
                await self._poll(client, runner)
                self._announce_runs()
            if runner.started:
                with suppress(Exception):
                    await runner.astop()
            await running
            for deployment in await self._deployments(client):
                await client.pause_deployment(deployment.id)

    def refusing(self, step: Callable[[], None]) -> None:
        """Records and alerts a failure of this step, which keeps every schedule from running."""
        try:
            step()
        except OutlierError as error:
            self._refuse(error)
            raise

    def _refuse(self, error: OutlierError) -> None:
        refuse_all(self.config, schedules_of(self.config), error)

    async def _poll(self, client: PrefectClient, runner: Runner) -> None:
        """Does what is due, and tells someone if the server has not answered for a while."""
        try:
            async with asyncio.timeout(_SILENCE_SECONDS):
                crashed = await self._crashed_runs(client)
            await self._follow_edits(client, runner)
        except (HTTPError, TimeoutError):
            if time.monotonic() - self.last_answer > _SILENCE_SECONDS:
                self.last_answer = math.inf
                error = OutlierError("The Prefect server does not answer, so no schedule runs.")
                self.say(str(error))
                await asyncio.to_thread(self._refuse, error)
            return
        self.last_answer = time.monotonic()
        for run in crashed:
            await asyncio.to_thread(self._record_crash, run)
            await _mark_crashed(client, run.id)

    async def _crashed_runs(self, client: PrefectClient) -> list[FlowRun]:
        """Those that have not been seen before."""
        runs = await client.read_flow_runs(
            deployment_filter=self._own_deployments,
            flow_run_filter=filters.FlowRunFilter(
                state=filters.FlowRunFilterState(
                    type=filters.FlowRunFilterStateType(any_=[StateType.CRASHED])
                ),
                expected_start_time=filters.FlowRunFilterExpectedStartTime(after_=self.started),
                id=filters.FlowRunFilterId(not_any_=self.crashes) if self.crashes else None,
            ),
        )
        self.crashes += [run.id for run in runs]
        return runs

    def _record_crash(self, run: FlowRun) -> None:
        for name in set(run.parameters["only"]) & set(self.config.datasets):
            store = RunStore(self.config.output / name)
            with suppress(Timeout), store.lock(0):  # otherwise the next run has begun, and tells
                record_stopped(self.config, store)
            if not any(store.work.glob("*.run")):
                refuse_all(self.config, [name], STOPPED, since=run.expected_start_time)

    @property
    def _own_deployments(self) -> filters.DeploymentFilter:
        return filters.DeploymentFilter(tags=filters.DeploymentFilterTags(all_=[self.tag]))

    def _announce_runs(self) -> None:
        """Says how each run ended. Every run rewrites the index last."""
        index = self.config.output / "index.html"
        if not index.exists() or (changed := index.stat().st_mtime) == self.index_time:
            return
        self.index_time = changed
        for name in self.registered:
            run = next(RunStore(self.config.output / name).summaries(), None)
            if run and self.announced.get(name) != run.run_id:
                self.announced[name] = run.run_id
                self.say(f"{run.started.astimezone():%Y-%m-%d %H:%M:%S}  {verdict(run)}")

    async def _follow_edits(self, client: PrefectClient, runner: Runner) -> None:
        try:
            config = load_config(self.path, self.output)
            if schedules_of(config) != self.registered:
                check_cron_lines(config)
            self.config, self.polls_broken = config, 0
        except ConfigError as error:
            # Past a half-saved file, tell someone now, and not when the next run is due.
            self.polls_broken += 1
            if self.polls_broken == 2:
                self.say(f"No dataset can run until the config is fixed:\n{error}")
                await asyncio.to_thread(self._refuse, error)
            return
        if schedules_of(self.config) != self.registered:
            await self._register(client, runner)

    async def _register(self, client: PrefectClient, runner: Runner) -> None:
        wanted = schedules_of(self.config)
        names = set(map(self._deployment_name, wanted))
        for deployment in await self._deployments(client):
            if deployment.name not in names:
                await client.delete_deployment(deployment.id)
        for name, schedule in wanted.items():
            if self.registered.get(name) != schedule:
                await runner.aadd_deployment(self._deployment(name, schedule))
                self.say(f"{name}: {schedule}")
        self.registered = wanted

    async def _deployments(self, client: PrefectClient) -> list[DeploymentResponse]:
        found: list[DeploymentResponse] = []
        while page := await client.read_deployments(
            deployment_filter=self._own_deployments, offset=len(found)
        ):
            found += page
        return found

    def _deployment_name(self, dataset: str) -> str:
        """Two configs may have a dataset of the same name."""
        plain = dataset if re.fullmatch(r"[\w .-]+", dataset) else slug(dataset)
        return f"{plain}-{self.tag[-6:]}"

    def _deployment(self, dataset: str, schedule: Schedule) -> RunnerDeployment:
        if schedule.every:
            # A fixed anchor, or every restart would put the next run off.
            midnight = datetime(2024, 1, 1, tzinfo=ZoneInfo(schedule.timezone))
            when = Interval(schedule.every, anchor_date=midnight, timezone=schedule.timezone)
        else:
            when = Cron(str(schedule.cron), timezone=schedule.timezone)
        output = str(self.output) if self.output else None
        return RunnerDeployment.from_flow(
            run_config,
            name=self._deployment_name(dataset),
            schedule=when,
            paused=False,
            parameters={"config": str(self.path), "only": [dataset], "output": output},
            tags=[self.tag],
            concurrency_limit=ConcurrencyLimitConfig(
                limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
            ),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )


async def _recover(client: PrefectClient, deployment: DeploymentResponse) -> None:
    """After a crash, missed runs have piled up and the dead run still holds the only slot."""
    own = filters.DeploymentFilter(id=filters.DeploymentFilterId(any_=[deployment.id]))
    overdue = filters.FlowRunFilter(
        state=_IS_UNFINISHED,
        expected_start_time=filters.FlowRunFilterExpectedStartTime(before_=datetime.now(UTC)),
    )
    while runs := await client.read_flow_runs(deployment_filter=own, flow_run_filter=overdue):
        for run in runs:
            if run.state_type == StateType.SCHEDULED:
                await client.delete_flow_run(run.id)
            else:
                await _mark_crashed(client, run.id)
    if limit := deployment.global_concurrency_limit:
        free = GlobalConcurrencyLimitUpdate(active_slots=0)
        await client.update_global_concurrency_limit(limit.name, free)


async def _mark_crashed(client: PrefectClient, run: UUID) -> None:
    parent = filters.FlowRunFilterParentFlowRunId(any_=[run])
    unfinished = filters.FlowRunFilter(parent_flow_run_id=parent, state=_IS_UNFINISHED)
    for each in [
        *(child.id for child in await client.read_flow_runs(flow_run_filter=unfinished)),
        run,
    ]:
        await client.set_flow_run_state(
            each, Crashed(message="Its process was killed."), force=True
        )
