"""A REST client of this very server."""

from typing import Any

import httpx
from fastapi import Request
from starlette.types import Receive, Scope, Send

from a2e.client import Client

_FORWARDED = ("authorization", "cookie", "host", "origin", "sec-fetch-site")


class OwnClient(Client):
    """Calls this server's own routes in process, with the caller's key, so their checks and limits all apply."""

    def __init__(self, request: Request) -> None:
        super().__init__(f"http://{request.url.netloc}")

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            await request.app({**scope, "state": dict(request.scope["state"])}, receive, send)

        self._transport = httpx.ASGITransport(app)
        self._headers = [(name, value) for name, value in request.headers.raw if name.decode("latin-1") in _FORWARDED]

    async def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        async with httpx.AsyncClient(transport=self._transport, base_url=self.base_url, headers=self._headers) as http:
            return await http.request(method, path, **options)
