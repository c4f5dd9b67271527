"""A second process that reads traces while many wait to be indexed. One Python process cannot use two cores.

Nothing depends on it. A caller assigns it traces, starts on the same ones from the other end, and reads itself
whatever has not come back.
"""

import gc
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from a2e.errors import A2EError
from a2e.other_cores import OtherProcess, ProcessLost
from a2e_server.store.cache_versions import TRAJECTORY_READER
from a2e_server.store.traces.facts.entries import Entry, read_entry
from a2e_server.store.traces.payloads import Chunk

# It ends when it has had no work for this long, and after a failure is not started again for as long.
IDLE_S = 60
# About how many spans it gets at a time.
_BATCH_SPANS = 150

log = logging.getLogger(__name__)

# A trace's key, its `received_ns`, and the cache key.
EntryKey = tuple[int, int, int]


class Job(NamedTuple):
    chunks: Sequence[Chunk]
    size: int
    span_count: int


class SecondReader:
    """Any thread may call any method, and none waits for the process. Each entry that it reads goes to `keep`."""

    def __init__(self, keep: Callable[[EntryKey, Entry], None]) -> None:
        self.is_allowed = False
        """Only a server sets it."""
        self._keep = keep
        self._process: OtherProcess | None = None
        self._jobs: dict[EntryKey, Job] = {}
        self._retry_at = 0.0
        self._changed = threading.Condition()

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def start(self) -> None:
        """Unless it is running. It takes about a second to be ready."""
        with self._changed:
            if self._process or not self.is_allowed or time.monotonic() < self._retry_at:
                return
            try:
                self._process = OtherProcess("reading traces")
            except ProcessLost as error:
                self._fail(error)
            else:
                threading.Thread(target=self._feed, args=[self._process], name="a2e-reader", daemon=True).start()

    def assign(self, jobs: dict[EntryKey, Job]) -> None:
        """Read these, from the last to the first, in place of whatever is still waiting."""
        with self._changed:
            self._jobs = jobs
            self._changed.notify()

    def withdraw(self, key: EntryKey) -> None:
        with self._changed:
            self._jobs.pop(key, None)

    def close(self) -> None:
        with self._changed:
            process, self._process, self._jobs = self._process, None, {}
            self._changed.notify_all()
        if process:
            process.close()

    def _feed(self, process: OtherProcess) -> None:
        try:
            process.call(_prepare, TRAJECTORY_READER)
            while batch := self._next_batch(process):
                for key, entry in process.call(_read, batch):
                    self._keep(key, entry)
        except ProcessLost as error:
            if self._process is process:
                self._fail(error)
        finally:
            if self._process is process:
                self.close()

    def _next_batch(self, process: OtherProcess) -> list[tuple[EntryKey, Job]]:
        """At most a third of what waits: the caller reads from the other end, and should not have to repeat these."""
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._process is not process, IDLE_S)
            batch, spans, most = list[tuple[EntryKey, Job]](), 0, len(self._jobs) / 3
            while self._process is process and len(batch) < most and spans < _BATCH_SPANS:
                batch.append(self._jobs.popitem())
                spans += batch[-1][1].span_count
            return batch

    def _fail(self, error: Exception) -> None:
        log.warning("%s Indexing is slower for a minute.", error)
        self._retry_at = time.monotonic() + IDLE_S


def _prepare(version: int) -> None:
    if version != TRAJECTORY_READER:
        sys.exit("A2E was upgraded while its server ran. Start the server again.")
    os.nice(10)
    import a2e_monitor.trajectory.facts  # noqa: F401
    from a2e_monitor.prices.listed import find_listed

    find_listed("gpt-4o", None)  # Loads the price list.
    gc.freeze()
    if sys.platform == "linux":  # With only a low priority, it would still delay the server's threads as they wake.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _read(batch: Sequence[tuple[EntryKey, Job]]) -> list[tuple[EntryKey, Entry]]:
    done = []
    for key, job in batch:
        with suppress(A2EError):  # The server meets the same error, and reports it.
            done.append((key, read_entry(job.chunks, job.size)))
    return done
