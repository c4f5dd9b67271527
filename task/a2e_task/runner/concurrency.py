"""Running coroutines together, and cancelling them."""

import asyncio
from collections.abc import Awaitable, Coroutine, Iterable

from a2e.errors import A2EError


async def run_together(coroutines: Iterable[Coroutine[object, object, None]]) -> None:
    """The first of them to raise an `A2EError` cancels the others, and that error is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            for coroutine in coroutines:
                group.create_task(coroutine)
    except* A2EError as errors:
        raise errors.exceptions[0] from None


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
