"""The trace store. Its docstrings are the contract that both databases keep."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, and_, func, select

from a2e.errors import NotFound, UsageError
from a2e.query.parser import parse_query
from a2e.records.base import digest
from a2e.records.experiments import PROJECT_PREFIX
from a2e.records.traces import LogRecord, Page, Project, Rejection, Session, Span, SpanNode, Trace
from a2e_server.store.feedback import delete_loose_feedback
from a2e_server.store.sql.database import Database, insert_into
from a2e_server.store.sql.limits import batched, raw_id, stored_trace_id
from a2e_server.store.sql.paging import bad_cursor
from a2e_server.store.tables.feedback import feedback
from a2e_server.store.tables.traces import (
    LOCK,
    NO_SPANS,
    logs,
    projects,
    rejections,
    spans,
    traces,
)
from a2e_server.store.traces import listing, payloads, records, sessions
from a2e_server.store.traces.chunks import read_chunks, read_log_pieces, read_spans
from a2e_server.store.traces.compaction import compact
from a2e_server.store.traces.deleting import delete_project, delete_traces
from a2e_server.store.traces.facts.entries import trajectory_of
from a2e_server.store.traces.facts.search import Search
from a2e_server.store.traces.facts.table import FactTable
from a2e_server.store.traces.filters import LogFilter, Paging, SessionFilter, SpanFilter, TraceFilter
from a2e_server.store.traces.payloads import Chunk, Group
from a2e_server.store.traces.rows import PROJECT_ROWS, find_project, find_trace, first_traces_within, project_key
from a2e_server.store.traces.saving import save_groups
from a2e_server.store.traces.steps import steps_view

_EXPORT_BATCH = 50
# About what a span's row and its index entries take.
_ROW_BYTES = 200
_READ_BYTES = 8 << 20
# What one project keeps of log records that have no stored span, uncompressed.
LOOSE_LOG_BYTES = 256 << 20


class Traces:
    """`project` is a name or an id. What is not stored raises `NotFound`; a database that is away, `Unavailable`."""

    def __init__(self, database: Database, prices: Path | None = None) -> None:
        self._database = database
        self.facts = FactTable(database, prices)

    def save(self, groups: Sequence[Group]) -> list[list[bytes]]:
        """When it returns, every span and log record is on disk; when it raises, none was added.

        A repeated item changes nothing. Nor does another span with a stored one's ids, but the result names it: for
        each group, the ids of such spans.
        """
        packs = [payloads.pack(group.items) for group in groups]
        self._database.check_room(sum(len(each.data) + _ROW_BYTES * len(each.positions) for each in packs))
        return self._database.write_retrying(lambda connection: save_groups(connection, groups, packs))

    def count_rejections(self, new: Sequence[Rejection]) -> None:
        with self._database.write("rejections") as connection:
            statement = insert_into(connection.dialect.name, rejections)
            changes = {name: statement.excluded[name] for name in ("last_at", "last_message", "last_project")}
            count = {"count": rejections.c.count + statement.excluded["count"]}
            statement = statement.on_conflict_do_update(index_elements=["reason", "unit"], set_=changes | count)
            for rejection in new:
                connection.execute(statement, rejection.model_dump())

    def rejections(self) -> list[Rejection]:
        """The latest first."""
        with self._database.read() as connection:
            rows = connection.execute(select(rejections).order_by(rejections.c.last_at.desc()))
            return [Rejection(**row._asdict()) for row in rows]

    def projects(self, paging: Paging, *, experiments: bool = True, name_contains: str = "") -> Page[Project]:
        """The newest first."""
        query = PROJECT_ROWS.order_by(projects.c.id.desc()).limit(paging.limit + 1)
        if paging.cursor:
            if (last := project_key(paging.cursor)) is None:
                raise bad_cursor()
            query = query.where(projects.c.id < last)
        if not experiments:
            query = query.where(~_is_experiment())
        if name_contains:
            query = query.where(projects.c.name.icontains(name_contains, autoescape=True))
        with self._database.read() as connection:
            found = [records.project_view(row) for row in connection.execute(query)]
        return Page(data=found[: paging.limit], next_cursor=found[-2].id if len(found) > paging.limit else None)

    def project(self, project: str) -> Project:
        with self._database.read() as connection:
            key = find_project(connection, project).id
            return records.project_view(connection.execute(PROJECT_ROWS.where(projects.c.id == key)).one())

    def list_traces(self, project: str, wanted: TraceFilter) -> Page[Trace]:
        """Their facts are those of this moment. A query, or a sort by cost or tokens, covers only indexed traces."""
        return self.list_traces_of([project], wanted)

    def list_traces_of(self, names: Sequence[str], wanted: TraceFilter) -> Page[Trace]:
        """The same across several projects, which share the time that it may wait for the index."""
        pages, not_indexed, deadline = [], 0, time.monotonic() + wanted.wait
        for name in names:
            with self._reading(name, wanted, wanted.sort in ("cost", "tokens")) as (connection, key, search, left):
                pages.append(listing.list_traces(connection, key, wanted, self.facts, search))
            not_indexed += left
            wanted = wanted.model_copy(update={"wait": max(0, deadline - time.monotonic())})
        return listing.merged_page(pages, wanted).model_copy(update={"not_indexed": not_indexed})

    def list_spans(self, project: str, wanted: SpanFilter) -> Page[Span]:
        with self._database.read() as connection:
            return listing.list_spans(connection, find_project(connection, project).id, wanted)

    def list_sessions(self, project: str, wanted: SessionFilter) -> Page[Session]:
        with self._reading(project, wanted) as (connection, key, search, left):
            found = sessions.list_sessions(connection, key, wanted, self.facts.cache, search)
        return found.model_copy(update={"not_indexed": left})

    def session(
        self, session_id: str, project: str | None = None, limit: int | None = None, cursor: str | None = None
    ) -> Session:
        """Without `project`, the session of that id in the newest project that has one."""
        with self._database.read() as connection:
            keys = [find_project(connection, project).id] if project else select(projects.c.id)
            holders = (traces.c.project_id.in_(keys), traces.c.session_id == session_id)
            if (key := connection.scalar(select(func.max(traces.c.project_id)).where(*holders))) is None:
                raise NotFound(f"There is no session {session_id!r}.")
            return sessions.read_sessions(connection, key, [session_id], self.facts.cache, limit, cursor)[0]

    def trace(self, trace_id: str) -> Trace:
        with self._database.read() as connection:
            row = find_trace(connection, trace_id)
            [facts] = self.facts.of(connection, [row])
            return records.trace_view(row, facts, facts.scores)

    def tree(self, trace_id: str) -> list[SpanNode]:
        """Every span, depth first. No payload is read."""
        with self._database.read() as connection:
            key = find_trace(connection, trace_id).id
            return records.tree_view(connection.execute(select(spans).where(spans.c.trace == key)).all())

    def span(self, trace_id: str, span_id: str) -> Span:
        with self._database.read() as connection:
            key = (find_trace(connection, trace_id).id, raw_id(span_id, "span"))
            row = connection.execute(select(spans).where(spans.c.trace == key[0], spans.c.span_id == key[1])).first()
            if row is None:
                raise NotFound(f"Trace {trace_id} has no span {span_id}.")
            stored = read_spans(connection, [(*key, row.position)])[key]
            own_logs = select(logs.c.position).where(logs.c.trace == key[0], logs.c.span_id == key[1])
            pieces = read_log_pieces(connection, key[0], set(connection.scalars(own_logs)))
        found = records.span_view(row, stored)
        found.content = records.content_view(stored, pieces.values())
        return found

    def logs(self, trace_id: str, wanted: LogFilter) -> Page[LogRecord]:
        """The oldest first."""
        with self._database.read() as connection:
            return listing.list_logs(connection, find_trace(connection, trace_id).id, wanted)

    def trajectory(self, trace_id: str) -> bytes:
        """The JSON of its `Trajectory`, from the spans and logs that are stored now."""
        with self._database.read() as connection:
            row = find_trace(connection, trace_id)
            if cached := self.facts.cache.cached(connection, [row], "trajectory").get(row.id):
                return cached
            stored = read_chunks(connection, [row.id])[row.id]
        return trajectory_of(row, stored).model_dump_json().encode()

    def trajectories(self, trace_ids: Sequence[str]) -> list[bytes | None]:
        """As `trajectory`, for the first of these: see `export_traces`."""
        with self._database.read() as connection:
            rows = first_traces_within(connection, trace_ids, _READ_BYTES)
            cached = self.facts.cache.cached(connection, list(filter(None, rows)), "trajectory")
            stored = read_chunks(connection, [row.id for row in rows if row and row.id not in cached])
        return [
            (cached.get(row.id) or trajectory_of(row, stored[row.id]).model_dump_json().encode()) if row else None
            for row in rows
        ]

    def steps(self, trace_id: str, of_trial: tuple[str | None, str] | None = None) -> bytes:
        """The JSON of its `Steps`. `of_trial` is a trial's answer and question, which that trial's scores count."""
        with self._database.read() as connection:
            row = find_trace(connection, trace_id)
            if cached := self.facts.cache.cached(connection, [row], "steps").get(row.id):
                facts = self.facts.cache.of(connection, [row])[row.id]
                if of_trial is None or (facts.input and facts.output == of_trial[0]):
                    return cached
            stored = read_chunks(connection, [row.id])[row.id]
        trajectory = trajectory_of(row, stored)
        return steps_view(trajectory, *of_trial or (trajectory.output, None)).model_dump_json().encode()

    def locate_spans(self, span_ids: Iterable[str]) -> dict[str, str]:
        """The trace id of each of these spans that is stored, by span id in lower case. SQLite scans all spans."""
        given = list({bytes.fromhex(text) for text in span_ids if re.fullmatch("[0-9a-fA-F]{16}", text)})
        if not given:
            return {}
        query = select(spans.c.span_id, traces.c.trace_id).outerjoin_from(spans, traces, traces.c.id == spans.c.trace)
        with self._database.read() as connection:
            found = (connection.execute(query.where(spans.c.span_id.in_(ids))) for ids in batched(given, 10_000))
            return {span_id.hex(): trace_id.hex() for rows in found for span_id, trace_id in rows}

    def version_of(self, trace_ids: Iterable[str]) -> str:
        """A text that changes when one of these traces comes, grows or goes, or would be read or priced otherwise."""
        query = select(traces.c.id, traces.c.received_ns)
        with self._database.read() as connection:
            batches = batched(list(filter(None, map(stored_trace_id, trace_ids))))
            rows = [
                tuple(row) for ids in batches for row in connection.execute(query.where(traces.c.trace_id.in_(ids)))
            ]
        return digest([self.facts.cache.cache_key(), sorted(rows)])

    def export_trace(self, trace_id: str) -> list[Chunk]:
        """Its payload, for `payloads.blocks` or `payloads.pieces`."""
        with self._database.read() as connection:
            key = find_trace(connection, trace_id).id
            return read_chunks(connection, [key])[key]

    def export_traces(self, trace_ids: Sequence[str]) -> list[tuple[int, list[Chunk]]]:
        """The size and payload of the first of these, until they add up to 8 MiB. One that is not stored is empty."""
        with self._database.read() as connection:
            rows = first_traces_within(connection, trace_ids, _READ_BYTES)
            stored = read_chunks(connection, [row.id for row in rows if row])
        return [(row.size, stored[row.id]) if row else (0, []) for row in rows]

    def export_project(self, project: str) -> Iterator[list[Chunk]]:
        """The payload of each trace, and of logs without spans, by arrival. No transaction stays open meanwhile."""
        with self._database.read() as connection:
            key = find_project(connection, project).id
            # Ids, as a start time can change while the export runs.
            ids = sorted(connection.scalars(select(traces.c.id).where(traces.c.project_id == key)))
        return self._payloads(key, ids)

    def delete_trace(self, trace_id: str) -> None:
        if not delete_traces(self._database, traces.c.trace_id == raw_id(trace_id, "trace")):
            raise NotFound(f"There is no trace {trace_id}.")

    def delete_project(self, project: str) -> None:
        """Delete it and its traces, a batch at a time. If that is cut short, a second call finishes it."""
        with self._database.read() as connection:
            key = find_project(connection, project).id
        delete_project(self._database, key)

    def expire(self, before: datetime) -> int:
        """Delete the traces that last grew before that time, except those of experiments. Returns their number."""
        with self._database.write(LOCK) as connection:
            delete_loose_feedback(connection, feedback.c.given_at < before)
        plain = select(projects.c.id).where(~_is_experiment())
        is_old = traces.c.received_ns < int(before.timestamp() * 1e9)
        return delete_traces(self._database, is_old & traces.c.project_id.in_(plain))

    def trim_logs(self, kept_bytes: int = LOOSE_LOG_BYTES) -> None:
        """Delete each project's oldest log records that have no stored span, until the rest fit in `kept_bytes`."""
        newest_first = (traces.c.received_ns.desc(), traces.c.id.desc())
        running = func.sum(traces.c.size).over(partition_by=traces.c.project_id, order_by=newest_first)
        loose = select(traces.c.id, running.label("size")).where(NO_SPANS).subquery()
        too_old = select(loose.c.id).where(loose.c.size > kept_bytes)
        # Look first, so that the usual case takes no write lock.
        with self._database.read() as connection:
            if connection.execute(too_old.limit(1)).first() is None:
                return
        delete_traces(self._database, and_(traces.c.id.in_(too_old), NO_SPANS))

    def compact(self, *, now_ns: int | None = None, keep_going: Callable[[], bool] = lambda: True) -> int:
        """Compact a batch of idle traces, and index a batch. Returns the larger number, 0 if nothing is due."""
        self._database.check_room()
        count = compact(self._database, now_ns or time.time_ns(), keep_going)
        # A bad price file is reported to whoever asks for facts, and must not hold up compaction.
        with suppress(UsageError):
            if not count or keep_going():
                count = max(count, self.facts.indexer.index(keep_going))
        return count

    @contextmanager
    def _reading(
        self, project: str, wanted: TraceFilter | SessionFilter, needs_index: bool = False
    ) -> Iterator[tuple[Connection, int, Search | None, int]]:
        """A transaction, the project's key, the search if there is one, and how many traces that leaves out."""
        if wanted.q.strip() or needs_index:
            with self.facts.searching(project, parse_query(wanted.q), wanted.wait) as (connection, search, left):
                yield connection, search.project, search, left
        else:
            with self._database.read() as connection:
                yield connection, find_project(connection, project).id, None, 0

    def _payloads(self, project: int, ids: Sequence[int]) -> Iterator[list[Chunk]]:
        for batch in batched(ids, _EXPORT_BATCH):
            with self._database.read() as connection:
                # A deleted trace's id may by now be another project's.
                query = select(traces.c.id, traces.c.project_id).where(traces.c.id.in_(batch))
                stored = read_chunks(connection, [key for key, owner in connection.execute(query) if owner == project])
            yield from stored.values()


def _is_experiment() -> ColumnElement[bool]:
    return func.substr(projects.c.name, 1, len(PROJECT_PREFIX)) == PROJECT_PREFIX
