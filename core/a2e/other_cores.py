"""Calling functions in other Python processes, because one process cannot use two cores.

`multiprocessing` would either fork a process that has threads, or run the user's main script again.
"""

import gc
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import ParamSpec, TypeVar

from a2e.errors import InfraError

P = ParamSpec("P")
T = TypeVar("T")
_MOST_PROCESSES = 4
_cores_in_use = threading.Lock()


class ProcessLost(InfraError):
    """The other process could not start, or ended during a call."""


class OtherProcess:
    """It ends with this one, however that ends. `purpose` shows in `ps` and in errors."""

    def __init__(self, purpose: str) -> None:
        self._purpose = purpose
        try:
            ours, theirs = socket.socketpair()
            with ours, theirs:
                command = [sys.executable, "-P", "-m", __name__, purpose]
                # In a group of its own, Ctrl-C does not reach it. In another session, Linux may ignore a low priority.
                self._process = subprocess.Popen(command, stdin=theirs.fileno(), stdout=2, process_group=0)
                self._connection = Connection(ours.detach())
        except OSError as error:
            raise ProcessLost(f"Cannot start a process for {purpose}: {error.strerror}.") from None

    def call(self, function: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
        """One call at a time. The function, its arguments and its result must pickle, and it must not raise."""
        try:
            self._connection.send(partial(function, *arguments, **named))
            result: T = self._connection.recv()
        except (EOFError, OSError):
            raise ProcessLost(f"The process for {self._purpose} has ended. The machine may be out of memory.") from None
        return result

    def close(self) -> None:
        """Any thread may call it. A call under way raises `ProcessLost`."""
        self._process.kill()
        self._process.wait()


class _Pool(ThreadPoolExecutor):
    """Each thread has a process, and waits for it."""

    def __init__(self, processes: list[OtherProcess]) -> None:
        self._own, free = threading.local(), iter(processes)
        super().__init__(len(processes), initializer=lambda: setattr(self._own, "process", next(free)))

    def submit(self, function: Callable[P, T], /, *arguments: P.args, **named: P.kwargs) -> Future[T]:
        return super().submit(lambda: self._own.process.call(function, *arguments, **named))


@contextmanager
def all_cores(purpose: str, *, is_worth_it: bool) -> Iterator[Executor]:
    """Up to four processes, which take half a second to start.

    It is one thread for little work, on one core, and while another caller has the processes.
    """
    with ExitStack() as stack:
        processes = []
        if is_worth_it and core_count() > 1 and _cores_in_use.acquire(blocking=False):
            stack.callback(_cores_in_use.release)
            for _ in range(min(core_count(), _MOST_PROCESSES)):
                processes.append(stack.enter_context(closing(OtherProcess(purpose))))
        pool = _Pool(processes) if processes else ThreadPoolExecutor(1)
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        yield pool


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def main() -> None:
    gc.set_threshold(50_000)
    connection = Connection(0)
    while True:
        try:
            call = connection.recv()
        except (EOFError, OSError):
            return
        result = call()
        with suppress(OSError):
            connection.send(result)


if __name__ == "__main__":
    main()
