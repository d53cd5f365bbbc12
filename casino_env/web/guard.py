"""Turns away requests from other sites, and large ones, before the application sees them."""

import ipaddress
import re
import socket

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 16_384  # bytes
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, host: str) -> None:
        self.app, self._everywhere = app, host in ("0.0.0.0", "::")
        self._names = {"localhost", "127.0.0.1", "::1", host.lower()}
        if self._everywhere:
            name = socket.gethostname().lower()
            self._names |= {name, f"{name}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        async def refuse(status: int, error: str) -> None:
            await JSONResponse({"error": error}, status)(scope, receive, send_with_headers)

        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._is_ours(host, reached_at=(scope.get("server") or [None])[0]):
            return await refuse(403, "Unknown Host. Open the address that casino printed.")
        if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return await refuse(403, "Foreign Origin. Only the table's own page may ask.")
        body, more = b"", True
        while more:
            message = await receive()
            if message["type"] != "http.request":
                return None
            body, more = body + message.get("body", b""), message.get("more_body", False)
            if len(body) > MAX_BODY:
                return await refuse(413, f"A request may have at most {MAX_BODY:,} bytes.")
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, receive_again, send_with_headers)

    def _is_ours(self, host: str, reached_at: str | None) -> bool:
        found = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?", host)
        if not found:
            return False
        name = found[1] or found[2]
        try:  # another site can point its name at this machine, but cannot have its address
            ipaddress.ip_address(name)
        except ValueError:
            return name in self._names
        return self._everywhere or name == reached_at or name in self._names
