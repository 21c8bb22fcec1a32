"""The `TELESCOPE_*` settings of the HTTP API."""

import re

from pydantic import PositiveFloat, PositiveInt, SecretStr, field_validator

from consumer.settings import ProcessSettings


class ApiSettings(ProcessSettings):
    """docs/api.md explains each."""

    api_token: SecretStr | None = None
    api_max_body_bytes: PositiveInt = 1024 * 1024
    api_max_connections: PositiveInt = 1024
    api_max_posts: PositiveInt = 256
    api_queue_posts: PositiveInt = 512
    api_queue_tokens: PositiveInt = 131_072
    api_upload_seconds: PositiveFloat = 30

    @field_validator("api_token")
    @classmethod
    def _fits_in_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        value = token.get_secret_value().strip()  # a Secret made from a file ends in a newline
        if not re.fullmatch(r"[!-~]+", value):
            raise ValueError("write it in ASCII, with no spaces")
        return SecretStr(value)
