"""The bodies of requests and responses, and how a request's is read."""

from datetime import datetime
from typing import Annotated, Any, Self, TypeVar, cast

from pydantic import BaseModel, BeforeValidator, Field, StrictInt, StrictStr, ValidationError

from consumer.api.refusals import Cause, RefusedError
from telescope.errors import BadRecordError
from telescope.events.decoding import decode_json, decode_text
from telescope.events.languages import language_in
from telescope.events.times import parse_time, unless_future
from telescope.post import Post
from telescope.scoring.explanation import Explanation
from telescope.verdict import Verdict

Message = TypeVar("Message", bound=BaseModel)


def _time(value: Any) -> datetime | None:
    try:
        return unless_future(parse_time(value))
    except ValueError:  # its message may quote the value
        raise ValueError("write a time such as 2024-03-25T18:30:00Z") from None


Time = Annotated[datetime | None, BeforeValidator(_time, json_schema_input_type=str | float | None)]


class PostMessage(BaseModel):
    """A post to judge. Any other key is ignored."""

    text: StrictStr = Field(description="Plain text, HTML, Markdown or BBCode, as it was posted.")
    id: StrictStr | StrictInt | None = Field(
        default=None, description="Copied to the verdict. Without it: the post's place, from 1."
    )
    language: StrictStr | None = Field(
        default=None, max_length=64, description="A hint, such as pt-BR. It settles close calls."
    )
    author: StrictStr | StrictInt | None = Field(default=None, description="Copied to the verdict.")
    time: Time = Field(
        default=None, description="ISO 8601, or Unix time. Copied to the verdict, in UTC."
    )

    def post(self, place: int) -> Post:
        return Post(
            self.text,
            id=str(place if self.id in (None, "") else self.id),
            numbered=self.id in (None, ""),
            language=language_in(self.language, warn=lambda field, problem: None),
            author=None if self.author in (None, "") else str(self.author),
            time=self.time,
        )


class ScoreRequest(BaseModel):
    """The posts to judge."""

    posts: list[PostMessage]


class ScoreResponse(BaseModel):
    """One verdict for each post, in order."""

    verdicts: list[Verdict]


class SentenceMessage(BaseModel):
    """A sentence of the stretch that gave the score."""

    text: str = Field(description="As the models read it: with no markup, links or handles.")
    span: tuple[int, int] = Field(description="Its start and end in the post, in code points.")
    effect: float | None = Field(
        description="How far the score rises without it. Above zero, it counts toward a flag."
        " Null where nothing would be left to score."
    )


class ExplainResponse(BaseModel):
    """A verdict, and why."""

    verdict: Verdict
    parts: dict[str, float] = Field(description="Each part's share, if the score is a sum.")
    sentences: list[SentenceMessage]

    @classmethod
    def of(cls, explanation: Explanation) -> Self:
        sentences = [SentenceMessage(**each._asdict()) for each in explanation.sentences]
        return cls(verdict=explanation.verdict, parts=dict(explanation.parts), sentences=sentences)


def read_posts(body: bytes, max_posts: int) -> list[Post]:
    """Raises RefusedError."""
    value = _decoded(body)
    posts = value.get("posts") if isinstance(value, dict) else None
    if isinstance(posts, list) and len(posts) > max_posts:  # before any is validated
        raise RefusedError(
            "too_many_posts",
            f"The request has {len(posts):,} posts, and the limit is {max_posts:,}. Split it.",
        )
    request = _validated(ScoreRequest, value, '{"posts": [{"text": "..."}]}')
    return [message.post(place) for place, message in enumerate(request.posts, 1)]


def read_post(body: bytes) -> Post:
    """Raises RefusedError."""
    return _validated(PostMessage, _decoded(body), '{"text": "..."}').post(1)


def _decoded(body: bytes) -> Any:
    """As a Kafka record is, so that the same bytes get the same verdict."""
    try:
        return decode_json(decode_text(body))
    except BadRecordError as error:
        detail = str(error).replace("the record", "it")
        raise RefusedError(cast(Cause, error.cause), f"Cannot read the body: {detail}.") from None


def _validated(model: type[Message], value: Any, example: str) -> Message:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problem = error.errors()[0]  # its input is left out: it may be a post
        steps = (step for step in problem["loc"] if step not in ("str", "int"))  # of a union
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
        reason = "Input should be an object" if problem["type"] == "model_type" else problem["msg"]
        reason = reason.removeprefix("Value error, ")
        detail = f"{path.lstrip('.') or 'The body'}: {reason}. A request looks like {example}."
        raise RefusedError("invalid_request", detail) from None
