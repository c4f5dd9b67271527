"""Running coroutines together, and cancelling them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager

from a2e.errors import A2EError

_Work = Coroutine[object, object, None]


@asynccontextmanager
async def _task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """The first task to raise an `A2EError` cancels the others, and that error is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except* A2EError as errors:
        raise errors.exceptions[0] from None


async def run_together(coroutines: Iterable[_Work]) -> None:
    async with _task_group() as group:
        for coroutine in coroutines:
            group.create_task(coroutine)


@asynccontextmanager
async def one_behind() -> AsyncIterator[Callable[[Callable[[], _Work]], Awaitable[None]]]:
    """Gives a function that starts work in the background, once the work that it started before has ended."""
    last: asyncio.Task[None] | None = None

    async def start(work: Callable[[], _Work]) -> None:
        nonlocal last
        if last:
            await asyncio.wait([last])
        last = group.create_task(work())

    async with _task_group() as group:
        yield start


async def run_until(interruption: Awaitable[object], work: Awaitable[object]) -> bool:
    """Return whether the work finished. It is cancelled if the interruption comes first."""
    tasks = asyncio.ensure_future(work), asyncio.ensure_future(interruption)
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    if tasks[0].cancelled():
        return False
    tasks[0].result()
    return True


async def grace_period(halt: asyncio.Event, seconds: float) -> None:
    """Ends that many seconds after `halt` is set."""
    await halt.wait()
    await asyncio.sleep(seconds)
