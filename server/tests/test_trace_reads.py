"""The store's promises about reading, on SQLite and on PostgreSQL."""

# ruff: noqa: F811
import json
from contextlib import closing
from datetime import datetime

import pytest
from sqlalchemy import select

from a2e.errors import NotFound, UsageError
from a2e.records.trajectory import Trajectory
from a2e_server.ingest.decode import decode
from a2e_server.store import open_store
from a2e_server.store.sql.stopping import Stop, Stopped, current_stop
from a2e_server.store.tables.facts import trace_facts, trace_texts
from a2e_server.store.traces import traces
from a2e_server.store.traces.facts.entries import LONG_TRACE_SPANS, trajectory_of
from a2e_server.store.traces.filters import Paging, SessionFilter, SpanFilter, TraceFilter
from testkit import captures
from testkit.otlp_requests import export_request, llm_span, make_span
from testkit.postgres import postgres  # noqa: F401
from testkit.stores import compact, save, store, store_settings  # noqa: F401


def agent(name, question, answer, session=None, **options):
    attributes = {"input.value": question, "output.value": answer} | ({"session.id": session} if session else {})
    return make_span(name, kind="AGENT", attributes=attributes, **options)


@pytest.fixture
def shop(store):
    refund = agent("refund", "Refund 50% of W100", "Done, ÉMILE", "s1", at=0, seconds=2)
    lookup = agent("lookup", "Where is my_order?", "Shipped", "s1", at=60, seconds=10)
    crash = agent("crash", "Cancel it", "Sorry", "s2", at=120, seconds=5, error=True)
    tool = make_span("get_order", parent=lookup, kind="TOOL", at=62, error=True, attributes={"try": 1, "live": True})
    save(store, [refund, llm_span(refund, 100, 10, model="small", at=1), crash])
    save(store, [lookup, llm_span(lookup, 200, 20, model="large", at=61), tool])
    save(store, [agent("elsewhere", "Refund", "Shipped", "s1")], project="other")
    return {"refund": refund, "lookup": lookup, "tool": tool}


def minute(number):
    return datetime.fromisoformat(f"2026-01-01T00:0{number}:00")


def every_page(read, limit, **filters):
    items, cursor = [], None
    while True:
        page = read(limit=limit, cursor=cursor, **filters)
        assert len(page.data) == limit or page.next_cursor is None
        items += page.data
        if not (cursor := page.next_cursor):
            return items


def test_each_filter_of_traces(store, shop):
    cases = [
        ({}, "crash lookup refund"),
        ({"order": "asc"}, "refund lookup crash"),
        ({"sort": "latency_ms"}, "lookup crash refund"),
        ({"start_time": minute(1)}, "crash lookup"),
        ({"end_time": minute(1)}, "refund"),
        ({"start_time": datetime.fromisoformat("2026-01-01T02:02:00+02:00"), "end_time": datetime.max}, "crash"),
        ({"min_latency_ms": 5000}, "crash lookup"),
        ({"max_latency_ms": 5000}, "crash refund"),
        ({"status_code": ["ERROR"]}, "crash"),
        ({"error": True}, "crash lookup"),
        ({"error": False}, "refund"),
        ({"span_kind": ["tool"]}, "lookup"),
        ({"name": ["get_order", "crash"]}, "crash lookup"),
        ({"model": ["small"]}, "refund"),
        ({"session_identifier": ["s1"]}, "lookup refund"),
        ({"trace_id": [shop["refund"].trace_id.hex().upper()]}, "refund"),
        ({"session_identifier": ["s1"], "error": True}, "lookup"),
        ({"text": "REFUND"}, "refund"),
        ({"text": "shipped"}, "lookup"),
        ({"text": "émile"}, "refund"),
        ({"text": "é"}, "refund"),
        ({"text": "%"}, "refund"),
        ({"text": "_"}, "lookup"),
        ({"text": "' OR 1=1 --"}, ""),
    ]
    for _ in ("before the totals are saved", "and after"):
        for filters, names in cases:
            found = every_page(lambda **given: store.traces.list_traces("p", TraceFilter(**given)), 1, **filters)
            assert [trace.name for trace in found] == names.split(), filters
        compact(store)


