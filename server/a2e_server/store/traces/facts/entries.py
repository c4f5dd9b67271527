"""From a trace's bytes to what is stored of its facts. It needs no database, and its arguments and result pickle."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from a2e.errors import A2EError, UsageError
from a2e.records.base import JsonObject
from a2e.records.facts import Facts, Passage
from a2e.records.trajectory import Trajectory
from a2e_server.store.garbage import collector_paused
from a2e_server.store.traces import payloads
from a2e_server.store.traces.facts.terms import terms_of
from a2e_server.store.traces.payloads import Chunk

# A trajectory is read in memory.
MAX_TRAJECTORY_BYTES = 1 << 30
# Reading this many spans takes about as long as a person notices.
LONG_TRACE_SPANS = 2000
_KEPT_CHARACTERS = 1 << 16
# These are columns of their own, of `traces` or of `trace_facts`.
_APART = {"trace_id", "start_time", "latency_ms", "span_count", "session_id", "input", "output"}

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """The fields are named as the columns of `trace_facts` and `trace_texts` are."""

    data: JsonObject
    is_cut: bool = False
    input: str | None = None
    output: str | None = None
    text: bytes | None = None
    """`None` in an entry that was loaded from the table, whose text is already stored."""
    trajectory: bytes | None = None
    steps: bytes | None = None


@collector_paused()
def read_entry(chunks: Sequence[Chunk], size: int) -> Entry:
    """`size` is the length of the payload. A trace that cannot be read gets a gap and no figures."""
    return read_trace(chunks, size)[0]


def read_trace(chunks: Sequence[Chunk], size: int) -> tuple[Entry, Trajectory | None]:
    from a2e_monitor.trajectory.facts import read_facts

    if size > MAX_TRAJECTORY_BYTES:
        return Entry({"gaps": ["too_large"]}, text=_packed([])), None
    try:
        trajectory, facts, passages = read_facts(*payloads.signals(chunks))
        return _entry(trajectory, facts, passages), trajectory
    except A2EError:
        raise
    except Exception:
        # A trace that crashes the reader must not break every list that includes it.
        log.exception("Cannot read the facts of a trace of %d bytes", size)
        return Entry({"gaps": ["unreadable"]}, text=_packed([])), None


def _entry(trajectory: Trajectory, facts: Facts, passages: list[Passage]) -> Entry:
    facts.user_id = facts.user_id and facts.user_id[:_KEPT_CHARACTERS]
    entry = Entry(
        data=facts.model_dump(exclude_defaults=True, exclude=_APART),
        is_cut=max(len(facts.input or ""), len(facts.output or "")) > _KEPT_CHARACTERS,
        input=facts.input and facts.input[:_KEPT_CHARACTERS],
        output=facts.output and facts.output[:_KEPT_CHARACTERS],
        text=_packed(passages),
    )
    is_long = trajectory.span_count >= LONG_TRACE_SPANS
    # A trial's trajectory is read again whenever its experiment is scored, compared or checked against a policy.
    if is_long or trajectory.witnessed:
        entry = entry._replace(trajectory=payloads.compress(trajectory.model_dump_json().encode()))
    if is_long:
        from a2e_server.store.traces.steps import steps_view

        steps = steps_view(trajectory, trajectory.output)
        entry = entry._replace(steps=payloads.compress(steps.model_dump_json().encode()))
    return entry


def trajectory_of(trace: Any, chunks: Sequence[Chunk]) -> Trajectory:
    from a2e_monitor.trajectory import read_trajectory

    if trace.size > MAX_TRAJECTORY_BYTES:
        raise UsageError(f"Trace {trace.trace_id.hex()} is over 1 GiB, too large for a trajectory. Export its spans.")
    return read_trajectory(*payloads.signals(chunks))


def _packed(passages: Sequence[Passage]) -> bytes:
    """The terms are kept because SQLite needs exactly those to delete a trace, whatever a later A2E would compute."""
    terms = terms_of(passage.text for passage in passages)
    return payloads.compress(orjson.dumps(list(map(tuple, passages))) + b"\n" + terms.encode())


def passages_in(text: bytes) -> list[Passage]:
    return list(map(Passage._make, orjson.loads(payloads.decompress(text).partition(b"\n")[0])))


def terms_in(text: bytes) -> str:
    return payloads.decompress(text).partition(b"\n")[2].decode()
