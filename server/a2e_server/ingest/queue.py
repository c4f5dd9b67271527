"""The queue between the receivers and the store. One thread commits all waiting requests in one transaction."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from a2e.records.base import now
from a2e.records.traces import Rejection
from a2e_server.ingest import limits
from a2e_server.ingest.decode import Decoded
from a2e_server.ingest.limits import Refused
from a2e_server.ingest.pipeline import Export, ingest
from a2e_server.ingest.redacting import RuleCache, Unredacted
from a2e_server.store.sql.database import Unavailable
from a2e_server.store.traces.traces import Traces
from a2e_server.web.activity import Activity

_BATCH_BYTES = 8 * limits.MIB
# Memory charged for each request besides its body, which also limits the number of small requests.
_REQUEST_BYTES = 32 << 10
# Less than the OTLP exporters' default timeout of ten seconds.
_QUEUE_S = 8
_LOG_EVERY_S = 60

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Request:
    export: Export
    done: "asyncio.Future[Decoded | Unredacted | Exception]"


class Reservation:
    """The memory reserved for one request, out of `limits.HELD_BYTES` for all."""

    def __init__(self, queue: "IngestQueue") -> None:
        self._queue = queue
        self.size = 0

    def check(self, size: int) -> None:
        """Raises `Unavailable` unless `size` more bytes fit in the queue."""
        if self._queue.held + size > limits.HELD_BYTES:
            raise Unavailable("The server's queue is full. Try again.")

    def take(self, size: int) -> None:
        self.check(size)
        self._queue.held += size
        self.size += size


class IngestQueue:
    """Call its methods only from the event loop's thread."""

    def __init__(self, traces: Traces, activity: Activity, rules: RuleCache) -> None:
        self.rules = rules
        self.held = 0
        self.accepted: Counter[str] = Counter()
        self.rejected: Counter[tuple[str, str]] = Counter()
        self._activity = activity
        self._traces = traces
        self._waiting: list[_Request] = []
        self._writing: asyncio.Task[None] | None = None
        # Decoding and writing share a thread: two threads would contend for the GIL at every row.
        self._writer = ThreadPoolExecutor(1, "a2e-writer")
        self._redacting: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._logged: dict[str, float] = {}

    @contextmanager
    def reserve(self) -> Iterator[Reservation]:
        memory = Reservation(self)
        try:
            memory.take(_REQUEST_BYTES)
            with self._activity.working():
                yield memory
        finally:
            self.held -= memory.size

    async def save(self, export: Export) -> Any:
        """Returns the signal's export response once the items are on disk. Raises `Refused` or `Unavailable`."""
        decoded = await self._write(export)
        while isinstance(decoded, Unredacted):
            decoded = await self._write(export._replace(redacted=await self._redact(decoded)))
        response = export.signal.response()
        if rejections := decoded.rejections.values():
            setattr(response.partial_success, export.signal.rejected, sum(each.count for each in rejections))
            response.partial_success.error_message = " ".join(each.last_message for each in rejections)
        return response

    async def count_refusal(self, error: Refused) -> None:
        rejection = Rejection(reason=error.reason, unit="requests", last_at=now(), last_message=str(error))
        await asyncio.get_running_loop().run_in_executor(self._writer, self._count, [rejection])

    async def close(self) -> None:
        if self._writing:
            await self._writing
        self._writer.shutdown()

    async def _write(self, export: Export) -> Decoded | Unredacted:
        request = _Request(export, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._drain())
        give_up = asyncio.get_running_loop().call_later(_QUEUE_S, self._time_out, request)
        try:
            decoded = await request.done
        finally:
            give_up.cancel()
        if isinstance(decoded, Exception):
            raise decoded
        return decoded

    async def _redact(self, request: Unredacted) -> Decoded:
        """One request of a project at a time, so that slow rules take one thread and delay only their own project."""
        lock = self._redacting[request.project]
        try:
            await asyncio.wait_for(lock.acquire(), _QUEUE_S)
        except TimeoutError:
            raise Unavailable("Redaction is not keeping up with this project. Try again.") from None
        redacting = asyncio.ensure_future(asyncio.to_thread(request.redact))
        # The thread runs on if the sender disconnects, and keeps the lock until it ends.
        redacting.add_done_callback(lambda _: lock.release())
        return await asyncio.shield(redacting)

    async def _drain(self) -> None:
        while batch := self._next_batch():
            results: Sequence[Decoded | Unredacted | Exception]
            try:
                results = await asyncio.get_running_loop().run_in_executor(self._writer, self._commit, batch)
            except Unavailable as error:
                self._warn("unavailable", str(error))
                # Fail the waiting requests too. They would hit the same error, after their senders had timed out.
                batch, self._waiting = batch + self._waiting, []
                results = [Unavailable(str(error)) for _ in batch]
            for request, result in zip(batch, results, strict=True):
                if not request.done.cancelled():
                    request.done.set_result(result)

    def _time_out(self, request: _Request) -> None:
        """A hung database raises no error, so ask the sender of a request that is still waiting to retry."""
        if request in self._waiting and not request.done.done():
            self._waiting.remove(request)
            request.done.set_result(Unavailable("The database is not keeping up. Try again."))

    def _next_batch(self) -> list[_Request]:
        """Skips a request whose sender has disconnected, because its memory is no longer reserved."""
        batch: list[_Request] = []
        size = 0
        while self._waiting and (not batch or size + len(self._waiting[0].export.body) <= _BATCH_BYTES):
            if not (request := self._waiting.pop(0)).done.cancelled():
                batch.append(request)
                size += len(request.export.body)
        return batch

    def _commit(self, requests: Sequence[_Request]) -> Sequence[Decoded | Unredacted | Exception]:
        """Runs on the writer thread. An unexpected error fails only the request that causes it."""
        try:
            results = ingest([request.export for request in requests], self._traces, self.rules)
        except Unavailable:
            raise
        except Exception as error:  # noqa: BLE001
            return [error] if len(requests) == 1 else [result for each in requests for result in self._commit([each])]
        stored = [result for result in results if isinstance(result, Decoded)]
        for each in stored:
            self.accepted[each.signal.unit] += each.accepted
        self._count([rejection for each in stored for rejection in each.rejections.values()])
        return results

    def _count(self, rejections: Sequence[Rejection]) -> None:
        """Exporters treat a partial success as a success, so the server counts and logs rejections itself."""
        if rejections:
            with suppress(Unavailable):
                self._traces.count_rejections(rejections)
        for rejection in rejections:
            self.rejected[rejection.reason, rejection.unit] += rejection.count
            self._warn(rejection.reason, f"{rejection.last_message} Counts are at /v1/rejections.")

    def _warn(self, reason: str, message: str) -> None:
        if time.monotonic() >= self._logged.get(reason, 0):
            self._logged[reason] = time.monotonic() + _LOG_EVERY_S
            log.warning("%s", message)
