"""Scoring a project's traces or sessions a page at a time, so that memory does not grow with the project."""

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, aclosing, closing
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from a2e.batching import read_ahead
from a2e.client import segment
from a2e.records.scores import MetricInfo, Score
from a2e.records.trajectory import Trajectory
from a2e_eval.conversations import MAX_TURNS, joined, too_long
from a2e_eval.metric import Case, Options
from a2e_eval.metrics.correct import task_succeeded
from a2e_eval.rubrics.correct import task_completion
from a2e_eval.scoring.evaluation import Evaluation, Target, Totals
from a2e_eval.scoring.not_applicable import folded, key_of, unfolded
from a2e_eval.scoring.selection import Sampler

SESSION = "session."
"""What the names of a session's scores begin with. They are stored on its first trace."""
_TRACES_IN_PAGE, _SESSIONS_IN_PAGE = 100, 25
# These number the steps of the whole conversation, so they would point at the wrong steps of the first trace.
_STEP_NUMBERS = ("step", "steps", "source_step")


class _Listed(NamedTuple):
    """A trace or a session, as its list shows it. Its scores are on the first of `trace_ids`."""

    name: str
    session_id: str | None
    trace_ids: list[str]
    trace_count: int
    span_count: int
    has_failed: bool


@dataclass(kw_only=True)
class ProjectEvaluation(Evaluation):
    project: str
    prefix: ClassVar[str] = ""
    # Each is by trace id, and holds only the current page.
    _listed: dict[str, _Listed] = field(default_factory=dict)
    _stored: dict[str, list[Score]] = field(default_factory=dict)
    _fresh: dict[str, list[Score]] = field(default_factory=dict)

    async def run_project(self) -> Totals:
        selection, traces = self.settings.selection, 0
        sampler = Sampler(selection.sample)
        if sampler.is_count:
            async for page in self._pages():
                sampler.see(each.name for each in page)
        trace_count = (await self.client.get(f"/v1/projects/{segment(self.project)}"))["data"]["trace_count"]
        if selection.is_everything and not selection.sessions:
            self.expected = trace_count
        known = await self.client.metric_descriptions()
        infos = {name.removeprefix(self.prefix): info for name, info in known.items() if self._is_own(name)}
        infos = {name: info.model_copy(update={"name": name}) for name, info in infos.items()}
        infos |= {metric.name: metric.info for metric in self.metrics}
        if await self.is_finished({"project": self.project}, infos, trace_count):
            return self.totals
        from a2e_eval.statistics.tally import Tally  # It imports numpy, which is slow.

        async with AsyncExitStack() as stack:
            tally = stack.enter_context(closing(Tally(infos)))
            async for page in await stack.enter_async_context(aclosing(read_ahead(self._pages()))):
                targets = await self._targets([each for each in page if sampler.takes(each.name)])
                await self.run(_as_page(targets))
                for (trace_id, listed), target in zip(self._listed.items(), targets, strict=True):
                    scores = {key_of(score): score for score in (*target.stored, *self._fresh.get(trace_id, ()))}
                    tally.add(trace_id, listed.session_id, list(scores.values()))
                    traces += listed.trace_count
            self.totals.summary = summary = tally.summary(self.project, self.prefix)
        summary.q, summary.sample, summary.judge_usage = selection.query, selection.sample, self.totals.judge_usage
        summary.traces, summary.sessions = traces, self.totals.targets if selection.sessions else None
        return self.finish()

    async def _pages(self) -> AsyncIterator[list[_Listed]]:
        async for page in self.client.trace_pages(
            self.project, self.settings.selection.where, limit=_TRACES_IN_PAGE, start_time=self._since
        ):
            yield [_listed(trace["trace_id"], [trace], 1) for trace in page]

    @property
    def _since(self) -> str | None:
        since = self.settings.selection.since
        return since.isoformat() if since else None

    async def _targets(self, page: Sequence[_Listed]) -> list[Target]:
        self._listed, self._stored, self._fresh = {each.trace_ids[0]: each for each in page}, defaultdict(list), {}
        for score in await self.client.scores_of("trace", list(self._listed)):
            self._stored[score.target_id].append(score)
        targets = []
        for trace_id, listed in self._listed.items():
            own = [score for score in unfolded(self._stored[trace_id]) if self._is_own(score.metric)]
            own = [_renamed(score, score.metric.removeprefix(self.prefix)) for score in own]
            is_judged = (self.judges and task_completion in self.metrics) or any(
                score.metric == task_completion.name and score.value is not None for score in own
            )
            headline = (task_completion if is_judged else task_succeeded).info
            empty = Trajectory(trace_id=trace_id, span_count=listed.span_count, error="" if listed.has_failed else None)
            options = Options(self.settings.k, self.settings.policy, headline=headline)
            targets.append(Target(Case(None, None, empty, options), own))
        return targets

    def _is_own(self, metric: str) -> bool:
        return metric.startswith(SESSION) == bool(self.prefix)

    def _descriptions(self) -> list[MetricInfo]:
        return [metric.info.model_copy(update={"name": self.prefix + metric.name}) for metric in self.metrics]

    def _to_store(self, case: Case, scores: list[Score]) -> list[Score]:
        trace_id = case.trajectory.trace_id
        if not case.trajectory.span_count:  # It was deleted after it was listed.
            return []
        self._fresh[trace_id] = scores
        return folded(self._stored[trace_id], [_renamed(score, self.prefix + score.metric) for score in scores])


class SessionEvaluation(ProjectEvaluation):
    """A session is chosen if any of its turns is, and is then read whole."""

    prefix = SESSION

    async def _pages(self) -> AsyncIterator[list[_Listed]]:
        if where := self.settings.selection.where:
            await self.client.wait_until_indexed(self.project)
        wanted = {"q": where or None, "start_time": self._since, "turns": MAX_TURNS, "limit": _SESSIONS_IN_PAGE}
        async for page in self.client.whole_pages(f"/v1/projects/{segment(self.project)}/sessions", **wanted):
            yield [_listed(each["session_id"], each["traces"], each["trace_count"]) for each in page]

    async def _trajectories(self, cases: Sequence[Case]) -> AsyncIterator[list[Trajectory]]:
        for case in cases:
            listed = self._listed[case.trajectory.trace_id]
            if listed.trace_count > MAX_TURNS:
                yield [too_long(case.trajectory, listed.trace_count)]
            else:
                turns = [turn async for batch in self._read(listed.trace_ids) for turn in batch]
                yield [joined(turns) if turns[0].span_count else turns[0]]

    def _to_store(self, case: Case, scores: list[Score]) -> list[Score]:
        for score in scores:
            score.details = {key: value for key, value in score.details.items() if key not in _STEP_NUMBERS}
        return super()._to_store(case, scores)


async def _as_page(targets: list[Target]) -> AsyncIterator[list[Target]]:
    yield targets


def _listed(name: str, traces: Sequence[Any], count: int) -> _Listed:
    ids, spans = [trace["trace_id"] for trace in traces], sum(trace["span_count"] for trace in traces)
    return _Listed(name, traces[0]["session_id"], ids, count, spans, traces[-1]["status_code"] == "ERROR")


def _renamed(score: Score, metric: str) -> Score:
    return score if metric == score.metric else score.model_copy(update={"metric": metric})
