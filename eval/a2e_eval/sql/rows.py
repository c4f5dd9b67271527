"""The rows of each table. A row may hold more keys than its table has columns."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import TypeVar

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from a2e.records.base import JsonObject
from a2e.records.experiments import Trial
from a2e.records.facts import Facts
from a2e.records.feedback import FEEDBACK_SOURCE, StoredFeedback
from a2e.records.scores import Score
from a2e.records.trajectory import Trajectory
from a2e_eval.experiment_data import ExperimentData
from a2e_eval.scoring.not_applicable import unfolded
from a2e_eval.sql.sources import Source
from a2e_eval.sql.tables import PREVIEW, TableName
from a2e_monitor.signals import attached_logs
from a2e_monitor.trajectory.otlp import fields_of
from a2e_monitor.trajectory.tree import read_spans

T = TypeVar("T")
Rows = tuple[TableName, Iterable[JsonObject]]

_AT_ONCE = 8


async def read_rows(
    source: Source, wanted: Collection[TableName], progress: Callable[[int, None], None]
) -> AsyncIterator[Rows]:
    """The rows of the `wanted` tables, a few at a time. Nothing is fetched that only other tables need."""
    if (data := source.experiment) and {"trials", "scores"} & {*wanted}:
        trials = await data.matching_trials(source.q) if source.q else data.trials
        yield "trials", (_trial_row(data, trial) for trial in trials)
        yield "scores", (_score_row(trial.trace_id, score) for trial in trials for score in trial.scores)
    if not {*wanted} - {"trials"}:
        return
    done = 0
    async for traces in source.traces():
        yield "traces", (_trace_row(source.project, trace) for trace in traces)
        if "scores" in wanted:
            yield "scores", _score_rows(await source.scores(traces))
        if "spans" in wanted:
            async for spans in fetch_each(source.spans, traces):
                yield "spans", _span_rows(spans)
        if "model_calls" in wanted or "tool_calls" in wanted:
            async for trajectory in fetch_each(source.trajectory, traces):
                yield "model_calls", _model_call_rows(trajectory)
                yield "tool_calls", _tool_call_rows(trajectory)
        progress(done := done + len(traces), None)


async def fetch_each(fetch: Callable[[str], Awaitable[T | None]], traces: Sequence[Facts]) -> AsyncIterator[T]:
    """A trace can be large, so only a few are held at once."""
    for start in range(0, len(traces), _AT_ONCE):
        for found in await asyncio.gather(*(fetch(trace.trace_id) for trace in traces[start : start + _AT_ONCE])):
            if found is not None:
                yield found


def _trace_row(project: str, trace: Facts) -> JsonObject:
    errors = sum(use.errors for use in trace.tools.values())
    return {
        **vars(trace),
        **vars(trace.usage),
        "project": project,
        "input": trace.input and trace.input[:PREVIEW],
        "output": trace.output and trace.output[:PREVIEW],
        "model_call_count": trace.usage.model_calls,
        "tool_error_count": None if trace.tool_call_count is None else errors,
        "tools": list(trace.tools),
    }


def _span_rows(trace: ExportTraceServiceRequest) -> Iterator[JsonObject]:
    for span in read_spans(trace.resource_spans, attached_logs(trace)):
        raw = span.raw
        yield {
            "trace_id": raw.trace_id.hex(),
            "span_id": span.id,
            "parent_id": raw.parent_span_id.hex() if any(raw.parent_span_id) else None,
            "name": span.name,
            "span_kind": span.kind,
            **_times(span.time(raw.start_time_unix_nano), span.time(raw.end_time_unix_nano)),
            "error": span.failed,
            "error_message": span.failure() if span.failed else None,
            "model": span.model(),
            "input": span.input_text(),
            "output": span.output(),
            "attributes": fields_of(raw.attributes),
        }


def _model_call_rows(trajectory: Trajectory) -> Iterator[JsonObject]:
    for number, call in enumerate(trajectory.model_calls, 1):
        yield vars(call) | _times(call.start_time, call.end_time) | {"trace_id": trajectory.trace_id, "number": number}


def _tool_call_rows(trajectory: Trajectory) -> Iterator[JsonObject]:
    for number, call in enumerate(trajectory.tool_calls, 1):
        error = call.error if call.executed or call.error else None
        yield vars(call) | {"trace_id": trajectory.trace_id, "number": number, "error": error}


def _trial_row(data: ExperimentData, trial: Trial) -> JsonObject:
    experiment, sample = data.experiment, data.samples.get(trial.sample_id)
    return {
        **vars(trial),
        **vars(trial.usage),
        **{name: getattr(sample, name, None) for name in ("subset", "input", "expected")},
        "trial_id": trial.id,
        "experiment": experiment.name or None,
        "dataset": experiment.dataset_name,
        "harness": experiment.harness or None,
        "model": experiment.model or None,
        "attempts": len(trial.earlier) + 1,
        "error_message": trial.error,
        "latency_ms": trial.latency_s and trial.latency_s * 1000,
        "model_call_count": trial.usage.model_calls,
    }


def _score_rows(found: Iterable[tuple[str, Score | StoredFeedback]]) -> Iterator[JsonObject]:
    by_trace: dict[str, list[Score]] = {}
    for trace_id, each in found:
        if isinstance(each, Score):
            by_trace.setdefault(trace_id, []).append(each)
            continue
        target = {"target": "trace" if each.trace_id else "session", "target_id": each.trace_id or each.session_id}
        vote = {"metric": each.name, "value": float(each.value), "explanation": each.comment or None}
        yield target | vote | {"trace_id": trace_id, "kind": "human", "source": FEEDBACK_SOURCE, "state": "scored"}
    for trace_id, scores in by_trace.items():
        yield from (_score_row(trace_id, score) for score in unfolded(scores))


def _score_row(trace_id: str | None, score: Score) -> JsonObject:
    own = {"source": score.source or None, "explanation": score.explanation or None}
    return vars(score) | own | {"trace_id": trace_id, "cost_usd": score.usage and score.usage.cost_usd}


def _times(start: datetime | None, end: datetime | None) -> JsonObject:
    latency = (end - start).total_seconds() * 1000 if start and end and start <= end else None
    return {"start_time": start, "end_time": end, "latency_ms": latency}
