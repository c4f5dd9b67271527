"""The neutral form of a span: all that the reader knows of one. Each file of `dialects` fills it in for one SDK."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar, Self

from opentelemetry.proto.trace.v1 import trace_pb2

from a2e.records.messages import ToolSpec
from a2e.records.trajectory import Evidence, Handoff
from a2e_monitor.trajectory import keys
from a2e_monitor.trajectory.chat import ChatMessage
from a2e_monitor.trajectory.otlp import HIDDEN, Fields, OtlpSpan
from a2e_monitor.trajectory.payloads import as_text, parsed
from a2e_sdk.redaction.otlp import WITHHELD
from a2e_sdk.tracing.shortening import CUT_BYTES

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_FAILED = trace_pb2.Status.STATUS_CODE_ERROR

# Gives the text of the first of these attributes that a span has.
Lookup = Callable[..., str | None]


@dataclass(slots=True)
class Counts:
    """Tokens as a span reports them. `tokens.py` works out which of them include which."""

    prompt: int | None = None
    completion: int | None = None
    total: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    reasoning: int | None = None
    cost_usd: float | None = None
    media: dict[str, int] = field(default_factory=dict)
    """Parts with prices of their own, such as `input_audio`."""
    tier: str | None = None
    rest_is_prompt: bool = False
    """Whether tokens that only the total holds are input."""


@dataclass(slots=True)
class ToolRun:
    """What one span shows of a tool's run. `None` is what it does not show."""

    name: str
    call_id: str | None = None
    arguments: Any = None
    result: str | None = None
    error: bool | None = None
    hidden: bool = False


