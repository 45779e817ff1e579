"""Decides which requests the app answers, and what a browser may do with the answers."""

import binascii
from base64 import b64decode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'unsafe-inline'; "
        "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_MOST_BYTES = 2_000_000


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True, repr=False)
class Guard:
    token: str | None
    report_url: str | None
    """The app's own address behind a proxy."""

    async def __call__(
        self, request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._refusal(request) or await answer(request)
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    def _refusal(self, request: Request) -> Response | None:
        headers = request.headers
        if self.token and not self._is_signed_in(headers.get("authorization", "")):
            message = "Sign in with any name, and the token as the password."
            return PlainTextResponse(message, 401, {"WWW-Authenticate": 'Basic realm="outliers"'})
        # Another site can point its own name at this machine, but it does not have the token.
        if not self.token and not self._is_own_name(headers.get("host", "")):
            return PlainTextResponse("Open this app as localhost, or by its report_url.", 403)
        if request.method in ("GET", "HEAD"):
            return None
        if not self._is_same_origin(request):
            return PlainTextResponse("Only the app's own pages may send this.", 403)
        if headers.get("content-type", "").partition(";")[0].strip() != "application/json":
            return PlainTextResponse("Send JSON.", 415)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _MOST_BYTES:
            return PlainTextResponse(f"Send at most {_MOST_BYTES:,} bytes, with their length.", 413)
        return None

    def _is_signed_in(self, authorization: str) -> bool:
        scheme, _, given = authorization.partition(" ")
        password = given.encode()
        if scheme.lower() == "basic":
            with suppress(binascii.Error):
                password = b64decode(password).partition(b":")[2]
        return compare_digest(password, str(self.token).encode())

    def _is_own_name(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name == urlsplit(self.report_url or "").hostname

    def _is_same_origin(self, request: Request) -> bool:
        """Programs other than browsers send neither header."""
        headers, public = request.headers, urlsplit(self.report_url or "")
        own = [f"{scheme}://{headers.get('host')}" for scheme in ("http", "https")]
        own += [f"{public.scheme}://{public.netloc}"] if self.report_url else []
        site = headers.get("sec-fetch-site", "same-origin")
        return site == "same-origin" and headers.get("origin", own[0]) in own
