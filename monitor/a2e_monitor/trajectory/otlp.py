"""The attributes, events and log records of one OTLP span."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1 import trace_pb2

from a2e_monitor.trajectory.payloads import MAX_DEPTH, as_text

HIDDEN = "__REDACTED__"

# Decoded values by key. A span may leave a long attribute as an `AnyValue`, so read those through `OtlpSpan.value`.
Fields = dict[str, Any]
# The items of each flattened list, by index.
Lists = dict[str, dict[int, Fields]]


@dataclass(slots=True)
class Event:
    """A span event or a log record. `fields` holds its attributes, and its body if that is an object."""

    name: str
    fields: dict[str, Any]


class OtlpSpan:
    """What a dialect reads from."""

    logs: Sequence[LogRecord] = ()
    lists: Lists | None = None

    def __init__(self, raw: trace_pb2.Span, scope: str, attributes: Fields) -> None:
        self.raw = raw
        self.scope = scope
        self.attributes = attributes

    @cached_property
    def events(self) -> list[Event]:
        """Its span events, then its log records in order of time."""
        return [Event(event.name, _fields(event.attributes)) for event in self.raw.events] + [
            _log_event(record) for record in self.logs
        ]

    def value(self, *names: str) -> Any:
        """The first of these attributes that is there and not hidden."""
        attributes = self.attributes
        for name in names:
            if name in attributes and (value := attributes[name]) is not None and value != HIDDEN:
                return decoded(value) if type(value) is AnyValue else value
        return None

    def text(self, *names: str) -> str | None:
        """As `value`, with other values than text as JSON. It is called too often to be built on `value`."""
        attributes = self.attributes
        for name in names:
            if name in attributes and (value := attributes[name]) is not None and value != HIDDEN:
                return value if type(value) is str else as_text(self.value(name))
        return None

    def number(self, *names: str) -> float | None:
        """A count or a price: finite and not negative, also when it is written as text."""
        for name in names:
            if name in self.attributes and (number := as_number(self.value(name))) is not None and number >= 0:
                return number
        return None

    def hides(self, *names: str) -> bool:
        return HIDDEN in map(self.attributes.get, names)

    def listed(self, prefix: str) -> list[Fields]:
        """The items of a flattened list: `a.10.x` is field `x` of an item of `a`, and comes after `a.2.x`."""
        if self.lists is None:
            self.lists = {}
            for key, value in self.attributes.items():
                if place := place_of(key):
                    self.lists.setdefault(place[0], {}).setdefault(place[1], {})[place[2]] = value
        items = self.lists.get(prefix)
        return [items[index] for index in sorted(items)] if items else []


def _log_event(record: LogRecord) -> Event:
    fields, body = _fields(record.attributes), decoded(record.body)
    return Event(
        as_text(fields.get("event.name", record.event_name)), fields | body if isinstance(body, dict) else fields
    )


def _fields(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: value for pair in pairs if (value := decoded(pair.value)) != HIDDEN}


def fields_of(pairs: Iterable[KeyValue]) -> Fields:
    """Most values are text, which needs no call of `decoded`."""
    return {pair.key: pair.value.string_value or decoded(pair.value) for pair in pairs}


@lru_cache(maxsize=1 << 14)
def place_of(key: str) -> tuple[str, int, str] | None:
    """A key's list, index and field, split at its first number."""
    parts = key.split(".")
    for position, part in enumerate(parts):
        if part.isascii() and part.isdigit() and len(part) < 10:
            return ".".join(parts[:position]), int(part), ".".join(parts[position + 1 :])
    return None


def decoded(value: AnyValue, depth: int = 0) -> Any:
    if text := value.string_value:
        return text
    kind = value.WhichOneof("value")
    if kind is None or depth > MAX_DEPTH:
        return None
    if kind == "array_value":
        return [decoded(item, depth + 1) for item in value.array_value.values]
    if kind == "kvlist_value":
        return {pair.key: decoded(pair.value, depth + 1) for pair in value.kvlist_value.values}
    if kind == "bytes_value":
        return value.bytes_value.decode(errors="replace")
    if kind == "double_value" and not math.isfinite(value.double_value):
        return str(value.double_value)
    return getattr(value, kind)


def as_number(value: Any) -> float | None:
    try:
        number = float(value) if isinstance(value, str) else value
    except ValueError:
        return None
    return number if type(number) in (int, float) and abs(number) < 2**63 else None
