"""The lines of `traces.jsonl`, one trace each. A large bundle has these functions run in several processes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import zstandard
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from a2e.errors import UsageError
from a2e_eval.bundles import layout
from a2e_monitor.otlp_json import parse_request, to_json
from a2e_monitor.signals import LOGS, SPANS, Signal, attach_logs, attached_logs

BATCH_BYTES = 2 << 20
_BY_START = attrgetter("start_time_unix_nano", "span_id")


class Line(NamedTuple):
    offset: int
    trace_id: str
    packed: bytes
    """The trace as protobuf under zstd."""


def write_lines(traces: Sequence[bytes]) -> bytes:
    """From serialised requests. A trace gives the same line however its spans and log records arrived."""
    ordered = (_in_order(ExportTraceServiceRequest.FromString(trace)) for trace in traces)
    return b"".join([orjson.dumps(to_json(trace), option=orjson.OPT_APPEND_NEWLINE) for trace in ordered])


def batches_in(path: Path) -> Iterator[range]:
    """The file's bytes, cut between lines."""
    start, size = 0, path.stat().st_size
    with path.open("rb") as file:
        while start < size:
            end = min(size, file.seek(start + BATCH_BYTES) + len(file.readline(layout.MAX_DOCUMENT_BYTES + 1)))
            yield range(start, end)
            start = end


def read_lines(path: Path, batch: range) -> tuple[list[Line], str | None]:
    """The lines that start in `batch` up to the first bad one, and what is wrong with that."""
    lines = list[Line]()
    with path.open("rb") as file:
        file.seek(batch.start)
        while (offset := file.tell()) in batch:
            try:
                request = parse_request(within_limit(file.readline(layout.MAX_DOCUMENT_BYTES + 1)))
                lines.append(Line(offset, _trace_id(request), zstandard.compress(request.SerializeToString(), 1)))
            except UsageError as error:
                return lines, str(error)
    return lines, None


def within_limit(data: bytes) -> bytes:
    if len(data) > layout.MAX_DOCUMENT_BYTES:
        raise UsageError(f"it is over the limit of {layout.MAX_DOCUMENT_BYTES >> 30} GiB")
    return data


def _trace_id(request: ExportTraceServiceRequest) -> str:
    ids = {span.trace_id for span in SPANS.items(request.resource_spans)}
    ids |= {record.trace_id for record in LOGS.items(attached_logs(request))} if ids else set()
    if len(ids) != 1:
        raise UsageError(f"it holds {len(ids)} traces, not one")
    return bytes(ids.pop()).hex()


def _in_order(trace: ExportTraceServiceRequest) -> ExportTraceServiceRequest:
    """The trace grouped by resource and scope and sorted, however its spans and log records arrived."""
    ordered: ExportTraceServiceRequest = _regrouped(SPANS, trace.resource_spans, _BY_START)
    if logs := attached_logs(trace):
        # Records of the same time stay in order of arrival, which is the only sign of which came first.
        by_time = _regrouped(LOGS, logs, lambda log: log.time_unix_nano or log.observed_time_unix_nano)
        attach_logs(ordered, by_time.resource_logs)
    return ordered


def _regrouped(signal: Signal, groups: Iterable[Any], order: Callable[[Any], Any]) -> Any:
    """The signal's request, with each resource once, and each of its scopes once."""
    resources, scopes, items = signal.levels
    found: dict[bytes, dict[bytes, list[Any]]] = {}
    for group in groups:
        bare = type(group)(resource=group.resource, schema_url=group.schema_url)
        of_resource = found.setdefault(bare.SerializeToString(deterministic=True), {})
        for scope in getattr(group, scopes):
            bare = type(scope)(scope=scope.scope, schema_url=scope.schema_url)
            of_resource.setdefault(bare.SerializeToString(deterministic=True), []).extend(getattr(scope, items))
    request = signal.request()
    for resource_bytes, of_resource in sorted(found.items()):
        (group := getattr(request, resources).add()).MergeFromString(resource_bytes)
        for scope_bytes, own in sorted(of_resource.items()):
            (scope := getattr(group, scopes).add()).MergeFromString(scope_bytes)
            getattr(scope, items).extend(sorted(own, key=order))
    return request
