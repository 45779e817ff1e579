"""Bytes to text."""

import codecs
import shutil
from itertools import filterfalse, islice
from pathlib import Path
from tempfile import NamedTemporaryFile

from charset_normalizer import from_bytes

from ..files import File, unsettled

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""By preference: nearly any bytes fit the last, but few fit the others by chance."""
_NOT_TEXT = "is binary, or text in an unusual encoding. If it is text, set encoding."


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
        raise file.unreadable(_NOT_TEXT)
    is_markup = start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml"))
    if is_markup and b"<gpx" not in start:
        raise file.unreadable("is a web page or XML, not a table.")
    return file, encoding


def wrong_encoding(file: File, error: UnicodeError) -> Exception:
    at = getattr(error, "start", 0)
    near = bytes(getattr(error, "object", b"")[max(at - 20, 0) : at + 10])
    return unsettled(
        "encoding",
        f"{file.name} has a byte that does not fit its encoding, in "
        f"{near.decode(errors='replace')!r}. Correct it, or name the encoding, like cp1252.",
    )


def _encoding_of(file: File) -> str:
    with file.path.open("rb") as stream:  # only bytes past ASCII tell encodings apart
        blocks = filterfalse(bytes.isascii, iter(lambda: stream.read(1 << 16), b""))
        sample = b"".join(islice(blocks, 16)) or b" "
        while sample[-1] > 127 and (rest_of_letter := stream.read(4)):
            sample += rest_of_letter
    fitting = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10)
    best = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if not (name := file.charset or (best and best.encoding.replace("_", "-"))):
        raise file.unreadable(_NOT_TEXT)
    if name in ("cp1252", "iso8859-1"):
        _refuse_utf8(file, sample)
    return "utf-8-sig" if name == "utf-8" and file.start(3) == codecs.BOM_UTF8 else name


def _refuse_utf8(file: File, sample: bytes) -> None:
    """These encodings would take UTF-8 with one bad byte, and garble all its other letters."""
    text = sample.decode(errors="replace")
    strays = text.count("\ufffd")
    if 10 * (len(text) - len(text.encode("ascii", "ignore")) - strays) > strays:
        sample.decode()  # raises at the bad byte, if there is one
        raise unsettled(
            "encoding", f"{file.name} came as {file.charset}, but looks like utf-8. Name one."
        )
