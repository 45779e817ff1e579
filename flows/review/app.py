"""The app's addresses."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse
from filelock import Timeout
from starlette.exceptions import HTTPException as Refusal

from outlier_core.config.file import Config, read_config
from outlier_core.model.errors import ConfigError, OutlierError, explained
from outlier_core.model.review import Review
from outlier_core.pipeline.index import write_index
from outlier_core.report.index import render_index
from outlier_core.report.review import findings, pages
from outlier_core.report.review.desk import Desk
from outlier_core.report.review.points import Area, map_view
from outlier_core.report.review.selection import Mark, reviews_of
from outlier_core.report.review.series import View, related_columns, series_view
from outlier_core.store.acceptance import accept_latest
from outlier_core.store.reviews import append_reviews, remove_reviews
from outlier_core.store.series import SeriesPart

from .files import store_of, stored_file
from .guard import Guard

routes = APIRouter()


def create_app(config: Config, token: str | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.config = config
    app.include_router(routes)
    app.add_exception_handler(Refusal, _in_words)
    app.add_exception_handler(RequestValidationError, _in_words)
    app.middleware("http")(_without_tracebacks)
    app.middleware("http")(Guard(token, config.report_url))
    return app


async def _without_tracebacks(
    request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    try:
        return await answer(request)
    except Exception as error:
        return _in_words(request, error)


def _in_words(request: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        return PlainTextResponse(error.detail, error.status_code)
    if isinstance(error, RequestValidationError):
        problems = (f"{it['loc'][-1]}: {it['msg']}" for it in error.errors()[:5])
        return PlainTextResponse("\n".join(problems), 400)
    status = (
        400 if isinstance(error, ConfigError) else 409 if isinstance(error, OutlierError) else 500
    )
    return PlainTextResponse(str(explained(error)), status)


def _config(request: Request) -> Config:
    """As its file is now. While that cannot be read, as it last was."""
    state = request.app.state
    with suppress(ConfigError):
        state.config = read_config(state.config.path, state.config.output)
    config: Config = state.config
    return config


CurrentConfig = Annotated[Config, Depends(_config)]


def _desk(name: str, config: CurrentConfig, run: str | None = None) -> Desk:
    """`run` is the one that the asking page shows."""
    store = store_of(config.output, name)
    if not (latest := store.latest_with_data() or next(store.summaries(), None)):
        raise HTTPException(404, "This dataset has no stored run.")
    if run and run != latest.run_id:
        raise HTTPException(409, "There is a newer run. Reload the page to see it.")
    return Desk(config, store, latest)


OpenDesk = Annotated[Desk, Depends(_desk)]


def _series(desk: Desk) -> list[SeriesPart]:
    if not desk.series:
        raise HTTPException(409, "This run's values are no longer kept. Reload the page.")
    return desk.series


@routes.get("/")
@routes.get("/index.html")
def index(config: CurrentConfig) -> HTMLResponse:
    return HTMLResponse(render_index(config.output, is_served=True))


@routes.get("/.assets/plotly.js")  # no dataset's name starts with a dot
def chart_library() -> FileResponse:
    spec = find_spec("plotly")  # importing it would take longer, for nothing
    assert spec and spec.origin
    path = Path(spec.origin).with_name("package_data") / "plotly.min.js"
    return FileResponse(path, headers={"Cache-Control": "max-age=86400"})


@routes.get("/{name}/review")
def review_page(desk: OpenDesk) -> HTMLResponse:
    return HTMLResponse(pages.review_page(desk))


@routes.post("/{name}/review/findings")
def list_findings(desk: OpenDesk, query: findings.Query) -> HTMLResponse:
    return HTMLResponse(pages.findings_list(desk, query))


@routes.get("/{name}/review/findings/{finding}")
def pick_finding(desk: OpenDesk, finding: int, episode: bool = True) -> JSONResponse:
    return JSONResponse(pages.picked(desk, finding, is_episode=episode))


@routes.post("/{name}/review/series")
def view_series(desk: OpenDesk, view: View) -> JSONResponse:
    return JSONResponse(series_view(_series(desk), desk.findings.frame, view))


@routes.get("/{name}/review/related")
def related(desk: OpenDesk, column: str, group: str = "") -> list[str]:
    return related_columns(_series(desk), group, column)


@routes.post("/{name}/review/map")
def view_map(desk: OpenDesk, area: Area) -> JSONResponse:
    return JSONResponse(map_view(_series(desk), desk.findings.frame, area))


@routes.get("/{name}/review/reviews")
def list_reviews(desk: OpenDesk) -> HTMLResponse:
    return HTMLResponse(pages.reviews_list(desk))


@routes.post("/{name}/review/reviews")
def add_reviews(desk: OpenDesk, mark: Mark) -> Any:
    """Gives the lines that it added, by which they can be undone."""
    dataset, path = desk.reviews_file()
    append_reviews(path, reviews := reviews_of(mark, dataset, desk.columns))
    return pages.as_json(reviews)


@routes.post("/{name}/review/undo")
def undo_reviews(desk: OpenDesk, reviews: list[Review]) -> int:
    if not (count := remove_reviews(desk.reviews_file()[1], reviews)):
        raise HTTPException(409, "That review is no longer in the file.")
    return count


@routes.post("/{name}/review/accept")
def accept(
    desk: OpenDesk, starts: Annotated[list[datetime] | None, Body(embed=True)] = None
) -> str:
    try:  # if it waited for a run, that run's data would be accepted unseen
        with desk.store.lock(0):
            pass
    except Timeout:
        raise HTTPException(409, "A run is under way. Accept when it has finished.") from None
    sentence = accept_latest(desk.store, starts)
    write_index(desk.config.output)
    return sentence


@routes.get("/{name}/{inner:path}")
def file(name: str, inner: str, config: CurrentConfig) -> Response:
    return stored_file(store_of(config.output, name), inner)
