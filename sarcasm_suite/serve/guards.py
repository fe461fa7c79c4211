"""What is refused before a route sees it."""

from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse

BODY_BYTES = 20 * 2**20
INPUTS = 64  # in one request, also after `turns: each`
CHARACTERS = 20_000  # in one input
TABLE_ROWS = 20_000
LOOPBACK = ("127.0.0.1", "localhost", "::1")

_TOO_LARGE = f"The request is over the limit of {BODY_BYTES // 2**20} MB."


class Guard:
    """Refuses a body that is too large, and what another site's page asks of a browser on this machine.

    ``hosts`` are the names that the server answers to. None is any.
    """

    def __init__(self, app: Any, hosts: Collection[str] | None) -> None:
        self.app, self.hosts = app, hosts

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(Request(scope))):
            await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)
            return
        size = 0

        async def counted() -> Any:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        await self.app(scope, counted, send)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        try:
            if self.hosts is not None and urlsplit(f"//{host}").hostname not in self.hosts:
                return 403, f"This server answers only to {', '.join(self.hosts)}."
            if origin is not None and urlsplit(origin).netloc != host:
                return 403, "Requests from other sites' pages are refused."
            return (413, _TOO_LARGE) if int(request.headers.get("content-length", 0)) > BODY_BYTES else None
        except ValueError:
            return 400, "The Host, Origin or Content-Length header can't be read."
