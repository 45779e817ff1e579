"""Bytes to text."""

import codecs
import shutil
from pathlib import Path
from tempfile import NamedTemporaryFile

from ..files import File, unsettled

_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""By preference: nearly any bytes fit the last, but few fit the others by chance."""


def as_utf8(file: File, encoding: str | None, spool: Path) -> tuple[File, str]:
    """The file or a copy of it in UTF-8 with no byte-order mark, and the encoding that it had."""
    encoding = encoding or _encoding_of(file)
    if encoding != "utf-8" or file.start(3) == codecs.BOM_UTF8:
        with (
            file.path.open(encoding=encoding, newline="") as text,
            NamedTemporaryFile("w", encoding="utf-8", newline="", dir=spool, delete=False) as copy,
        ):
            copy.write(text.read(1).removeprefix("\ufeff"))
            shutil.copyfileobj(text, copy)
        file = File(Path(copy.name), file.name)
    start = file.start(4096)
    if not start.strip() and len(start) < 4096:
        raise file.unreadable("is empty.")
    if sum(byte < 8 or 13 < byte < 26 for byte in start) > 2 + len(start) / 20:
        raise _not_text(file)
    if start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise file.unreadable("is a web page or XML, not a table.")
    return file, encoding


def wrong_encoding(file: File) -> Exception:
    return unsettled(
        "encoding", f"{file.name} has bytes that do not fit its encoding. Name it, like cp1252."
    )


def _encoding_of(file: File) -> str:
    """Only bytes past ASCII tell encodings apart, so the first block that has any is the sample."""
    with file.path.open("rb") as stream:
        sample = next((b for b in iter(lambda: stream.read(1 << 18), b"") if not b.isascii()), b"")
        if not sample:
            return "utf-8"
        while sample[-1] > 127 and (rest_of_letter := stream.read(4)):
            sample += rest_of_letter

    from charset_normalizer import from_bytes

    fitting = from_bytes(sample, cp_isolation=_USUAL_ENCODINGS, threshold=10)
    best = min(fitting, key=lambda match: _USUAL_ENCODINGS.index(match.encoding), default=None)
    if best is None:
        raise _not_text(file)
    name = best.encoding.replace("_", "-")
    return "utf-8-sig" if name == "utf-8" and best.bom else name


def _not_text(file: File) -> Exception:
    return file.unreadable(
        "is binary, or text in an unusual encoding. If it is text, set encoding."
    )
