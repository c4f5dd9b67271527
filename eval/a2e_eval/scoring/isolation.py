"""Running a code metric without blocking the event loop, which also serves other trials' model calls.

Built-in metrics are quick, and run inline. A user's metric runs under a time limit in a worker process, which is kept
for later calls: a thread would share the interpreter's lock with the loop, and could not be killed. Only a metric that
was passed as an object, so that another process cannot load it, runs in a thread.
"""

import asyncio
import atexit
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from inspect import iscoroutine

from a2e.errors import InfraError
from a2e.settings import load_settings
from a2e_eval.metric import Case, CodeMetric, Result, Verifier
from a2e_eval.scoring.metric_worker import HEADER_BYTES, Call, Verify, Worker, encode

MAX_PROCESSES = 32
"""For each metric. Further calls wait, and their time limit starts when they do."""

_LONG_REPLY = 200_000
"""Characters. Graders take up to a second for each million, so they read a longer reply in a worker process."""
_START_TIMEOUT_S = 120
_WAIT_FOR_IDLE_S = 0.1
# Ctrl-C reaches the whole process group, and must not print a traceback from a worker that is still importing.
# Workers have a low priority, so that a busy one does not slow the agents down.
_BOOT = (
    "import os, signal; signal.signal(signal.SIGINT, signal.SIG_IGN); os.nice(5);"
    "from a2e_eval.scoring.metric_worker import main; main()"
)


class MetricTimeout(InfraError):
    """A user's metric passed its time limit."""


async def run_metric(metric: CodeMetric, case: Case, judge: Verifier | None) -> Result:
    """The metric's checked result. Raises `NotApplicable`, `MetricTimeout`, or an error that says why it failed."""
    if metric.is_built_in and not metric.blocks:
        if "output" not in metric.needs or len(case.output or "") <= _LONG_REPLY:
            returned = metric(replace(case, judge=judge) if judge else case)
            return metric.checked(await returned if iscoroutine(returned) else returned)
        metric = replace(metric, reference=f"{metric.function.__module__}:{metric.name}")
    async with _POOLS[metric.reference].worker(metric.reference) if metric.reference else _thread(metric) as connection:
        # A built-in metric that blocks has a time limit of its own.
        timeout_s = float("inf") if metric.is_built_in else load_settings().metric_timeout
        outcome = await _call(connection, Call(replace(case, judge=None), judge is not None, timeout_s), judge)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


async def _call(connection: socket.socket, call: Call, judge: Verifier | None) -> Result | Exception:
    """Time spent waiting for the judge does not count against the metric's limit."""
    message: object = call
    left_s = call.timeout_s
    while True:
        started = time.monotonic()
        try:
            async with asyncio.timeout(None if left_s == float("inf") else left_s):
                await asyncio.get_running_loop().sock_sendall(connection, encode(message))
                reply = await _receive(connection)
        except TimeoutError:
            raise MetricTimeout(
                f"The metric did not finish in {call.timeout_s:g} s. To allow more, set A2E_METRIC_TIMEOUT."
            ) from None
        left_s -= time.monotonic() - started
        if isinstance(reply, Result | Exception):
            return reply
        assert judge and isinstance(reply, Verify)
        try:
            message = await judge.verify(reply.case, reply.statements)
        except Exception as error:  # noqa: BLE001 - raised again inside the metric
            message = error


async def _receive(connection: socket.socket) -> object:
    async def read(size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            if not (piece := await asyncio.get_running_loop().sock_recv(connection, size - len(data))):
                raise InfraError("The metric's process ended without a result: it crashed or was interrupted.")
            data += piece
        return data

    return pickle.loads(await read(int.from_bytes(await read(HEADER_BYTES))))


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    return ours, theirs


@asynccontextmanager
async def _thread(metric: CodeMetric) -> AsyncIterator[socket.socket]:
    """A daemon thread, so that one that hangs does not keep the process from exiting."""
    ours, theirs = _socket_pair()
    with ours:
        threading.Thread(target=Worker(theirs).serve, args=(metric,), daemon=True).start()
        await _receive(ours)
        yield ours


@dataclass
class _Pool:
    """One metric's processes, by their sockets. It polls, because an asyncio lock would tie it to one event loop."""

    processes: dict[socket.socket, "subprocess.Popen[bytes]"] = field(default_factory=dict)
    idle: list[socket.socket] = field(default_factory=list)
    is_starting: bool = False

    @asynccontextmanager
    async def worker(self, reference: str) -> AsyncIterator[socket.socket]:
        """A process that times out, or whose call is cancelled, is killed."""
        connection = await self._take() or await self._start(reference)
        try:
            yield connection
        except BaseException:
            self.kill(connection)
            raise
        self.idle.append(connection)

    async def _take(self) -> socket.socket | None:
        """An idle process, or `None` to start one. The short wait lets a quick metric do with few."""
        deadline = time.monotonic() + _WAIT_FOR_IDLE_S
        while True:
            while self.idle:
                if self.processes[connection := self.idle.pop()].poll() is None:
                    return connection
                self.kill(connection)
            if self.is_starting:
                deadline = time.monotonic() + _WAIT_FOR_IDLE_S
            elif len(self.processes) < MAX_PROCESSES and time.monotonic() > deadline:
                return None
            await asyncio.sleep(0.01)

    async def _start(self, reference: str) -> socket.socket:
        ours, theirs = _socket_pair()
        with theirs:
            self.processes[ours] = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", _BOOT, str(theirs.fileno()), reference],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # What a metric prints must not end up in the output of --json.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        self.is_starting = True
        try:
            if isinstance(reply := await asyncio.wait_for(_receive(ours), _START_TIMEOUT_S), Exception):
                raise reply
        except BaseException as error:
            self.kill(ours)
            if isinstance(error, TimeoutError):
                raise MetricTimeout(f"Loading the metric took over {_START_TIMEOUT_S} s.") from None
            raise
        finally:
            self.is_starting = False
        return ours

    def kill(self, connection: socket.socket, *, after_s: float = 0) -> None:
        connection.close()
        if process := self.processes.pop(connection, None):
            with suppress(subprocess.TimeoutExpired):
                process.wait(after_s)
            process.kill()
            process.wait()


_POOLS: defaultdict[str, _Pool] = defaultdict(_Pool)


@atexit.register
def _stop_workers() -> None:
    """An idle process exits when its socket closes. It gets a moment to flush the files that the metric wrote."""
    workers = [(pool, connection) for pool in _POOLS.values() for connection in pool.processes]
    for _, connection in workers:
        connection.close()
    deadline = time.monotonic() + 2
    for pool, connection in workers:
        pool.kill(connection, after_s=deadline - time.monotonic() if connection in pool.idle else 0)
