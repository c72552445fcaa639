"""Only this machine's own page and programs may use the server."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Another site can point a name of its own at this machine, so no other name is answered.
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guarded(app: ASGIApp) -> ASGIApp:
    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        handler = app
        if scope["type"] == "http" and not _is_same_origin(scope):
            handler = JSONResponse({"error": "Requests from other sites are refused."}, 403)
        await handler(scope, receive, send_with_headers)

    return call


def _is_same_origin(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    follows_link = scope["method"] == "GET" and headers.get("sec-fetch-mode") == "navigate"
    return (
        bool(OWN_HOST.fullmatch(host))
        and headers.get("origin") in (None, f"http://{host}")
        and (follows_link or headers.get("sec-fetch-site") in (None, "same-origin", "none"))
    )