class Span(OtlpSpan, ABC):
    """A method gives `None` or an empty list where the span does not say."""

    # A span is in this dialect if its scope's name matches `SCOPE`, or it has one of the attributes in `MARKERS`.
    SCOPE: ClassVar[str | None] = None
    MARKERS: ClassVar[tuple[str, ...]] = ()
    # Attribute keys, most trusted first. Ingest reads these and `kind_of` too, without building a `Span`.
    MODEL: ClassVar[tuple[str, ...]]
    SESSION: ClassVar[tuple[str, ...]]
    USER: ClassVar[tuple[str, ...]]
    # What the keys of the app's own metadata start with, and the attributes that hold its tags.
    METADATA: ClassVar[tuple[str, ...]] = ("metadata.",)
    TAGS: ClassVar[tuple[str, ...]] = ("tag.tags",)

    verbatim: ClassVar[bool] = False
    """Whether its values need no correction: nothing is wrapped or repeated, and its token counts follow A2E's rule."""

    parent: "Span | None" = None
    orphan = False
    resource: Mapping[str, Any] = {}

    def __init__(self, raw: trace_pb2.Span, scope: str, attributes: Fields, cache: dict[Hashable, Any]) -> None:
        super().__init__(raw, scope, attributes)
        self.id = raw.span_id.hex()
        self.name = raw.name
        self.start = raw.start_time_unix_nano
        self.end = max(raw.end_time_unix_nano, self.start)
        self.has_error_status = raw.status.code == _FAILED
        self.kind = self.kind_of(self.name, self.text)
        self.cache = cache
        """Shared by a trace's spans: each request repeats the messages and tools of the last, which are parsed once."""

    @classmethod
    @abstractmethod
    def kind_of(cls, name: str, text: Lookup) -> str:
        """One of OpenInference's kinds, such as LLM, TOOL or AGENT, or `keys.UNKNOWN`."""

    @staticmethod
    def label(value: str | None) -> str | None:
        """A model, session or user, from the text of its attribute."""
        return value

    @classmethod
    def link(cls, spans: Sequence[Self]) -> None:
        """Called once with a trace's spans in this dialect, parents first, for facts that lie on another span."""

    # Any span

    @property
    def failed(self) -> bool:
        """By its status alone: an exception event may be one that was caught."""
        return self.has_error_status

    def failure(self) -> str | None:
        """The text of its error, without a traceback."""
        thrown = [event.fields.get("exception.message") for event in reversed(self.events)]
        for message in (*thrown, self.raw.status.message):
            if (
                isinstance(message, str)
                and message != HIDDEN
                and (text := message.partition("Traceback (most recent call last)")[0].strip())
            ):
                return text
        return None

    @property
    def untimed(self) -> bool:
        """Whether it is of an imported transcript, whose timestamps only keep its spans in order."""
        return keys.UNTIMED in self.attributes

    def time(self, nanoseconds: int) -> datetime | None:
        return _EPOCH + _MICROSECOND * (nanoseconds // 1000) if nanoseconds and not self.untimed else None

    @property
    def dropped_attributes(self) -> int:
        return self.raw.dropped_attributes_count

    @property
    def was_cut(self) -> bool:
        return CUT_BYTES in self.attributes

    @property
    def was_withheld(self) -> bool:
        return WITHHELD in self.attributes

    def is_known(self) -> bool:
        """Whether its dialect is one that A2E reads."""
        return True

    def unread(self) -> list[Evidence]:
        """What it seems to record in a dialect that A2E does not know."""
        return []

    def session(self) -> str | None:
        return self.label(self.text(*self.SESSION))

    def user(self) -> str | None:
        return self.label(self.text(*self.USER))

    def release(self) -> str | None:
        stated = self.resource.get("service.version", self.resource.get("langfuse.release"))
        return self.text("langfuse.release") or (stated if isinstance(stated, str) else None)

    def metadata(self) -> dict[str, Any]:
        whole = parsed(self.value("metadata"))
        found = dict(whole) if isinstance(whole, dict) else {}
        if not any(map("".join(self.attributes).__contains__, self.METADATA)):  # Quicker than a look at each key.
            return found
        for key in [key for key in self.attributes if key.startswith(self.METADATA)]:
            prefix = next(prefix for prefix in self.METADATA if key.startswith(prefix))
            found[key.removeprefix(prefix)] = self.value(key)
        return found

    def tags(self) -> list[str]:
        if not (tags := parsed(self.value(*self.TAGS))):
            return []
        return [as_text(tag) for tag in (tags if isinstance(tags, list) else [tags]) if tag]

    @abstractmethod
    def input_text(self) -> str | None:
        """What it was given, which may be JSON."""

    def input(self) -> Any:
        """The same parsed, and without the SDK's envelope."""
        return parsed(self.input_text())

    @abstractmethod
    def output(self) -> str | None:
        """What it returned, which may be JSON."""

    def hides_input(self) -> bool:
        return False

    def hides_output(self) -> bool:
        return False

    # A model call

    @property
    def scripted(self) -> bool:
        return self.value(keys.SCRIPTED) is True

    @property
    def cut_off(self) -> bool:
        """Whether a trial ended during the call."""
        return keys.CUT_OFF in self.attributes

    @property
    def undercounts_output(self) -> bool:
        return False

    def model(self) -> str | None:
        return self.label(self.text(*self.MODEL))

    def served_model(self) -> str | None:
        """The model that the reply names, where `model` is the requested one."""
        return None

    @abstractmethod
    def provider(self) -> str | None: ...

    @abstractmethod
    def endpoint(self) -> str | None: ...

    @abstractmethod
    def response_id(self) -> str | None:
        """The provider's id for a model's reply."""

    @abstractmethod
    def request(self) -> list[ChatMessage]:
        """The messages that the model was sent."""

    @abstractmethod
    def reply(self) -> list[ChatMessage]:
        """The messages that the model answered with."""

    def raw_request(self) -> list[ChatMessage]:
        """The request read from `input`, for a call none of whose spans lists its messages."""
        return []

    def raw_reply(self) -> list[ChatMessage]:
        """The reply read from `output`, likewise."""
        return []

    @abstractmethod
    def offered_tools(self) -> list[ToolSpec]: ...

    @abstractmethod
    def counts(self) -> Counts: ...

    @abstractmethod
    def has_counts(self) -> bool: ...

    def billing(self) -> str | None:
        """What changes the price beyond the counts, as JSON (`prices.billed.Billed`)."""
        return self.text(keys.BILLING)

    @abstractmethod
    def shows_a_call(self) -> bool:
        """Whether anything besides its kind shows that a model was called."""

    def may_be_any_method(self) -> bool:
        """Whether its instrumentor gives the kind LLM to every method of a model's class."""
        return False

    # Other kinds

    @abstractmethod
    def tool_run(self) -> ToolRun | None:
        """`None` for a span of kind TOOL that is no run of a tool."""

    @abstractmethod
    def query(self) -> str | None: ...

    @abstractmethod
    def documents(self) -> list[dict[str, Any]]:
        """What a retriever found, each with any of `id`, `content`, `score` and `metadata`."""

    @abstractmethod
    def agent_name(self) -> str | None: ...

    def handoff(self) -> Handoff | None:
        """The handoff that this span records."""
        return None

    def graph_node(self) -> tuple[str | None, str | None]:
        """An agent's id in the graph of agents, and the id of the agent before it."""
        return None, None

    def turn(self) -> int:
        """In a trial, the index of the user's turn during which the span began."""
        return 0


def by_time(span: Span) -> tuple[int, int, str]:
    return span.start, -span.end, span.id


def coincide(first: Span, second: Span) -> bool:
    """Whether they run together for most of their time."""
    together = min(first.end, second.end) - max(first.start, second.start)
    return together > (max(first.end, second.end) - min(first.start, second.start)) / 2


def enclosing(spans: Iterable[Span], kind: str, *, stop_at: tuple[str, ...] = ()) -> dict[Span, Span | None]:
    """For each span, its nearest ancestor of `kind` with none of the kinds `stop_at` in between."""
    nearest: dict[Span, Span | None] = {}
    for span in spans:
        parent = span.parent
        if parent is None or parent.kind in stop_at:
            nearest[span] = None
        else:
            nearest[span] = parent if parent.kind == kind else nearest.get(parent)
    return nearest
