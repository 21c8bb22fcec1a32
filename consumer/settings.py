"""The `TELESCOPE_*` settings of the service, replay and the demo."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import NoDecode

from telescope.settings import CommaList, Settings
from telescope.verdict import Label

_LABELS_OF_WORD = {"flagged": ["machine"], "all": list(get_args(Label))}


def _labels(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    words = [word.strip() for word in value.split(",")]
    labels = [label for word in words for label in _LABELS_OF_WORD.get(word, [word])]
    if not set(labels) <= set(get_args(Label)):
        raise ValueError("write flagged, all, or a list of machine, human and undecided")
    return labels


def checked_topic(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name) or name in (".", ".."):
        raise ValueError("a topic's name has up to 249 letters, digits, dots, dashes and _")
    return name


def _checked_servers(servers: list[str]) -> list[str]:
    for server in servers:
        address = re.fullmatch(r"(\w+://)?([\w.-]+|\[[0-9A-Fa-f:.]+\])(:(?P<port>\d+))?", server)
        if not address or int(address["port"] or 0) > 65535:
            raise ValueError("write host:port, with commas between several")
    return servers


Topic = Annotated[str, AfterValidator(checked_topic)]
Servers = Annotated[CommaList, Field(min_length=1), AfterValidator(_checked_servers)]


class ServiceSettings(Settings):
    """docs/operations.md explains each."""

    bootstrap_servers: Servers = Field(default=["localhost:9092"])
    kafka: Annotated[dict[str, SecretStr], NoDecode] = Field(default_factory=dict)
    input_topic: CommaList = Field(default=["posts"], min_length=1)
    output_topic: Topic = "mgt-verdicts"
    dead_letter_topic: Topic = "mgt-dead-letters"
    group_id: str = "telescope"
    offset_reset: Literal["earliest", "latest"] = "earliest"
    delivery: Literal["at-least-once", "exactly-once"] = "at-least-once"
    input_format: Literal["json", "text"] = "json"
    publish: Annotated[frozenset[Label], NoDecode, BeforeValidator(_labels)] = frozenset(
        {"machine"}
    )
    forward_tombstones: bool = False
    stop_on_wrong_format: bool = True
    window_size: PositiveInt = 256
    batch_wait_ms: NonNegativeInt = 20
    drain_seconds: PositiveFloat = 60
    stall_seconds: PositiveFloat = 120
    http_host: str = "127.0.0.1"
    http_port: Annotated[int, Field(ge=0, le=65535)] = 9464
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("input_topic")
    @classmethod
    def _distinct_topics(cls, topics: list[str]) -> list[str]:
        return [checked_topic(topic) for topic in dict.fromkeys(topics)]

    @field_validator("output_topic", "dead_letter_topic")
    @classmethod
    def _not_an_input(cls, topic: str, info: ValidationInfo) -> str:
        if topic in info.data.get("input_topic", ()):
            raise ValueError("it is also an input topic, so the service would read its own output")
        return topic
