"""Keeping the table of facts in step: in the background, and for a moment before a search."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from a2e_server.store.sql.database import Database, Unavailable
from a2e_server.store.sql.stopping import check_stop
from a2e_server.store.tables.monitors import monitors
from a2e_server.store.tables.traces import LOCK, NOT_INDEXED, projects, traces
from a2e_server.store.traces.chunks import read_chunks
from a2e_server.store.traces.compaction import BATCH_TRACES, within_budget
from a2e_server.store.traces.facts.cache import EAGER_BYTES, FactsCache
from a2e_server.store.traces.facts.entries import LONG_TRACE_SPANS
from a2e_server.store.traces.facts.writing import save_facts
from a2e_server.store.traces.rows import HAS_ROOT

_SCORER_NS = 30 * 10**9
# In the order of the index, so the newest trace is found first and at once.
_NEWEST = select(traces).order_by(traces.c.facts_key.desc(), traces.c.id.desc()).limit(BATCH_TRACES)


def not_indexed(cache_key: int) -> tuple[ColumnElement[bool], ColumnElement[bool]]:
    """Two ranges of an index, to be asked one at a time: `!=` would read the entry of every trace."""
    return traces.c.facts_key < cache_key, traces.c.facts_key > cache_key


def in_project(project: int) -> ColumnElement[bool]:
    """`+ 0` keeps the database from choosing the index of the whole project over a narrower one."""
    return traces.c.project_id + 0 == project


def count_not_indexed(connection: Connection, project: int, cache_key: int) -> int:
    counts = (select(func.count()).where(each, in_project(project)) for each in not_indexed(cache_key))
    return sum(connection.scalars(count).one() for count in counts)


def _is_left_to_scorer() -> ColumnElement[bool]:
    """The scorer has to read a monitored project's new traces anyway, and indexes them as it does."""
    monitored = select(projects.c.id).join(monitors, monitors.c.project == projects.c.name).where(~monitors.c.is_paused)
    return (traces.c.received_ns > time.time_ns() - _SCORER_NS) & (traces.c.project_id + 0).in_(monitored)


class Indexer:
    def __init__(self, database: Database, cache: FactsCache) -> None:
        self._database = database
        self._cache = cache
        # Requests index one at a time, so that the several of one page do not read the same traces.
        self._catching_up = threading.Lock()
        self._redone: dict[int, int] = {}
        self._tried_early: deque[int] = deque(maxlen=200)

    def index(self, keep_going: Callable[[], bool]) -> int:
        """Index one batch of the traces that have stopped growing, new ones first. Returns their number."""
        cache_key = self._cache.cache_key()
        is_wanted = (traces.c.size <= EAGER_BYTES) | traces.c.id.in_(list(self._cache.asked_for))
        due = (traces.c.compact_at_ns.is_(None), is_wanted, ~_is_left_to_scorer())
        if self._catching_up.locked():
            return 0
        if count := self._index_ended(due[1:], cache_key, keep_going):
            return count
        if count := self._index_batch([traces.c.facts_key == NOT_INDEXED], due, cache_key, keep_going):
            return count
        # Two servers with different prices would redo each other's work for ever, so each redoes the store once.
        with self._database.read() as connection:
            if self._redone.get(cache_key, 0) >= (connection.scalar(select(func.max(traces.c.id))) or 0):
                return 0
        count = self._index_batch(not_indexed(cache_key), due, cache_key, keep_going)
        self._redone[cache_key] = self._redone.get(cache_key, 0) + count
        return count

    def catch_up(self, project: int, seconds: float) -> None:
        """Index the project's traces, newest first, for about this long. It gives up if the database is full."""
        cache_key, ends = self._cache.cache_key(), time.monotonic() + seconds
        with self._database.read() as connection:
            if not count_not_indexed(connection, project, cache_key):
                return
            for each in not_indexed(cache_key):
                large = select(traces.c.id).where(each, in_project(project), traces.c.size > EAGER_BYTES)
                self._cache.asked_for.update(connection.scalars(large.limit(100)))

        def keep_going() -> bool:
            check_stop()
            return time.monotonic() < ends

        chosen, count = (in_project(project), traces.c.size <= EAGER_BYTES), 1
        while count and keep_going():
            if self._catching_up.acquire(timeout=0.1):
                try:
                    count = 0
                    with suppress(Unavailable):
                        self._database.check_room()
                        count = self._index_batch(not_indexed(cache_key), chosen, cache_key, keep_going)
                finally:
                    self._catching_up.release()

    def _index_ended(
        self, chosen: Sequence[ColumnElement[bool]], cache_key: int, keep_going: Callable[[], bool]
    ) -> int:
        """Index a long trace as soon as its root span arrives, so that its page need not wait for it to be read.

        Each gets one such try: one that goes on growing would otherwise be read again and again.
        """
        has_ended = (traces.c.span_count >= LONG_TRACE_SPANS, HAS_ROOT)
        recent = select(traces.c.id).where(traces.c.compact_at_ns > time.time_ns(), *has_ended, *chosen)
        with self._database.read() as connection:
            key = connection.scalar(recent.where(traces.c.id.not_in(self._tried_early)).limit(1))
        if key is None:
            return 0
        self._tried_early.append(key)
        return self._index_batch([traces.c.id == key], [traces.c.facts_key != cache_key], cache_key, keep_going)

    def _index_batch(
        self,
        ranges: Sequence[ColumnElement[bool]],
        chosen: Sequence[ColumnElement[bool]],
        cache_key: int,
        keep_going: Callable[[], bool],
    ) -> int:
        """The traces are read outside the lock, and their rows swapped in by one transaction."""
        with self._database.read() as connection:
            found = (connection.execute(_NEWEST.where(each, *chosen)).all() for each in ranges)
            newest: Sequence[Row[Any]] = next(filter(None, found), [])
            if not newest:
                return 0
            fresh = self._cache.fresh(connection, newest, cache_key)
            waiting = [row for row in newest if row.id not in fresh]
            ready: Sequence[Row[Any]] = [row for row in newest if row.id in fresh]
            # Ingest waits while a batch is saved, so it is kept small unless a search is waiting too.
            ready = ready if self._catching_up.locked() else within_budget(ready)
            entries = {(row.id, row.received_ns): fresh[row.id] for row in ready}
            # The second reader works from the other end, also while this batch is saved.
            self._cache.share(connection, waiting, cache_key)
            own = within_budget(waiting)
            stored = read_chunks(connection, [row.id for row in own])
            for row in own:
                entries[row.id, row.received_ns] = self._cache.compute(row, stored[row.id], cache_key)
                if not keep_going():
                    break
        with self._database.write(LOCK) as connection:
            save_facts(connection, entries, cache_key)
        self._cache.forget([row for row in newest if (row.id, row.received_ns) in entries], cache_key)
        return len(entries)