def test_each_filter_of_spans(store, shop):
    cases = [
        ({}, "crash get_order chat lookup chat refund"),
        ({"start_time": minute(1), "end_time": minute(2), "order": "asc"}, "lookup chat get_order"),
        ({"trace_id": [shop["refund"].trace_id.hex()]}, "chat refund"),
        ({"span_id": [shop["tool"].span_id.hex()]}, "get_order"),
        ({"parent_id": "null"}, "crash lookup refund"),
        ({"parent_id": shop["lookup"].span_id.hex()}, "get_order chat"),
        ({"status_code": ["ERROR"]}, "crash get_order"),
        ({"span_kind": ["LLM", "TOOL"]}, "get_order chat chat"),
        ({"name": ["lookup"]}, "lookup"),
        ({"model": ["large"]}, "chat"),
        ({"session_identifier": ["s2"]}, "crash"),
        ({"min_latency_ms": 2000, "max_latency_ms": 5000}, "crash refund"),
        ({"attribute": ["session.id:s1"]}, "lookup refund"),
        ({"attribute": ["try:1", "live:true"]}, "get_order"),
        ({"attribute": ["try:true"]}, ""),
        ({"attribute": ['try:"1"']}, ""),
    ]
    for filters, names in cases:
        found = every_page(lambda **given: store.traces.list_spans("p", SpanFilter(**given)), 2, **filters)
        assert [span.name for span in found] == names.split(), filters


def test_a_cursor_neither_skips_nor_repeats_among_ties_and_new_arrivals(store):
    spans = [make_span() for _ in range(230)]
    save(store, spans)

    def read(**given):
        page = store.traces.list_spans("p", SpanFilter(**given))
        save(store, [make_span(at=5)])
        return page

    assert sorted(span.id for span in every_page(read, 210)) == sorted(span.span_id.hex() for span in spans)


def test_text_is_found_far_into_a_long_answer(store):
    save(store, [agent("long", "Write", "x" * 70_000 + " the END"), agent("other", "Write", "y" * 70_000)])
    compact(store)
    [trace] = store.traces.list_traces("p", TraceFilter(text="the end")).data
    assert (trace.name, trace.output) == ("long", "x" * 1000)


def test_sessions_add_up_their_traces(store, shop):
    sessions = every_page(lambda **given: store.traces.list_sessions("p", SessionFilter(**given)), 1)
    assert [(each.session_id, [trace.name for trace in each.traces]) for each in sessions] == [
        ("s2", ["crash"]),
        ("s1", ["refund", "lookup"]),
    ]
    assert (sessions[1].token_count_total, sessions[1].latency_ms) == (330, 70_000)
    assert store.traces.session("s1", "p") == sessions[1]
    assert store.traces.session("s2") == sessions[0]


def test_projects_have_counts_and_are_found_by_name_or_id(store, shop):
    save(store, [make_span()], project="Experiment-1")
    projects = every_page(lambda **given: store.traces.projects(Paging(**given)), 2)
    counts = [(each.name, each.trace_count, each.span_count) for each in projects]
    assert counts == [("Experiment-1", 1, 1), ("other", 1, 1), ("p", 3, 6)]
    assert store.traces.project(projects[2].id) == store.traces.project("p")
    assert store.traces.projects(Paging(), experiments=False).data == projects[1:]
    assert store.traces.projects(Paging(), name_contains="OTH").data == [projects[1]]
    span_id = shop["tool"].span_id.hex()
    assert store.traces.locate_spans([span_id, "f" * 16, "junk"]) == {span_id: shop["tool"].trace_id.hex()}


