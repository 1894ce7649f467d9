"""Who may ask, and what a browser may do with the answer."""

import hmac
from collections.abc import Collection
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .replies import failure

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
COOKIE_SECONDS = 30 * 24 * 3600
HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; style-src-attr 'unsafe-inline'; object-src 'none';"
        " base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",  # or any site could show the photos, and learn their sizes
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",  # a forgotten photo must not live on in the browser
}


class Guard:
    """With no token only the given names are answered: another may be a site that points its own name at us."""

    def __init__(self, app: ASGIApp, names: Collection[str], token: str | None, port: int) -> None:
        self._app, self._names, self._token = app, {*LOOPBACK_NAMES, *names}, token
        self._cookie = f"visobj-{port}"  # cookies do not tell ports apart

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
                if scope["path"].startswith("/static/"):
                    MutableHeaders(scope=message)["cache-control"] = "no-cache"
            await send(message)

        instead = self._instead(Request(scope)) if scope["type"] == "http" else None
        await (instead or self._app)(scope, receive, send_with_headers)

    def _instead(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if not self._token and (name if port.isdecimal() else host) not in self._names:
            return failure(request, 400, "this server answers only to localhost; for another name, give it a token")
        if request.method not in ("GET", "HEAD") and not _is_from(request, host):
            return failure(request, 403, "requests from other sites are refused")
        if not self._token or request.scope["path"].startswith("/static/"):
            return None
        offered = request.query_params.get("token")
        if self._fits(offered) and request.method == "GET" and not request.scope["path"].startswith("/api/"):
            return self._welcome(request, self._token)
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if any(map(self._fits, (offered, bearer, request.cookies.get(self._cookie)))):
            return None
        refusal = failure(request, 401, "this gallery needs its token; open the whole address that visobj printed")
        refusal.headers["www-authenticate"] = "Bearer"
        return refusal

    def _fits(self, offered: str | None) -> bool:
        return hmac.compare_digest((offered or "").encode(errors="replace"), (self._token or "").encode())

    def _welcome(self, request: Request, token: str) -> Response:
        """The token moves to a cookie, and out of the address bar."""
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        response = RedirectResponse("/" + quote(request.scope["path"].lstrip("/")) + "?" * bool(query) + query, 303)
        response.set_cookie(self._cookie, token, COOKIE_SECONDS, httponly=True, samesite="lax")
        return response


def _is_from(request: Request, host: str) -> bool:
    """Browsers say where a request comes from. Programs say nothing, and no site can steer those."""
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    return site in (None, "same-origin", "none") and origin in (None, f"http://{host}", f"https://{host}")
