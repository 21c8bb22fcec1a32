"""Who may call: the token, and what keeps the web pages in an operator's browser out."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from consumer.api.refusals import RefusedError, refusal_response
from consumer.api.settings import ApiSettings


def check_token(request: Request, settings: ApiSettings) -> None:
    if (token := settings.api_token) is None:
        return
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise RefusedError("unauthorized", "Send the header Authorization: Bearer TOKEN.")
    if not hmac.compare_digest(given.strip().encode(), token.get_secret_value().encode()):
        raise RefusedError("unauthorized", "The token is wrong.")


def check_media_type(request: Request) -> None:
    """A browser sends JSON to another site only with that site's leave, which is never given."""
    media_type = request.headers.get("content-type", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        raise RefusedError("not_json", "Send the header Content-Type: application/json.")


class LoopbackHostsOnly:
    """Middleware for a server with no token. A web page can point its own name at 127.0.0.1, and
    is then of the same site as this server; only the Host header gives it away."""

    def __init__(self, app: ASGIApp, own_host: str) -> None:
        self._app = app
        self._names = {"localhost", own_host.lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        host = Headers(scope=scope).get("host")  # a browser always sends one
        if host is None or self._is_loopback(host):
            await self._app(scope, receive, send)
        else:
            detail = (
                "With no token, this server answers only to localhost and loopback addresses."
                " Use one of those, or set TELESCOPE_API_TOKEN."
            )
            await refusal_response("wrong_host", detail)(scope, receive, send)

    def _is_loopback(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return "@" not in host and (
                name in self._names or ipaddress.ip_address(name).is_loopback
            )
        except ValueError:
            return False