def test_a_filter_by_attribute_reads_no_further_trace_once_it_is_stopped(store, monkeypatch):
    save(store, [make_span(attributes={"user.id": "u1"}) for _ in range(5)])
    stop, opened = Stop(), []

    def leave_during(chunks):
        opened.append(chunks)
        stop.stop("The client has left.")
        return iter(())

    monkeypatch.setattr("a2e_server.store.traces.payloads.blocks", leave_during)
    token = current_stop.set(stop)
    try:
        with pytest.raises(Stopped, match="has left"):
            store.traces.list_spans("p", SpanFilter(attribute=["user.id:u3"]))
    finally:
        current_stop.reset(token)
    assert len(opened) == 1


def test_attributes_are_all_kept_in_numeric_order_and_as_strict_json(store):
    plain = {"m.10.x": 1, "m.2.x": 107505301260286111, "a.b": [1, {"k": None}], "a": "a\0b"}
    span = make_span(attributes={**plain, "nan": float("nan"), "low": float("-inf"), "raw": b"\xff\x00"})
    save(store, [span])
    text = store.traces.span(span.trace_id.hex(), span.span_id.hex()).model_dump_json()
    attributes = json.loads(text, parse_constant=pytest.fail)["attributes"]
    assert attributes == {**plain, "nan": "NaN", "low": "-Infinity", "raw": "/wA="}
    assert list(attributes) == ["a", "a.b", "low", "m.2.x", "m.10.x", "nan", "raw"]


def test_a_span_without_times_is_given_none(store):
    untimed = make_span(start_time_unix_nano=3, end_time_unix_nano=3)
    save(store, [untimed])
    trace = store.traces.trace(untimed.trace_id.hex())
    assert (trace.start_time, trace.end_time, trace.latency_ms) == (None, None, None)
    for filters in ({"max_latency_ms": 5}, {"end_time": minute(1)}):
        assert store.traces.list_traces("p", TraceFilter(**filters)).data == []
    save(store, [make_span(parent=untimed, seconds=2)])
    assert store.traces.trace(untimed.trace_id.hex()).latency_ms == 2000


@pytest.mark.slow
def test_lists_show_the_totals_of_the_trajectory_for_every_capture(store):
    for name in captures.expected():
        store.traces.save(decode(captures.otlp_body(name), "p").groups)
    listed = store.traces.list_traces("p", TraceFilter()).data
    assert len(listed) > 20
    for trace in listed:
        trajectory = Trajectory.model_validate_json(store.traces.trajectory(trace.trace_id))
        assert (trace.usage, trace.span_count) == (trajectory.usage, trajectory.span_count)
        assert set(trace.gaps) == {gap.code for gap in trajectory.gaps}
    compact(store)
    assert store.traces.list_traces("p", TraceFilter()).data == listed


def test_totals_are_never_stale_even_when_another_server_took_the_span(store, store_settings):
    root = agent("root", "Hi", "Hello")
    save(store, [root, llm_span(root, 100, 10)])
    compact(store)
    assert store.traces.trace(root.trace_id.hex()).token_count_total == 110
    other = open_store(store_settings)
    save(other, [llm_span(root, 200, 20, at=2)])
    other.close()
    assert store.traces.list_traces("p", TraceFilter()).data[0].token_count_total == 330


@pytest.mark.slow
def test_a_long_trace_keeps_its_trajectory_until_it_grows(store, store_settings):
    root = agent("root", "Hi", "Hello")
    save(store, [root, llm_span(root, 100, 10), *(make_span(parent=root) for _ in range(LONG_TRACE_SPANS))])
    trace_id = root.trace_id.hex()
    read = store.traces.trajectory(trace_id)
    assert Trajectory.model_validate_json(read).usage.prompt_tokens == 100
    compact(store)
    other = open_store(store_settings)
    with other.database.read() as connection:
        assert connection.scalar(select(trace_texts.c.trajectory))
    assert other.traces.trajectory(trace_id) == read
    save(other, [llm_span(root, 200, 20, at=2)])
    other.close()
    assert Trajectory.model_validate_json(store.traces.trajectory(trace_id)).usage.prompt_tokens == 300


