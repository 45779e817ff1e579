"""The stored files that the app serves: those in a dataset's folder that are not hidden."""

from pathlib import Path

from fastapi import HTTPException, Response
from fastapi.responses import FileResponse, HTMLResponse

from outlier_core.config.file import is_folder_name
from outlier_core.report.rendering import render
from outlier_core.store.runs import RunStore

_SHOWN = {".png": "image/png", ".json": "application/json"}
"""Any other file holds users' data in a form that a browser might run, and is only downloaded."""


def store_of(output: Path, name: str) -> RunStore:
    store = RunStore(output / name)
    is_known = is_folder_name(name) and (store.runs.is_dir() or (store.folder / "dry-run").is_dir())
    if not is_known or store.folder.resolve().parent != output.resolve():
        raise HTTPException(404, "There is no such dataset in the output folder.")
    return store


def stored_file(store: RunStore, inner: str) -> Response:
    folder = store.folder.resolve()
    try:
        path = (folder / inner).resolve()
        parts = path.relative_to(folder).parts
        is_served = not any(part.startswith(".") for part in parts) and path.is_file()
    except (ValueError, OSError, RuntimeError):
        is_served = False
    if not is_served:
        raise HTTPException(404, "The app serves only the files in the output folder.")
    if len(parts) == 3 and parts[0] in ("runs", "dry-run") and parts[2] == "report.html":
        return HTMLResponse(_with_bar(path.read_text(encoding="utf-8"), store, parts[1]))
    if kind := _SHOWN.get(path.suffix):
        return FileResponse(path, media_type=kind)
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)


def _with_bar(page: str, store: RunStore, run_id: str) -> str:
    """A stored page knows neither of the app, nor of the runs after it."""
    if not (latest := next(store.summaries(), None)):
        return page
    bar = render("review/bar.html", later=latest if latest.run_id > run_id else None)
    return page.replace("<body>", f"<body>{bar}", 1)
