"""A generator behind an OpenAI-compatible endpoint."""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import SplitResult, parse_qsl, urlsplit

import openai

from calibrate.mirroring.writer import Rejection, Reply, Request
from telescope.errors import UserError

_RETRIES = 5
_TIMEOUT = openai.Timeout(600, connect=10)
_ABOUT_ONE_TEXT = (400, 413, 422)
_ADVICE = "Check --endpoint, --model and --api-key-env. What was written so far is kept."


class EndpointWriter:
    """The texts and the key go only where the user said, and it follows no redirect."""

    def __init__(self, endpoint: str, model: str, api_key: str | None, parallel: int) -> None:
        address = _address(endpoint)
        path = address.path.rstrip("/").removesuffix("/chat/completions")
        self._host, self._model = address.netloc, model
        self._api_key, self._parallel = api_key, parallel
        try:
            connections = openai.DefaultHttpxClient(follow_redirects=False)
        except Exception as error:  # its message may quote the proxy's password
            raise UserError(
                f"The proxy or certificate settings cannot be used ({type(error).__name__}). Check"
                " HTTPS_PROXY, HTTP_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE."
            ) from None
        with _without_openai_variables():
            self._client = openai.OpenAI(
                base_url=f"{address.scheme}://{address.netloc}{path}",
                default_query=dict(parse_qsl(address.query)),
                api_key=api_key or "unused",  # the client insists on one; `_reply` leaves it out
                max_retries=_RETRIES,
                timeout=_TIMEOUT,
                http_client=connections,
            )

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        with ThreadPoolExecutor(self._parallel) as threads:
            return list(threads.map(self._reply, requests))

    def _reply(self, request: Request) -> Reply:
        try:
            # No token limit: servers disagree on its name, and a reasoning model spends it unseen.
            response = self._client.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[{"role": "user", "content": request.prompt}],
                extra_headers=None if self._api_key else {"Authorization": openai.Omit()},
            )
        except openai.APIConnectionError as error:
            cause = type(error.__cause__ or error).__name__
            raise UserError(
                f"{self._host} does not answer ({cause}). Check --endpoint, and HTTPS_PROXY or"
                " HTTP_PROXY if one is set. What was written so far is kept."
            ) from None
        except openai.APIStatusError as error:
            status, body = error.status_code, error.response.text
            if status == 400 and "content_filter" in body:
                return None
            problem = f"{self._host} answered {status} ({self._excerpt(body)})"
            if status in _ABOUT_ONE_TEXT:
                return Rejection(problem)
            raise UserError(f"{problem}. {_ADVICE}") from None
        try:
            return _text_of(response.content)
        except (ValueError, LookupError, TypeError, AttributeError):
            return Rejection(f"{self._host} gave no message ({self._excerpt(response.text)})")

    def _excerpt(self, body: str) -> str:
        """Some servers repeat the key in their errors."""
        return " ".join((body.replace(self._api_key, "...") if self._api_key else body).split())[
            :200
        ]


def _address(endpoint: str) -> SplitResult:
    try:
        address = urlsplit(endpoint.strip())
        is_plain = address.port != 0 and "@" not in address.netloc and endpoint.isprintable()
        if address.scheme in ("http", "https") and address.hostname and is_plain:
            address.hostname.encode("idna")
            return address
    except ValueError:
        pass
    raise UserError(
        "--endpoint is not a plain URL. Write it like http://localhost:8000/v1, and give any key"
        " with --api-key-env."
    )


@contextmanager
def _without_openai_variables() -> Iterator[None]:
    """A new client takes keys and headers from them, and has no switch that turns this off."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _text_of(completion: bytes) -> str | None:
    content = json.loads(completion)["choices"][0]["message"].get("content")
    if isinstance(content, list):  # the other parts hold reasoning, or a refusal
        texts = [part["text"] for part in content if part.get("type", "text") == "text"]
        return "".join(texts) or None
    return content if isinstance(content, str) else None