def test_a_trial_keeps_its_trajectory_until_it_grows_and_a_plain_trace_keeps_none(store, monkeypatch):
    trial, plain = agent("trial", "Hi", "Hello"), agent("plain", "Hey", "Hello")

    def save_from_bridge(span):
        request = export_request([span], "p")
        request.resource_spans[0].scope_spans[0].scope.name = "a2e.bridge"
        store.traces.save(decode(request.SerializeToString()).groups)

    save_from_bridge(trial)
    save(store, [plain])
    ids = [trial.trace_id.hex(), "0" * 31 + "1", plain.trace_id.hex()]
    read = store.traces.trajectories(ids)
    compact(store)
    from_spans = []
    monkeypatch.setattr(
        traces, "trajectory_of", lambda row, chunks: from_spans.append(row) or trajectory_of(row, chunks)
    )
    assert store.traces.trajectories(ids) == read
    assert [row.trace_id for row in from_spans] == [plain.trace_id]
    save_from_bridge(llm_span(trial, 200, 20))
    assert Trajectory.model_validate_json(store.traces.trajectories(ids)[0]).usage.prompt_tokens == 200


@pytest.mark.slow
def test_a_long_trace_is_indexed_when_its_root_arrives_but_not_at_each_later_span(store):
    root, index = agent("root", "Hi", "Hello"), lambda: store.traces.facts.indexer.index(lambda: True)
    save(store, [agent("short", "Hi", "Hello"), *(make_span(parent=root) for _ in range(LONG_TRACE_SPANS))])
    assert index() == 0
    save(store, [root])
    assert index() == 1
    save(store, [make_span(parent=root)])
    assert index() == 0


def test_cached_totals_last_until_the_readers_version_changes(store, store_settings, monkeypatch):
    root = agent("root", "Hi", "Hello")
    save(store, [root])
    compact(store)
    with store.database.write() as connection:
        connection.execute(trace_facts.update().values(output="As an older reader had it"))
    assert store.traces.trace(root.trace_id.hex()).output == "As an older reader had it"
    monkeypatch.setattr("a2e_server.store.traces.facts.cache.TRAJECTORY_READER", -1)
    with closing(open_store(store_settings)) as upgraded:
        assert upgraded.traces.trace(root.trace_id.hex()).output == "Hello"


def test_totals_follow_the_price_file(store_settings, tmp_path, monkeypatch):
    prices = tmp_path / "prices.yaml"
    prices.write_text("mine: {input: 1, output: 0}")
    monkeypatch.setenv("A2E_PRICES", str(prices))
    store = open_store(store_settings.model_copy(update={"prices": prices}))
    root = agent("root", "Hi", "Hello")
    save(store, [root, llm_span(root, 10**6, 10, model="mine")])
    compact(store)
    assert store.traces.trace(root.trace_id.hex()).usage.cost_usd == 1
    prices.write_text("mine: {input: 25, output: 0}")
    assert store.traces.trace(root.trace_id.hex()).usage.cost_usd == 25
    store.close()


def test_what_is_missing_or_malformed_is_named(store, shop):
    with pytest.raises(NotFound, match="no project 'nope'"):
        store.traces.list_traces("nope", TraceFilter())
    with pytest.raises(NotFound, match="no trace"):
        store.traces.tree("a" * 32)
    with pytest.raises(NotFound, match="no span"):
        store.traces.span(shop["refund"].trace_id.hex(), shop["tool"].span_id.hex())
    with pytest.raises(NotFound, match="no session"):
        store.traces.session("s2", "other")
    with pytest.raises(UsageError, match="32 hexadecimal digits"):
        store.traces.trajectory("xyz")
    with pytest.raises(UsageError, match="cursor"):
        store.traces.list_spans("p", SpanFilter(cursor="1_2"))
    with pytest.raises(UsageError, match="key:value"):
        store.traces.list_spans("p", SpanFilter(attribute=["alone"]))
