"""Keeps passwords and tokens out of every message, page and record."""

import re
from urllib.parse import unquote

_USER_INFO = re.compile(r"(?<=://)[^\s/]*(?::\S*)?@")
_QUERY = re.compile(r"(://[^\s?]*)\?[^\s'\"]+")
_PASSWORD = re.compile(r"://[^\s/:]*:(\S+)@")
SECRET_WORD = re.compile("pass|pwd|secret|token|key|credential|auth|sig", re.IGNORECASE)
_SHORTEST = 4  # hiding a shorter secret wherever it appears would garble ordinary text

_stand_ins: dict[str, str] = {}


def remember(secret: str, stand_in: str = "***") -> None:
    """From now on, have `redact` hide this text wherever it appears."""
    if len(secret) >= _SHORTEST:
        _stand_ins[secret] = _stand_ins[unquote(secret)] = stand_in
    # Drivers also quote a URL without its scheme.
    if len(rest := secret.partition("://")[2].partition("?")[0]) > 2 * _SHORTEST:
        _stand_ins.setdefault(rest, stand_in)


def remembered() -> dict[str, str]:
    return dict(_stand_ins)


def has_credentials(url: str) -> bool:
    query = url.partition("?")[2] if url.startswith("http") or "=" in url else ""
    return bool(_USER_INFO.search(url) or SECRET_WORD.search(query) or (query and "=" not in query))


def remember_password(url: str) -> None:
    """Drivers quote a URL's password on its own in their errors."""
    for password in _PASSWORD.findall(url):
        remember(password)


def redact(text: str) -> str:
    """The text without remembered secrets, and its URLs without credentials or query strings."""
    for secret in sorted(_stand_ins, key=len, reverse=True):
        text = text.replace(secret, _stand_ins[secret])
    return _QUERY.sub(r"\1?***", _USER_INFO.sub("***@", text))
