"""The second process gives the facts that the server would have read, and nothing depends on it."""

# ruff: noqa: F811
import signal

import psutil
import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Span
from sqlalchemy import select

from a2e_server.store.tables.traces import traces
from a2e_server.store.traces.facts import cache, second_reader
from a2e_server.store.traces.filters import TraceFilter
from testkit.otlp_requests import llm_span, make_span
from testkit.postgres import postgres  # noqa: F401
from testkit.processes import wait_until
from testkit.stores import save, store, store_settings  # noqa: F401

pytestmark = pytest.mark.slow
COUNT = cache.BACKLOG_TRACES


@pytest.fixture
def reader(store):
    reader = store.traces.facts.cache.second_reader
    reader.is_allowed = True
    yield reader
    reader.close()


def save_backlog(store):
    roots = [make_span(kind="AGENT", at=n, attributes={"input.value": f"order W{n}"}) for n in range(COUNT)]
    save(store, [span for n, root in enumerate(roots) for span in (root, llm_span(root, n + 1, 1, at=n))])


def wait_until_all_are_read(store):
    def count():
        facts = store.traces.facts.cache
        with store.database.read() as connection:
            return len(facts.fresh(connection, connection.execute(select(traces)).all(), facts.cache_key()))

    wait_until(lambda: count() == COUNT, "the second reader to read the traces", 120)


def processes():
    children = [each for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE]
    return [each for each in children if "reading traces" in each.cmdline()]


def assert_all_are_found(store):
    found = store.traces.list_traces("p", TraceFilter(q="order", wait=30, order="asc"))
    assert [(each.input, each.token_count_prompt) for each in found.data] == [
        (f"order W{n}", n + 1) for n in range(COUNT)
    ]


def share_backlog(store):
    save_backlog(store)
    facts = store.traces.facts.cache
    with store.database.read() as connection:
        facts.share(connection, connection.execute(select(traces)).all(), facts.cache_key())


def test_what_it_has_read_is_not_read_again_and_it_ends_when_idle(store, reader, monkeypatch):
    monkeypatch.setattr(second_reader, "IDLE_S", 0.1)
    with reader._changed:  # So that it cannot find itself idle before it has the traces.
        share_backlog(store)
    wait_until_all_are_read(store)
    wait_until(lambda: not processes(), "the second reader to end")
    monkeypatch.setattr(cache, "read_entry", None)
    assert_all_are_found(store)


def test_a_trace_that_grows_after_it_was_read_is_read_again(store, reader):
    share_backlog(store)
    wait_until_all_are_read(store)
    [first] = store.traces.list_traces("p", TraceFilter(order="asc", limit=1)).data
    root = Span(trace_id=bytes.fromhex(first.trace_id), span_id=bytes.fromhex(first.root_span_id))
    save(store, [llm_span(root, 500, 1, at=5)])
    [found] = store.traces.list_traces("p", TraceFilter(q="tokens>400", wait=30)).data
    assert (found.trace_id, found.token_count_prompt) == (first.trace_id, 501)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_search_is_whole_when_it_dies_or_hangs(store, reader, fault):
    save_backlog(store)
    reader.start()
    [process] = wait_until(processes, "the second reader to start")
    process.send_signal(fault)
    assert_all_are_found(store)
