"""Adding spans and logs: one transaction for many requests, at a cost that does not depend on a trace's length."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from sqlalchemy import Connection, Executable, bindparam, insert, select, update

from a2e.records.base import now
from a2e_server.store.sql.columns import escape
from a2e_server.store.sql.database import insert_tuples, new_keys
from a2e_server.store.sql.limits import batched
from a2e_server.store.tables.traces import FIRST_TIME_NS, NOT_INDEXED, chunks, logs, projects, spans, traces
from a2e_server.store.traces.chunks import read_spans
from a2e_server.store.traces.payloads import Group, NewLog, NewSpan, Packed, pack
from a2e_server.store.traces.rows import add_to_counts, locked

# A trace is compacted once nothing has arrived for this long. The wait grows with its size, so that a long
# trace that keeps growing is not compacted over and over.
QUIET_NS, QUIET_NS_A_SPAN, QUIET_NS_A_BYTE = 2 * 10**9, 5 * 10**6, 200

_TRACE_COLUMNS = traces.columns.keys()
_GROWING = _TRACE_COLUMNS[2:]
_SPAN_COLUMNS = ("trace", "project_id", "position", *NewSpan._fields[:8])
_LOG_COLUMNS = ("trace", "position", "place", *NewLog._fields[:3])

_LOCK_TRACES = locked(select(traces.c.id).where(traces.c.trace_id.in_(bindparam("ids", expanding=True))))
_KNOWN_TRACES = (
    select(traces, spans.c.parent_id, spans.c.start_ns.label("head_start_ns"), spans.c.end_ns.label("head_end_ns"))
    .outerjoin(spans, (spans.c.trace == traces.c.id) & (spans.c.span_id == traces.c.head_span_id))
    .where(traces.c.id.in_(bindparam("keys", expanding=True)))
)
_KNOWN_SPANS = select(spans.c.trace, spans.c.span_id, spans.c.position).where(
    spans.c.trace.in_(bindparam("traces", expanding=True)), spans.c.span_id.in_(bindparam("ids", expanding=True))
)
_KNOWN_LOGS = select(logs.c.trace, logs.c.log_id).where(
    logs.c.trace.in_(bindparam("traces", expanding=True)), logs.c.log_id.in_(bindparam("ids", expanding=True))
)
_GROW_TRACE = update(traces).where(traces.c.id == bindparam("key"))
# A shared lock, which only keeps the project from being deleted.
_FIND_PROJECT = select(projects.c.id).filter_by(name=bindparam("name")).with_for_update(read=True, key_share=True)


@dataclass(slots=True)
class _Trace:
    """A row of `traces` while spans and log records are added to it."""

    id: int
    trace_id: bytes
    project_id: int
    start_ns: int = 0
    end_ns: int = 0
    span_count: int = 0
    error_count: int = 0
    size: int = 0
    head_span_id: bytes = b""
    session_id: str | None = None
    received_ns: int = 0
    compact_at_ns: int | None = None
    log_count: int = 0
    facts_key: int | None = None
    head_rank: tuple[bool, int, int, bytes] | None = None
    is_new: bool = False
    has_first_span: bool = False
    bodies: dict[bytes, bytes | memoryview] = field(default_factory=dict)
    log_ids: set[bytes] = field(default_factory=set)
    added: int = 0
    has_grown: bool = False

    def add_spans(self, new: Sequence[NewSpan], session_id: str | None) -> None:
        """The result does not depend on the order in which spans arrive."""
        starts = [span.start_ns for span in new] + ([self.start_ns] if self.span_count else [])
        self.start_ns = min([start for start in starts if start >= FIRST_TIME_NS] or starts)
        self.end_ns = max(self.end_ns, *[span.end_ns for span in new])
        self.error_count += [span.status for span in new].count(Status.STATUS_CODE_ERROR)
        rank = min((span.parent_id is not None, span.start_ns, -span.end_ns, span.span_id) for span in new)
        self.head_rank = min(rank, self.head_rank or rank)
        self.head_span_id = self.head_rank[-1]
        if session_id:
            self.session_id = min(session_id, self.session_id or session_id)
        self.span_count += len(new)
        self.added += len(new)

    def grow(self, size: int) -> None:
        """A new `received_ns` also makes its facts stale."""
        self.facts_key = NOT_INDEXED if self.span_count else None
        self.has_grown = True
        self.size += size
        self.received_ns = max(time.time_ns(), self.received_ns + 1)
        self.compact_at_ns = (
            self.received_ns + QUIET_NS + QUIET_NS_A_SPAN * self.span_count + QUIET_NS_A_BYTE * self.size
        )


def save_groups(connection: Connection, groups: Sequence[Group], packs: Sequence[Packed]) -> list[list[bytes]]:
    """Add the new items. Returns, for each group, the span ids that conflict with a different stored span.

    If another server starts one of these traces or projects at the same moment, a unique index fails this transaction.
    """
    by_id = _find_traces(connection, groups)
    _find_repeats(connection, groups, by_id)
    _start_traces(connection, groups, by_id)
    span_rows: list[tuple[Any, ...]] = []
    log_rows: list[tuple[Any, ...]] = []
    chunk_rows, conflicts = [], []
    for group, packed in zip(groups, packs, strict=True):
        trace = by_id[group.trace_id]
        new_spans, differing = _new_and_conflicting(group.spans, trace.bodies)
        new_logs = [log for log in group.logs if log.log_id not in trace.log_ids]
        conflicts.append(differing)
        if not (new := new_spans or new_logs):
            continue
        packed = packed if len(new) == len(group.items) else pack(new)
        chunk_rows.append((trace.id, trace.size, packed.data))
        if new_spans:
            span_rows += [
                (trace.id, trace.project_id, trace.size + position, *span[:8])
                for position, span in zip(packed.positions, new_spans, strict=True)
            ]
            trace.add_spans(new_spans, group.session_id)
        else:
            log_rows += _log_rows(trace, new_logs, packed.positions)
            trace.log_ids.update(log.log_id for log in new_logs)
            trace.log_count += len(new_logs)
        trace.grow(packed.size)
    insert_tuples(connection, spans, _SPAN_COLUMNS, _escaped(span_rows))
    insert_tuples(connection, logs, _LOG_COLUMNS, log_rows)
    insert_tuples(connection, chunks, ("trace", "position", "data"), chunk_rows)
    _write_traces(connection, [trace for trace in by_id.values() if trace.has_grown])
    return conflicts


def _log_rows(trace: _Trace, new: Sequence[NewLog], positions: Sequence[int]) -> Iterator[tuple[Any, ...]]:
    for position, piece in groupby(zip(positions, new, strict=True), itemgetter(0)):
        for place, (_, log) in enumerate(piece):
            yield trace.id, trace.size + position, place, *log[:3]


def _find_traces(connection: Connection, groups: Sequence[Group]) -> dict[bytes, _Trace]:
    found = {}
    for ids in batched(sorted({group.trace_id for group in groups})):
        # Two statements: one that had to wait for a lock would join the new row to the spans from before the wait.
        keys = connection.scalars(_LOCK_TRACES, {"ids": ids}).all()
        for row in connection.execute(_KNOWN_TRACES, {"keys": keys}) if keys else ():
            trace = found[row.trace_id] = _Trace(*row[: len(_TRACE_COLUMNS)])
            if trace.span_count:
                trace.head_rank = (row.parent_id is not None, row.head_start_ns, -row.head_end_ns, row.head_span_id)
    return found


def _find_repeats(connection: Connection, groups: Sequence[Group], known: dict[bytes, _Trace]) -> None:
    """Fill `bodies` with the stored spans whose ids have come again, and `log_ids` with the repeated log records."""
    by_key = {trace.id: trace for trace in known.values()}
    old = [(known[group.trace_id].id, group) for group in groups if group.trace_id in known]
    repeats = _stored(connection, _KNOWN_SPANS, [(key, span.span_id) for key, group in old for span in group.spans])
    for (key, span_id), stored in read_spans(connection, repeats).items():
        by_key[key].bodies[span_id] = stored.span.SerializeToString()
    offered = [(key, log.log_id) for key, group in old for log in group.logs]
    for key, log_id in _stored(connection, _KNOWN_LOGS, offered):
        by_key[key].log_ids.add(log_id)


def _stored(connection: Connection, query: Executable, keys: Sequence[tuple[int, bytes]]) -> list[Any]:
    rows: list[Any] = []
    # The statement tries each trace with each id, so batches are small.
    for batch in batched(keys, 128):
        pairs = {"traces": list({trace for trace, _ in batch}), "ids": [item_id for _, item_id in batch]}
        rows += connection.execute(query, pairs)
    return rows


def _start_traces(connection: Connection, groups: Sequence[Group], by_id: dict[bytes, _Trace]) -> None:
    """Give each group a row. Log records wait in their own project, until the trace's first span names its."""
    project_id = cache(partial(_project_id, connection))
    keys = iter(new_keys(connection, traces.c.id, len({group.trace_id for group in groups} - by_id.keys())))
    for group in groups:
        if (trace := by_id.get(group.trace_id)) is None:
            trace = by_id[group.trace_id] = _Trace(next(keys), group.trace_id, project_id(group.project), is_new=True)
        if group.spans and not trace.span_count and not trace.has_first_span:
            trace.project_id, trace.has_first_span = project_id(group.project), True


