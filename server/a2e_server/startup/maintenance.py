"""The background thread: it compacts and indexes idle traces, warms caches, applies retention and frees disk space.

Requests come first.
"""

import logging
import threading
import time
from datetime import timedelta
from importlib import import_module

from a2e.other_cores import core_count
from a2e.records.base import now
from a2e_server.experiments.warming import Warmer
from a2e_server.store import Store
from a2e_server.store.experiments.under_way import store_abandoned
from a2e_server.store.sql.database import Unavailable
from a2e_server.web.activity import Activity

_TICK_S = 0.5
# Seconds of work in each tick while the server is not idle. The short slice is for when it is over half busy.
_SLICE_S, _SHORT_SLICE_S = 0.25, 0.02
_MOST_TICKS = 10
_EXPIRE_EVERY_S, _TRIM_EVERY_S = 600, 60
_AFTER_ERROR_S = 10

log = logging.getLogger(__name__)


class Maintenance:
    """A context manager. Each server on a database runs one; they do not need to know of each other."""

    def __init__(
        self, store: Store, activity: Activity, retention_days: float | None, *, only_when_idle: bool = False
    ) -> None:
        self._only_when_idle = only_when_idle
        self._store = store
        self._reader = store.traces.facts.cache.second_reader
        self._activity = activity
        self._warmer = Warmer(store.database)
        self._retention = timedelta(days=retention_days) if retention_days else None
        self._next_expiry = self._next_trim = self._next_short_step = 0.0
        self._has_free_pages = False
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="a2e-maintenance", daemon=True)

    def __enter__(self) -> None:
        self._reader.is_allowed = core_count() > 1
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(5)
        self._reader.is_allowed = False
        self._reader.close()

    def _run(self) -> None:
        pause, busy_s = _TICK_S, 0.0
        while not self._stopping.wait(pause):
            if self._only_when_idle and not self._activity.is_idle:
                pause = _TICK_S
                continue
            try:
                is_busy = self._activity.busy_s - busy_s >= pause / 2 and not self._activity.is_idle
                has_more = self._short_step() if is_busy else self._step(_SLICE_S if pause else _SHORT_SLICE_S)
                pause = 0 if has_more and self._activity.is_idle else _TICK_S
            except Unavailable:
                pause = _AFTER_ERROR_S
            except Exception:
                log.exception("Background maintenance failed, and will be retried")
                pause = _AFTER_ERROR_S
            busy_s = self._activity.busy_s

    def _short_step(self) -> bool:
        """Saving a batch cannot be cut short, so a step that overruns its slice uses up those of the next ticks."""
        start = time.monotonic()
        if start < self._next_short_step:
            return False
        has_more = self._step(_SHORT_SLICE_S)
        self._next_short_step = start + _TICK_S * min((time.monotonic() - start) / _SHORT_SLICE_S, _MOST_TICKS)
        return has_more

    def _step(self, slice_s: float) -> bool:
        """Do one batch of work. Returns whether there may be more."""
        if self._retention and time.monotonic() >= self._next_expiry:
            self._store.traces.expire(now() - self._retention)
            self._next_expiry = time.monotonic() + _EXPIRE_EVERY_S
        if time.monotonic() >= self._next_trim:
            self._store.traces.trim_logs()
            store_abandoned(self._store.database)
            self._next_trim = time.monotonic() + _TRIM_EVERY_S
        if self._activity.is_idle:
            self._warmer.step()
        slice_ends = time.monotonic() + slice_s

        def keep_going() -> bool:
            return (self._activity.is_idle or time.monotonic() < slice_ends) and not self._stopping.is_set()

        if self._store.traces.compact(keep_going=keep_going):
            self._has_free_pages = True
            return True
        if self._has_free_pages and self._activity.is_idle:
            # It has traces now, so a chart will be asked for. This takes half a second, and 30 MB.
            import_module("scipy.special")
            self._has_free_pages = not self._store.database.reclaim()
        return False
