"""The facts of given traces, never stale: from the table where it is current, else read from the trace on demand.

An entry is valid only for the spans and logs, the version of the reader and the prices from which it was computed.
"""

import math
import threading
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal
from weakref import WeakValueDictionary

from cachetools import TTLCache
from sqlalchemy import Connection, Row, select

from a2e.records.facts import Facts
from a2e_server.store.cache_versions import TRAJECTORY_READER
from a2e_server.store.sql.database import among
from a2e_server.store.sql.limits import batched
from a2e_server.store.sql.stopping import check_stop
from a2e_server.store.tables.facts import trace_facts, trace_texts
from a2e_server.store.traces.chunks import read_chunks
from a2e_server.store.traces.compaction import within_budget
from a2e_server.store.traces.facts.entries import LONG_TRACE_SPANS, MAX_TRAJECTORY_BYTES, Entry, read_entry
from a2e_server.store.traces.facts.second_reader import EntryKey, Job, SecondReader
from a2e_server.store.traces.payloads import Chunk, decompress
from a2e_server.store.traces.records import times_of

# A larger trace is indexed only once someone has asked for it, so that memory stays small under load.
EAGER_BYTES = 32 << 20
# An entry expires, because another server may have indexed its trace.
_UNSAVED_BYTES, _UNSAVED_S = 32 << 20, 300
# This many traces waiting to be read start the second reader. It gets none that is larger than `_SHARED_BYTES`.
BACKLOG_TRACES, _SHARED_BYTES = 80, 4 << 20
# The most that a request shares with it at a time.
_SHARED_TRACES = 200
_SAVED = select(*trace_facts.c["trace", "received_ns", "cache_key", "data", "is_cut", "input", "output"])


class FactsCache:
    """Reads never wait for the write lock: what they compute stays in memory until the indexer takes it."""

    def __init__(self, prices: Path | None) -> None:
        self.asked_for: set[int] = set()
        """The keys of traces over `EAGER_BYTES` that someone wants indexed."""
        self.second_reader = SecondReader(self._keep)
        self._prices = prices
        self._versions = zlib.crc32(f"{TRAJECTORY_READER} {version('genai-prices')}".encode())
        self._unsaved: TTLCache[EntryKey, Entry] = TTLCache(_UNSAVED_BYTES, _UNSAVED_S, getsizeof=_size)
        self._lock = threading.Lock()
        # One lock for each trace being read, so that concurrent requests read it once.
        self._computing: WeakValueDictionary[int, threading.Lock] = WeakValueDictionary()

    def cache_key(self) -> int:
        """Changes with the reader's version, the price list and the user's price file. It is never `NOT_INDEXED`."""
        with suppress(OSError):
            if self._prices:
                return zlib.crc32(self._prices.expanduser().read_bytes(), self._versions) + 1
        return self._versions + 1

    def of(self, connection: Connection, rows: Sequence[Row[Any]], until: float = math.inf) -> dict[int, Facts]:
        """The facts of these rows of `traces`, without scores. After the monotonic time `until`, no more are read."""
        entries = self.entries(connection, rows, until)
        return {row.id: facts_of(row, entries[row.id]) for row in rows if row.id in entries}

    def entries(self, connection: Connection, rows: Sequence[Row[Any]], until: float = math.inf) -> dict[int, Entry]:
        cache_key = self.cache_key()
        found = self.fresh(connection, rows, cache_key)
        waiting = [row for row in rows if row.id not in found]
        for stale in batched(waiting, 25):
            if time.monotonic() > until:
                break
            self.share(connection, [row for row in waiting[-_SHARED_TRACES:] if row.id not in found], cache_key)
            chunks = read_chunks(connection, [row.id for row in stale])
            for row in stale:
                check_stop()
                found[row.id] = self.compute(row, chunks[row.id], cache_key)
        return found

    def share(self, connection: Connection, rows: Sequence[Row[Any]], cache_key: int) -> None:
        """Have the second reader read `rows` from the last on, while the caller reads from the first on."""
        if len(rows) >= BACKLOG_TRACES:
            self.second_reader.start()
        if len(rows) < 2 or not self.second_reader.is_running:
            return
        with self._lock:
            unread = [row for row in rows if (row.id, row.received_ns, cache_key) not in self._unsaved]
        chosen = within_budget([row for row in reversed(unread) if row.size <= _SHARED_BYTES], 8 * _SHARED_BYTES)
        if chosen:
            stored = read_chunks(connection, [row.id for row in chosen])
            self.second_reader.assign(
                {
                    (row.id, row.received_ns, cache_key): Job(stored[row.id], row.size, row.span_count)
                    for row in reversed(chosen)
                }
            )

    def fresh(self, connection: Connection, rows: Sequence[Row[Any]], cache_key: int) -> dict[int, Entry]:
        """The valid entries for these rows of `traces`, saved or not."""
        wanted = {(row.id, row.received_ns, cache_key) for row in rows}
        with self._lock:
            found = {key[0]: entry for key in wanted if (entry := self._unsaved.get(key))}
        saved = connection.execute(_SAVED.where(among(connection, trace_facts.c.trace, [row.id for row in rows])))
        return found | {row[0]: Entry(*row[3:]) for row in saved.all() if row[:3] in wanted}

    def cached(
        self, connection: Connection, rows: Sequence[Row[Any]], part: Literal["trajectory", "steps"]
    ) -> dict[int, bytes]:
        """That part as JSON, for the traces whose entries keep it. A long trace is read now if it has no entry."""
        long = [row for row in rows if row.span_count >= LONG_TRACE_SPANS and row.size <= MAX_TRAJECTORY_BYTES]
        entries = self.fresh(connection, rows, self.cache_key()) | (self.entries(connection, long) if long else {})
        found = {key: getattr(entry, part) for key, entry in entries.items()}
        saved = among(connection, trace_texts.c.trace, [key for key, entry in entries.items() if entry.text is None])
        found.update(connection.execute(select(*trace_texts.c["trace", part]).where(saved)).all())
        return {key: decompress(packed) for key, packed in found.items() if packed}

    def compute(self, trace: Row[Any], chunks: Sequence[Chunk], cache_key: int) -> Entry:
        key = (trace.id, trace.received_ns, cache_key)
        with self._computing.setdefault(trace.id, threading.Lock()):
            with self._lock:
                if entry := self._unsaved.get(key):
                    return entry
            self._keep(key, entry := read_entry(chunks, trace.size))
        if trace.size > EAGER_BYTES:
            self.asked_for.add(trace.id)
        return entry

    def forget(self, rows: Sequence[Row[Any]], cache_key: int) -> None:
        """These are now in the table."""
        with self._lock:
            for row in rows:
                self._unsaved.pop((row.id, row.received_ns, cache_key), None)
                self.asked_for.discard(row.id)

    def _keep(self, key: EntryKey, entry: Entry) -> None:
        with self._lock:
            self._unsaved[key] = entry
        self.second_reader.withdraw(key)


def facts_of(trace: Row[Any], entry: Entry) -> Facts:
    return Facts.model_validate(
        entry.data
        | times_of(trace.start_ns, trace.end_ns)
        | {
            "trace_id": trace.trace_id.hex(),
            "span_count": trace.span_count,
            "session_id": trace.session_id,
            "error": trace.error_count > 0 or entry.data.get("error", False),
            "input": entry.input,
            "output": entry.output,
        }
    )


def _size(entry: Entry) -> int:
    parts = (entry.input, entry.output, entry.text, entry.trajectory, entry.steps)
    return min(_UNSAVED_BYTES, 4000 + sum(len(part) for part in parts if part))