def _project_id(connection: Connection, name: str) -> int:
    key: int | None = connection.scalar(_FIND_PROJECT, {"name": name})
    if key is not None:
        return key
    row = {"name": name, "created_at": now()}
    return int(connection.execute(insert(projects).returning(projects.c.id), row).scalar_one())


def _new_and_conflicting(
    offered: Iterable[NewSpan], bodies: dict[bytes, bytes | memoryview]
) -> tuple[list[NewSpan], list[bytes]]:
    """The spans that are new, and the ids of those that differ from an earlier span. Exact repeats are in neither."""
    new, differing = [], []
    for span in offered:
        earlier = bodies.setdefault(span.span_id, span.body)
        if earlier is span.body:
            new.append(span)
        elif _canonical(earlier) != _canonical(span.body):
            differing.append(span.span_id)
    return new, differing


def _canonical(body: bytes | memoryview) -> bytes:
    """Comparable bytes: exporters differ in the order of fields, and in whether they write empty ones."""
    span = Span.FromString(bytes(body))
    span.DiscardUnknownFields()
    span.status.SetInParent()
    return span.SerializeToString()


def _escaped(rows: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Names repeat and rarely need escaping, so check each distinct name once."""
    if all(escape(text) == text for text in {text for row in rows for text in row[-3:] if text}):
        return rows
    return [(*row[:-3], *(text and escape(text) for text in row[-3:])) for row in rows]


def _write_traces(connection: Connection, grown: Sequence[_Trace]) -> None:
    new_traces, new_spans = Counter[int](), Counter[int]()
    new_rows, changes = [], []
    columns_of = attrgetter(*_TRACE_COLUMNS)
    for trace in sorted(grown, key=attrgetter("trace_id")):
        new_spans[trace.project_id] += trace.added
        new_traces[trace.project_id] += trace.has_first_span
        if trace.is_new:
            trace.session_id = trace.session_id and escape(trace.session_id)
            new_rows.append(columns_of(trace))
        else:
            changes.append({"key": trace.id} | {name: getattr(trace, name) for name in _GROWING})
    insert_tuples(connection, traces, _TRACE_COLUMNS, new_rows)
    if changes:
        connection.execute(_GROW_TRACE, changes)
    for key, count in new_spans.items():
        add_to_counts(connection, key, new_traces[key], count, now())
