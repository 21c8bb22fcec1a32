"""The `TELESCOPE_*` settings of the commands that read Kafka or serve HTTP."""

import re
import ssl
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
from telescope.verdict import Label, Reason, Verdict

# `wholly_quoted` is `quoted_only` with no word of the author's own: a wrapping that would hide it.
Published = Label | Reason | Literal["wholly_quoted"]
_LABELS_OF_WORD = {"flagged": ["machine"], "all": list(get_args(Label))}

# OpenSSL's words for what only its strict mode refuses.
_STRICT_REFUSAL = re.compile("key identifier|key usage extension|critical|non-CA cert", re.I)


def strict_certificate_advice(error: Exception | None) -> str | None:
    if not _STRICT_REFUSAL.search(str(error)):
        return None
    return (
        "The certificate fails the strict checks that Python makes from 3.13 on. Issue it again,"
        " or set TELESCOPE_STRICT_CERTIFICATES=false."
    )


def _labels(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    words = [word.strip() for word in value.split(",")]
    labels = [label for word in words for label in _LABELS_OF_WORD.get(word, [word])]
    if not set(labels) <= {*get_args(Label), *get_args(Reason), "wholly_quoted"}:
        raise ValueError(
            "write flagged, all, or a list with wholly_quoted, labels (machine, human, undecided)"
            f" and reasons ({', '.join(get_args(Reason))})"
        )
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


class ProcessSettings(Settings):
    """Of every command that runs until it is stopped: `consume`, `serve` and `watch`."""

    window_size: PositiveInt = 256
    batch_wait_ms: NonNegativeInt = 20
    drain_seconds: PositiveFloat = 60
    stall_seconds: PositiveFloat = 120
    http_host: str = "127.0.0.1"
    http_port: Annotated[int, Field(ge=0, le=65535)] = 9464
    log_level: Literal["debug", "info", "warning", "error"] = "info"


class KafkaSettings(ProcessSettings):
    """The cluster and its topics, which `watch` shares with the service."""

    bootstrap_servers: Servers = Field(default=["localhost:9092"])
    kafka: Annotated[dict[str, SecretStr], NoDecode] = Field(default_factory=dict)
    strict_certificates: bool | None = None
    group_id: str = "telescope"
    input_topic: CommaList = Field(default=["posts"], min_length=1)
    output_topic: Topic = "mgt-verdicts"
    dead_letter_topic: Topic = "mgt-dead-letters"
    evidence_topic: Topic | None = None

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

    @field_validator("evidence_topic")
    @classmethod
    def _a_topic_of_its_own(cls, topic: str | None, info: ValidationInfo) -> str | None:
        others = [info.data.get("output_topic"), info.data.get("dead_letter_topic")]
        if topic and topic in [*info.data.get("input_topic", ()), *others]:
            raise ValueError("it needs a topic of its own, apart from the input and the outputs")
        return topic

    def apply_certificate_rules(self, context: ssl.SSLContext) -> None:
        if self.strict_certificates:
            context.verify_flags |= ssl.VERIFY_X509_STRICT
        elif self.strict_certificates is not None:
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT


class ServiceSettings(KafkaSettings):
    """How the service, replay and the demo read records, and what they publish."""

    input_format: Literal["json", "text", "registry"] = "json"
    schema_registry_url: SecretStr | None = None  # it may hold a password
    schema_registry: Annotated[dict[str, SecretStr], NoDecode] = Field(default_factory=dict)
    stop_on_wrong_format: bool = True
    offset_reset: Literal["earliest", "latest"] = "earliest"
    delivery: Literal["at-least-once", "exactly-once"] = "at-least-once"
    publish: Annotated[frozenset[Published], NoDecode, BeforeValidator(_labels)] = frozenset(
        {"machine", "wholly_quoted"}
    )
    output_key: Literal["input", "id"] | None = None
    forward_tombstones: bool = True

    @property
    def output_topics(self) -> list[str]:
        """Every topic that the service writes to."""
        evidence = [self.evidence_topic] if self.evidence_topic else []
        return [self.output_topic, self.dead_letter_topic, *evidence]

    @property
    def keys_by_id(self) -> bool:
        """By default, where events withdraw verdicts: an event's key may not be its post's."""
        if self.output_key is None:
            return bool(self.delete_when or self.edit_when)
        return self.output_key == "id"

    def publishes(self, verdict: Verdict) -> bool:
        wholly_quoted = verdict.reason == "quoted_only" and verdict.quoted == 1
        names = {verdict.label, verdict.reason, "wholly_quoted" if wholly_quoted else None}
        return not self.publish.isdisjoint(names)
