"""Reading ahead, group commits, and parsing without a copy."""

import asyncio
import json
from contextlib import aclosing

import pytest

from a2e.batching import GroupCommit, read_ahead
from a2e.errors import UsageError
from a2e.strict_json import MAX_DEPTH, strict, strict_loads


@pytest.mark.parametrize("count", [1, 2])
async def test_reading_stays_a_few_items_ahead_and_an_error_comes_in_its_turn(count):
    fetched = []

    async def source():
        for number in range(3):
            fetched.append(number)
            yield number
        raise UsageError("No more.")

    async with aclosing(read_ahead(source(), count)) as items:
        assert await anext(items) == 0
        for _ in range(5):
            await asyncio.sleep(0)
        assert fetched == list(range(count + 1))
        assert [await anext(items), await anext(items)] == [1, 2]
        with pytest.raises(UsageError):
            await anext(items)


async def test_waiting_items_share_a_commit_which_outlives_the_owner_that_began_it():
    saved = []

    async def save(items):
        if len(items) > 1 and not owners[1].done():
            owners[1].cancel()
        await asyncio.sleep(0)
        saved.append(list(items))

    commits = GroupCommit(save, most=3)
    owners = [asyncio.create_task(commits.save(number)) for number in range(6)]
    await asyncio.wait(owners)
    assert saved == [[0], [1, 2, 3], [4, 5]]
    assert [owner.cancelled() for owner in owners] == [False, True, False, False, False, False]


@pytest.mark.parametrize(
    "body",
    [
        b'{"a": [NaN, -Infinity, 1e999, 0.1, 123456789012345678901234567890]}',
        b'["\\ud83d\\ude00", "\\uD800", {"\\udc00": 1}]',
        b'"\xed\xa0\x80"',
        '["\ud800"]',
        '["é"]'.encode("utf-16"),
        '["é"]'.encode("utf-8-sig"),
        b"[" * MAX_DEPTH + b"1" + b"]" * MAX_DEPTH,
    ],
    ids=range(7),
)
def test_a_body_is_read_as_strict_json(body):
    assert strict_loads(body) == strict(json.loads(body))


def test_a_body_one_level_too_deep_is_refused():
    with pytest.raises(UsageError, match="nested"):
        strict_loads(b'{"a":' * MAX_DEPTH + b"[]" + b"}" * MAX_DEPTH)
