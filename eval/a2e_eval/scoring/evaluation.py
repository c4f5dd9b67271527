"""One pass over stored cases: read their trajectories over REST, score what is left, and write the scores back."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable, Container, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from a2e.batching import read_ahead
from a2e.client import Client
from a2e.errors import A2EError, UsageError
from a2e.records.policy import Policy
from a2e.records.scores import MetricInfo, Score
from a2e.records.summary import ProjectSummary
from a2e.records.trajectory import Trajectory
from a2e.records.usage import Usage, total_usage
from a2e.terminal import say
from a2e_eval.experiment_data import missing_trace
from a2e_eval.judge.client import Judge
from a2e_eval.judge.rubric import Rubric
from a2e_eval.metric import Case, Metric, Options
from a2e_eval.scoring.case import score_case
from a2e_eval.scoring.last_pass import LastPass
from a2e_eval.scoring.pending import Pending, pending
from a2e_eval.scoring.selection import Selection

_BATCH = 3000
_MOST_EXAMPLES = 10


@dataclass(frozen=True)
class Settings:
    """With `dry_run` nothing is stored. `progress` is told how many of the targets that need work are done."""

    k: int = Options.k
    policy: Policy | None = None
    force: bool = False
    dry_run: bool = False
    concurrency: int = 8
    progress: Callable[[int, int | None], None] = lambda done, total: None
    labelled: bool = False
    """Score only the cases that people labelled, and store nothing: stored scores would mix two rubrics."""
    questions: Container[str] = ()
    """The metrics whose new scores are counted in `Totals.answers`."""
    selection: Selection = field(default_factory=Selection)


@dataclass
class Answers:
    """The new answers to a yes-or-no question, with the first few that are yes."""

    answered: int = 0
    yes: int = 0
    examples: list[Score] = field(default_factory=list)


@dataclass
class Totals:
    """What one evaluation did. `targets` counts trials or traces, and `skipped` those that were already scored."""

    targets: int = 0
    skipped: int = 0
    scores: int = 0
    errors: int = 0
    judge_usage: Usage | None = None
    """What was spent now, without what earlier scoring cost."""
    fresh: list[Score] = field(default_factory=list)
    before: list[Score] = field(default_factory=list)
    """With `Settings.labelled`, the stored scores and labels of the cases that were scored. `fresh` has the new."""
    answers: dict[str, Answers] = field(default_factory=lambda: defaultdict(Answers))
    not_applicable: int = 0
    summary: ProjectSummary | None = None
    """For a project: all the scores, old and new, of the traces or sessions that were chosen."""

    def count(self, scores: Sequence[Score], settings: Settings) -> None:
        self.scores += len(scores)
        self.errors += sum(score.state == "error" for score in scores)
        self.not_applicable += sum(score.state == "not_applicable" for score in scores)
        self.fresh += scores if settings.labelled else ()
        for score in scores:
            if score.metric in settings.questions and score.value is not None:
                answers = self.answers[score.metric]
                answers.answered += 1
                answers.yes += bool(score.value)
                if score.value and len(answers.examples) < _MOST_EXAMPLES:
                    answers.examples.append(score)


@dataclass(frozen=True)
class Target:
    case: Case
    """Its trajectory is a placeholder. The real one is fetched only if there is something to score."""
    stored: Sequence[Score]


@dataclass
class Evaluation:
    client: Client
    metrics: Sequence[Metric]
    judges: Sequence[Judge]
    settings: Settings
    totals: Totals = field(default_factory=Totals)
    unsaved: list[Score] = field(default_factory=list)
    done: int = 0
    expected: int | None = None
    """How many targets there will be, if that is known."""
    _last_pass: LastPass | None = None

    async def is_finished(self, scope: dict[str, str], *inputs: object) -> bool:
        """Whether this very pass has finished before and nothing has changed since. If so, `totals` is complete.

        `scope` names the project or experiment, and `inputs` is whatever else the subclass or caller depends on.
        """
        settings = self.settings
        if settings.dry_run or settings.labelled or not settings.selection.is_everything:
            return False
        metrics = [(each.info, each.options, isinstance(each, Rubric) and each.file_digest) for each in self.metrics]
        own = metrics, [judge.name for judge in self.judges], settings.k, settings.policy
        self._last_pass = await LastPass.of(self.client, scope, type(self).__name__, [own, inputs])
        if settings.force or not (finished := self._last_pass.recall()):
            return False
        self.totals = Totals(finished.targets, skipped=finished.targets, summary=finished.summary)
        return True

    async def run(self, pages: AsyncIterable[Sequence[Target]]) -> None:
        """It may be called again with more. When it is cancelled, what was finished is kept."""
        if self.settings.labelled:
            self.settings = replace(self.settings, force=True, dry_run=True)
        turn = asyncio.Lock()
        try:
            async with aclosing(self._cases(pages)) as queue, asyncio.TaskGroup() as group:
                for _ in range(self.settings.concurrency):
                    group.create_task(self._work(queue, turn))
        except* A2EError as errors:
            self.unsaved.clear()
            raise errors.exceptions[0] from None
        finally:
            await self._save()

    def finish(self) -> Totals:
        if self.settings.labelled and not self.totals.targets:
            names = " or ".join(sorted(metric.name for metric in self.metrics))
            raise UsageError(f"No case has a label on {names}. A rubric finds its labels by its name.")
        if self._last_pass and not self.totals.errors:
            summary = self.totals.summary and self.totals.summary.model_copy(update={"judge_usage": None})
            self._last_pass.remember(self.totals.targets, summary)
        return self.totals

    async def _cases(self, pages: AsyncIterable[Sequence[Target]]) -> AsyncGenerator[tuple[Case, Pending], None]:
        """The server reads the next batches while this one is scored."""
        async with aclosing(read_ahead(self._batches(pages), 2)) as batches:
            async for batch in batches:
                for each in batch:
                    yield each

    async def _batches(self, pages: AsyncIterable[Sequence[Target]]) -> AsyncIterator[list[tuple[Case, Pending]]]:
        """The cases that have something left to score, with their trajectories."""
        async for targets in pages:
            work = await self._left_of(targets)
            waiting = iter(work)
            async for batch in self._trajectories([target.case for target, _ in work]):
                yield [
                    (replace(target.case, trajectory=trajectory, stored=target.stored), left)
                    for trajectory, (target, left) in zip(batch, waiting, strict=False)
                ]

    async def _left_of(self, targets: Sequence[Target]) -> list[tuple[Target, Pending]]:
        if self.settings.labelled:
            targets, self.expected = [target for target in targets if _has_label(target, self.metrics)], None
            self.totals.before += [score for target in targets for score in target.stored]
        names = [judge.name for judge in self.judges]
        work = [
            (target, left)
            for target in targets
            if (left := pending(self.metrics, target.case, () if self.settings.force else target.stored, names)).metrics
        ]
        if work and self.totals.targets == self.totals.skipped and not self.settings.dry_run:
            await self.client.save_scores([], self._descriptions())
        self.totals.targets += len(targets)
        self.totals.skipped += len(targets) - len(work)
        self._report_progress()
        return work

    async def _work(self, queue: AsyncIterator[tuple[Case, Pending]], turn: asyncio.Lock) -> None:
        while True:
            async with turn:
                await asyncio.sleep(0)  # Code metrics never wait, so requests would not advance between cases.
                if (taken := await anext(queue, None)) is None:
                    return
            case, left = taken
            scores = await self._scores(case, left)
            if paid := [score.usage for score in scores if score.usage]:
                self.totals.judge_usage = total_usage(filter(None, [self.totals.judge_usage, *paid]))
            add_earlier_spend(case.stored, scores)
            self.unsaved += self._to_store(case, scores)
            self.totals.count(scores, self.settings)
            if paid or len(self.unsaved) >= _BATCH:
                await self._save()
            self.done += 1
            self._report_progress()

    def _descriptions(self) -> list[MetricInfo]:
        return [metric.info for metric in self.metrics]

    def _to_store(self, case: Case, scores: list[Score]) -> list[Score]:
        return scores

    def _report_progress(self) -> None:
        self.settings.progress(self.done, self.expected and max(self.done, self.expected - self.totals.skipped))

    async def _scores(self, case: Case, left: Pending) -> list[Score]:
        """Score one case. An optional judge that turns out to be unusable is dropped, along with its error scores."""
        judges = self.judges
        scores = await score_case(left.metrics, case, judges, answered=left.answered)
        if any(judge.fatal for judge in judges):
            self._last_pass = None
        # A misspelt judge is never asked again, so its errors would stay in the summary for good.
        unknown = {judge.name for judge in judges if judge.fatal and judge.fatal.status in (400, 404)}
        scores = [score for score in scores if score.state != "error" or score.source not in unknown]
        if not (lost := [judge for judge in judges if judge.optional and judge.fatal]):
            return scores
        for judge in lost:
            if judge in self.judges:
                self.judges = [other for other in self.judges if other is not judge]
                say(f"Going on without {f'the judge {judge.name}' if self.judges else 'a judge'}. {judge.fatal}")
        names = {judge.name for judge in lost}
        kept = [score for score in scores if score.state != "error" or score.source not in names]
        if self.judges:
            return kept
        paid = [score for score in kept if score.kind == "judge" and (score.usage or score.state == "scored")]
        return paid + await score_case(left.metrics, replace(case, stored=[*case.stored, *paid]))

    def _trajectories(self, cases: Sequence[Case]) -> AsyncIterator[list[Trajectory]]:
        """One for each case, in batches."""
        return self._read([case.trajectory.trace_id for case in cases])

    async def _read(self, trace_ids: Sequence[str]) -> AsyncIterator[list[Trajectory]]:
        waiting = iter(trace_ids)
        async for batch in self.client.trajectories(trace_ids):
            yield [found or missing_trace(trace_id) for found, trace_id in zip(batch, waiting, strict=False)]

    async def _save(self) -> None:
        batch, self.unsaved = self.unsaved, []
        if batch and not self.settings.dry_run:
            try:
                change = await self.client.save_scores(batch)
            except asyncio.CancelledError:
                self.unsaved += batch
                raise
            if self._last_pass:
                self._last_pass.fingerprint += change


def _has_label(target: Target, metrics: Sequence[Metric]) -> bool:
    names = {metric.name for metric in metrics}
    return any(score.kind == "human" and score.state == "scored" and score.metric in names for score in target.stored)


def add_earlier_spend(stored: Sequence[Score], fresh: Sequence[Score]) -> None:
    """A new score replaces the stored one, so it takes over that one's usage, and the total stays right."""
    spent = {(score.metric, score.kind, score.source): score.usage for score in stored if score.usage}
    for score in fresh if spent else ():
        if earlier := spent.get((score.metric, score.kind, score.source)):
            score.usage = total_usage(filter(None, [earlier, score.usage]))
