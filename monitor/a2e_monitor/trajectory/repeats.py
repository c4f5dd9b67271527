"""Each request repeats the messages of the last. An attribute that a trace has had before is not decoded again.

An attribute is known by its bytes. The spans that repeat it share one object, and so do the items of flattened lists.
"""

from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from a2e_monitor.trajectory.otlp import Fields, Lists, decoded, fields_of, place_of

# A span with fewer attributes holds little history, and is quicker to read directly.
MANY_ATTRIBUTES = 24
# The most bytes of attributes that are remembered at a time.
KEPT_BYTES = 16 << 20
_LONG_BYTES = 2000
# The roles and texts of a system prompt and a question.
_START_ATTRIBUTES = 4


def _undecoded_span() -> Any:
    """A message that has only a span's attributes, each as its bytes."""
    file, field = descriptor_pb2.FileDescriptorProto(name="undecoded.proto"), descriptor_pb2.FieldDescriptorProto
    file.message_type.add(name="Span").field.add(
        name="attributes", number=Span.ATTRIBUTES_FIELD_NUMBER, type=field.TYPE_BYTES, label=field.LABEL_REPEATED
    )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Span"))


_UndecodedSpan = _undecoded_span()


@dataclass(slots=True, eq=False)
class _Attribute:
    key: str
    value: Any
    list_name: str | None = None
    """Its flattened list, with its item's index and its field there."""
    index: int = 0
    field: str = ""


class Repeats:
    """One for each trace."""

    def __init__(self) -> None:
        self._known: dict[bytes, _Attribute] = {}
        self._size = 0
        # By how a list starts, which tells agents apart: its attributes and items in the last span that had it.
        self._last: dict[tuple[_Attribute, ...], tuple[list[_Attribute], dict[int, Fields]]] = {}

    def attributes_of(self, span: Span) -> tuple[Fields, Lists | None]:
        """Its attributes by key, and its flattened lists if they came cheaply."""
        pairs = span.attributes
        if len(pairs) < MANY_ATTRIBUTES:
            return fields_of(pairs), None
        if self._size > KEPT_BYTES:
            self._known, self._size = {}, 0
        known, undecoded = self._known.get, _UndecodedSpan.FromString(span.SerializeToString()).attributes[:]
        found = [known(data) or self._add(data, pairs[at]) for at, data in enumerate(undecoded)]
        attributes = {each.key: each.value for each in found}
        if len(attributes) < len(found):  # A key comes twice, and only its last value counts.
            return attributes, None
        lists: dict[str, list[_Attribute]] = {}
        for name, run in groupby(found, attrgetter("list_name")):
            if name is not None:
                lists.setdefault(name, []).extend(run)
        return attributes, {name: self._items(own) for name, own in lists.items()}

    def _add(self, data: bytes, pair: KeyValue) -> _Attribute:
        place, value = place_of(key := pair.key), pair.value
        # A request's whole body is rarely read when its messages are listed too.
        can_wait = not place and len(data) >= _LONG_BYTES and value.HasField("string_value")
        kept = value if can_wait else value.string_value or decoded(value)
        added = self._known[data] = _Attribute(key, kept, *place) if place else _Attribute(key, kept)
        self._size += len(data)
        return added

    def _items(self, attributes: list[_Attribute]) -> dict[int, Fields]:
        """Where the list goes on from an earlier span's, only the rest is sorted into items."""
        start = tuple(attributes[:_START_ATTRIBUTES])
        before, items = self._last.get(start, ([], {}))
        known, items = (len(before), items.copy()) if attributes[: len(before)] == before else (0, {})
        for index, run in groupby(attributes[known:], attrgetter("index")):
            fields = {each.field: each.value for each in run}
            items[index] = items[index] | fields if index in items else fields
        self._last[start] = attributes, items
        return items
