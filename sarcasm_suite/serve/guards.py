"""What is refused before a route sees it."""

import secrets
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sarcasm_suite._utils.network import is_loopback

BODY_BYTES = 20 * 2**20
INPUTS = 64  # in one request, also after `turns: each`
CHARACTERS = 20_000  # in one input
TABLE_ROWS = 20_000

_TOO_LARGE = f"The request is over the limit of {BODY_BYTES // 2**20} MB."
_NO_TOKEN = (
    "This server needs the token that it printed as it started. Open the whole address that it printed, or send the "
    "header 'Authorization: Bearer TOKEN'."
)


@dataclass(frozen=True)
class Admission:
    """Who may use a server.

    Without a ``token``, a request must be addressed to loopback or to the server's own ``host``, so that another site
    can't reach it by pointing its name at this machine. With one, a request may use any name, and must have the token.
    """

    host: str = "127.0.0.1"
    token: str | None = None

    @classmethod
    def for_listener(cls, host: str, bound_address: str) -> Self:
        """Make a token, unless the IP address that ``host`` was bound to is on loopback."""
        return cls(host.lower(), None if is_loopback(bound_address) else secrets.token_urlsafe(24))

    def url(self, port: int) -> str:
        """Return the address to open in a browser."""
        every_interface = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}  # which browsers won't open
        host = every_interface.get(self.host, self.host)
        origin = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        return f"{origin}/?token={self.token}" if self.token else origin

    def answers_to(self, host: str) -> bool:
        return self.token is not None or host == self.host or is_loopback(host)

    def is_token(self, given: str) -> bool:
        return self.token is not None and secrets.compare_digest(given.encode(), self.token.encode())


ON_LOOPBACK = Admission()


class Guard:
    """Middleware that refuses strangers, a body that is too large, and what another site's page asks of a browser.

    A browser that opens an address with the token is given it as a cookie, which the page's own requests then carry.
    """

    def __init__(self, app: ASGIApp, admission: Admission) -> None:
        self.app = app
        self.admission = admission

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        try:
            self._check(request)
        except HTTPException as refusal:
            await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(scope, receive, send)
            return
        if self.admission.is_token(request.query_params.get("token", "")):
            send = _setting_cookie(send, f"{_cookie_name(request)}={self.admission.token}")
        await self.app(scope, _within_limit(receive), send)

    def _check(self, request: Request) -> None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        try:
            host_name = urlsplit(f"//{host}").hostname or ""
            is_other_site = origin is not None and urlsplit(origin).netloc != host
            length = int(request.headers.get("content-length", 0))
        except ValueError:
            raise HTTPException(400, "The Host, Origin or Content-Length header can't be read.") from None
        if not self.admission.answers_to(host_name):
            raise HTTPException(403, f"This server answers only to {self.admission.host} and other loopback addresses.")
        if self.admission.token is not None and not self._has_token(request):
            raise HTTPException(401, _NO_TOKEN, {"WWW-Authenticate": "Bearer"})
        if is_other_site:
            raise HTTPException(403, "Requests from other sites' pages are refused.")
        if length > BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)

    def _has_token(self, request: Request) -> bool:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        candidates = [
            credentials if scheme.lower() == "bearer" else "",
            request.query_params.get("token", ""),
            request.cookies.get(_cookie_name(request), ""),
        ]
        return any(map(self.admission.is_token, candidates))


def _cookie_name(request: Request) -> str:
    """Name the cookie for the port that the browser sees, since it shares cookies among a machine's servers."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"sarcasm-token-{port}" if port.isdecimal() else "sarcasm-token"


def _setting_cookie(send: Send, cookie: str) -> Send:
    async def send_with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).append("Set-Cookie", f"{cookie}; Path=/; HttpOnly; SameSite=Strict")
        await send(message)

    return send_with_cookie


def _within_limit(receive: Receive) -> Receive:
    """Count a body as it comes, since one that is sent in chunks states no length."""
    size = 0

    async def receive_counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return receive_counted
