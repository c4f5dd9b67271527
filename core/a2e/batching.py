"""Keeping a client and its server busy at the same time, with few requests."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")


async def read_ahead(source: AsyncIterator[T], count: int = 1) -> AsyncGenerator[T, None]:
    """The same items. Up to `count` are fetched while the caller works on an earlier one.

    The fetch advances only when the caller awaits, so a caller that just computes needs `asyncio.sleep(0)` in its loop.
    """

    async def after(earlier: "asyncio.Task[T] | None") -> T:
        if earlier:
            await earlier
        return await anext(source)

    coming = deque([asyncio.create_task(after(None))])
    try:
        while True:
            try:
                item = await coming[0]
            except StopAsyncIteration:
                return
            while len(coming) <= count:
                coming.append(asyncio.create_task(after(coming[-1])))
            coming.popleft()
            yield item
    finally:
        for task in coming:
            task.cancel()
        await asyncio.gather(*coming, return_exceptions=True)


@dataclass
class _Batch(Generic[T]):
    items: list[T] = field(default_factory=list)
    is_saved: bool = False


class GroupCommit(Generic[T]):
    """Items that arrive during one call of `save` share the next, up to `most`. A lone item does not wait.

    If a call fails or is cancelled, the next owner of one of its items repeats it, so `save` must be repeatable.
    """

    def __init__(self, save: Callable[[Sequence[T]], Awaitable[None]], most: int) -> None:
        self._save, self._most = save, most
        self._open: _Batch[T] = _Batch()
        self._saving = asyncio.Lock()

    async def save(self, item: T) -> None:
        """Returns once the item is saved."""
        if len(self._open.items) >= self._most:
            self._open = _Batch()
        batch = self._open
        batch.items.append(item)
        async with self._saving:
            if batch is self._open:
                self._open = _Batch()
            if not batch.is_saved:
                await self._save(batch.items)
                batch.is_saved = True
