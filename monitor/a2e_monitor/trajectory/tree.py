"""One trace's spans as a tree, each in its dialect and with its log records."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, ResourceLogs
from opentelemetry.proto.trace.v1 import trace_pb2

from a2e_monitor.trajectory.dialects import dialect_of
from a2e_monitor.trajectory.otlp import fields_of
from a2e_monitor.trajectory.repeats import Repeats
from a2e_monitor.trajectory.spans import Span, by_time

_REMOTE_PARENT = trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK


def read_spans(resource_spans: Iterable[trace_pb2.ResourceSpans], resource_logs: Iterable[ResourceLogs]) -> list[Span]:
    """Each span once, parents before their children and otherwise by time, whatever the order of arrival."""
    found: dict[bytes, Span] = {}
    cache: dict[Hashable, Any] = {}
    repeats = Repeats()
    for resource in resource_spans:
        shared = fields_of(resource.resource.attributes)
        for scoped in resource.scope_spans:
            scope = scoped.scope.name
            for raw in scoped.spans:
                attributes, lists = repeats.attributes_of(raw)
                span = dialect_of(scope, attributes)(raw, scope, attributes, cache)
                span.resource, span.lists = shared, lists
                if found.setdefault(raw.span_id, span) is not span:
                    found[raw.span_id] = max(span, found[raw.span_id], key=_completeness)
    for span_id, records in _logs_by_span(resource_logs).items():
        if span_id in found:
            found[span_id].logs = records
    spans = sorted(found.values(), key=by_time)
    children: dict[str, list[Span]] = {}
    tops = []
    for span in spans:
        parent_id = span.raw.parent_span_id
        if any(parent_id) and parent_id in found:
            children.setdefault(found[parent_id].id, []).append(span)
        else:
            # A caller in another service owns a remote parent; the work of this one is whole without it.
            span.orphan = any(parent_id) and not span.raw.flags & _REMOTE_PARENT
            tops.append(span)
    ordered = [span for top in tops for span in _descend(top, children)]
    if len(ordered) < len(spans):  # Parents that form a loop.
        placed = set(ordered)
        for span in spans:
            if span not in placed:
                span.orphan = True
                children[found[span.raw.parent_span_id].id].remove(span)
                branch = list(_descend(span, children))
                ordered += branch
                placed.update(branch)
    return ordered


def _logs_by_span(resource_logs: Iterable[ResourceLogs]) -> dict[bytes, list[LogRecord]]:
    """Each record once, in order of time. Records have no ids, so equal bytes mean a repeat."""
    records = {
        (
            record.time_unix_nano or record.observed_time_unix_nano,
            record.observed_time_unix_nano,
            record.SerializeToString(),
        ): record
        for resource in resource_logs
        for scoped in resource.scope_logs
        for record in scoped.log_records
    }
    by_span: dict[bytes, list[LogRecord]] = {}
    for key in sorted(records):
        by_span.setdefault(records[key].span_id, []).append(records[key])
    return by_span


def _completeness(span: Span) -> tuple[int, int, bytes, str]:
    return span.end, len(span.attributes), span.raw.SerializeToString(), span.scope


def _descend(top: Span, children: dict[str, list[Span]]) -> Iterator[Span]:
    stack = [top]
    while stack:
        span = stack.pop()
        yield span
        for child in reversed(children.get(span.id, ())):
            child.parent = span
            stack.append(child)
