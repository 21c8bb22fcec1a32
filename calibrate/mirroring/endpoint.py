"""A generator behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import urllib3
from urllib3.exceptions import HTTPError, LocationParseError

from calibrate.mirroring.writer import Request
from telescope.errors import UserError

_PATH = "/chat/completions"
_RETRIES = urllib3.Retry(
    total=5,
    connect=1,
    read=1,
    backoff_factor=1,
    allowed_methods=["POST"],
    status_forcelist=[408, 429, 500, 502, 503, 504],
    raise_on_status=False,
)
_TIMEOUT = urllib3.Timeout(connect=10, read=600)
_ADVICE = "Check --endpoint, --model and --api-key-env; the same command goes on from here."


class EndpointWriter:
    """Follows no redirect, so the texts and the key go only where the user said."""

    def __init__(self, endpoint: str, model: str, api_key: str | None, parallel: int) -> None:
        try:
            address = urllib3.util.parse_url(endpoint)
        except LocationParseError:
            address = urllib3.util.Url()
        if address.scheme not in ("http", "https") or not address.host or address.auth:
            raise UserError(
                "--endpoint is not a plain URL. Write it like http://localhost:8000/v1, and give"
                " any key with --api-key-env."
            )
        path = (address.path or "").rstrip("/").removesuffix(_PATH) + _PATH
        self._url, self._host = address._replace(path=path).url, address.netloc
        self._model, self._api_key = model, api_key
        self._connections = urllib3.PoolManager(
            maxsize=parallel,
            retries=_RETRIES,
            timeout=_TIMEOUT,
            headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
        )

    def write(self, requests: Sequence[Request]) -> list[str | None]:
        with ThreadPoolExecutor(len(requests)) as threads:
            return list(threads.map(self._reply, requests))

    def _reply(self, request: Request) -> str | None:
        # No token limit: servers disagree on its name, and a reasoning model spends it unseen.
        body = {"model": self._model, "messages": [{"role": "user", "content": request.prompt}]}
        try:
            response = self._connections.request("POST", self._url, json=body, redirect=False)
        except HTTPError as error:
            cause = type(getattr(error, "reason", error)).__name__
            raise UserError(f"{self._host} does not answer ({cause}). {_ADVICE}") from None
        if response.status == 400 and b"content_filter" in response.data:
            return None
        if response.status != 200:
            said = " ".join(response.data.decode(errors="replace").split())
            said = said.replace(self._api_key, "...") if self._api_key else said
            raise UserError(f"{self._host} answered {response.status} ({said[:200]}). {_ADVICE}")
        try:
            content = response.json()["choices"][0]["message"].get("content")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UserError(f"{self._host} gave no chat completion. {_ADVICE}") from None
        return content if isinstance(content, str) else None
