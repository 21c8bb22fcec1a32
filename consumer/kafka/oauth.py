"""Tokens for SASL OAUTHBEARER, by OAuth's client credentials grant."""

import re
import threading
import time
from functools import cache

from authlib.integrations.httpx_client import OAuth2Client, OAuthError
from kafka import errors
from kafka.net.sasl.oauth import AbstractTokenProvider

from telescope.errors import UserError

_TIMEOUT_SECONDS = 4  # a client's network thread waits meanwhile
# The broker ends a session when its token expires, so a new session needs a token with time left.
_USED_SHARE_OF_LIFETIME = 0.5


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """Asked by each client's network thread whenever it logs in."""

    def __init__(
        self, url: str, client_id: str, secret: str, scope: str | None, extensions: str | None
    ) -> None:
        if not re.match("https?://.", url):
            raise UserError(
                "TELESCOPE_KAFKA__SASL_OAUTHBEARER_TOKEN_ENDPOINT_URL must start with https://."
            )
        pairs = [each.strip().partition("=") for each in (extensions or "").split(",") if each]
        if not all(name.isalpha() and value for name, _, value in pairs):
            raise UserError(
                "TELESCOPE_KAFKA__SASL_OAUTHBEARER_EXTENSIONS is not valid:"
                " write name=value, with commas between several."
            )
        self._extensions = {name: value for name, _, value in pairs}
        self._url = url
        self._client = OAuth2Client(client_id, secret, scope=scope, timeout=_TIMEOUT_SECONDS)
        self._lock = threading.Lock()
        self._token, self._renew_at = "", 0.0

    def token(self) -> str:
        with self._lock:
            if time.monotonic() >= self._renew_at:
                self._renew()
            return self._token

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def _renew(self) -> None:
        try:
            granted = self._client.fetch_token(self._url, grant_type="client_credentials")
            self._token, lifetime = granted["access_token"], float(granted.get("expires_in", 0))
        except OAuthError as error:
            raise errors.SaslAuthenticationFailedError(
                f"the token endpoint answered {error.error}"
            ) from None
        except Exception as error:  # authlib passes on whatever its HTTP library raises
            raise errors.KafkaConnectionError(
                f"the token endpoint gave no token: {type(error).__name__}"
            ) from None
        self._renew_at = time.monotonic() + _USED_SHARE_OF_LIFETIME * lifetime


# One for all the clients of a process, so that they share a token.
token_provider = cache(TokenProvider)
