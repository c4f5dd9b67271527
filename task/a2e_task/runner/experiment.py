"""One experiment: its missing trials run concurrently, and each is stored and scored as it ends."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from math import ceil
from typing import Literal

from a2e.batching import GroupCommit
from a2e.client import Client
from a2e.errors import A2EError, InfraError, UsageError
from a2e.records.comparison import Verdict
from a2e.records.datasets import Sample
from a2e.records.experiments import Adaptation, Experiment, TrialStatus
from a2e.records.summary import COMPLETION
from a2e_eval.metric import Case, Options
from a2e_eval.scoring.case import score_case
from a2e_eval.scoring.stored import evaluate_experiment
from a2e_monitor.models.blame import Cause
from a2e_monitor.storing import store_traces
from a2e_task.runner.concurrency import grace_period, run_together, run_until
from a2e_task.runner.events import ExperimentEnded, ExperimentStarted, Listener, RequestsAdapted, TrialEnded
from a2e_task.runner.executor import Executor, Workers
from a2e_task.runner.plan import ExperimentPlan
from a2e_task.runner.progress import Progress
from a2e_task.runner.trial import TrialResult

# Code scores that are ready this soon go in the trial's own request, which saves a request for each trial.
_QUICK_SCORES_S = 0.5
# After a halt, a judge's call that is already paid for has this long to finish.
_JUDGE_GRACE_S = 30
_MISTYPED = (Cause.KEY, Cause.ACCESS, Cause.MODEL, Cause.ADDRESS, Cause.INCOMPATIBLE)

Statuses = dict[tuple[str, int], TrialStatus | Literal["taken"]]
"""By sample id and repeat: the stored status, or that a worker of this runner has taken the trial."""


class NeedsNewRun(UsageError):
    """The fix changes the experiment's set-up, so resuming it cannot help."""


@dataclass
class ExperimentRunner:
    plan: ExperimentPlan
    experiment: Experiment
    client: Client
    halt: asyncio.Event
    emit: Listener
    spent_by_others_usd: float = 0
    """What the other experiments under the same cap have spent."""
    _progress: Progress = field(default_factory=Progress)
    _fault: A2EError | None = None
    _is_mistyped: bool = False
    """Whether the fault is a wrong key, model name, address or agent."""

    def __post_init__(self) -> None:
        # Half the workers run while the other half's trials are stored. In one commit, all would wait together.
        self._commits = GroupCommit(self._store, most=max(8, ceil(self.plan.config.concurrency / 2)))

    @property
    def spend_usd(self) -> float:
        return self._progress.spend_usd

    async def run(self, executor: Executor, *, is_new: bool) -> None:
        """Run the trials that are missing or were not graded. The cap, `halt` or a sure verdict ends it sooner.

        Raises a fault that every trial would meet, such as an empty account.
        """
        statuses = await self._begin(is_new=is_new)
        progress = self._progress
        await self.emit(ExperimentStarted(self.experiment, progress))
        await self._check_judges()
        spent_usd = progress.spend_usd + self.spent_by_others_usd
        async with (
            executor.start(self.plan, self.experiment, spent_usd, self.halt) as workers,
            workers.under_way.kept_by_server(self.client, self.experiment.id),
        ):
            count = min(self.plan.config.concurrency, progress.planned - progress.done)
            # A retry can withdraw an early verdict. The samples that were skipped for it then get another round.
            while (first := next(rest := self._queue(statuses), None)) and not self._must_stop(workers):
                queue = chain([first], rest)
                await run_together([self._work(workers, queue) for _ in range(count)])
        delete = is_new and self._is_mistyped and progress.is_empty
        await (self.client.delete_experiment(self.experiment.id) if delete else self._store_status())
        await self.emit(ExperimentEnded(progress, deleted=delete))
        if self._fault:
            raise self._fault

    async def _begin(self, *, is_new: bool) -> Statuses:
        """Mark the experiment as running. On a resume, first score the stored trials that lack scores."""
        plan, client, experiment = self.plan, self.client, self.experiment
        await client.save_scores([], [metric.info for metric in plan.metrics])
        await (client.create_experiment(experiment) if is_new else client.set_status(experiment.id, "running"))
        statuses = await self._count_stored_trials()
        # A judge may have failed last time, and the policy may have changed.
        if statuses and (self._progress.unscored or plan.judges or plan.config.policy):
            await run_until(self.halt.wait(), evaluate_experiment(client, experiment, plan.metrics, plan.judges))
            await self._count_stored_trials()
        return statuses

    async def _count_stored_trials(self) -> Statuses:
        planned, headline = len(self.experiment.sample_ids) * self.experiment.repeats, self.plan.metrics[0].info
        can_pass = headline.scale == "pass_fail" and headline.name != COMPLETION
        self._progress = Progress(planned, headline.name if can_pass else None)
        statuses: Statuses = {}
        async for trial in self.client.trials(self.experiment.id):
            self._progress.add(trial, will_retry=True)
            statuses[trial.sample_id, trial.repeat] = trial.status
            if self.plan.early_stop:
                self.plan.early_stop.add(trial)
        return statuses

    def _queue(self, statuses: Statuses) -> Iterator[tuple[Sample, int]]:
        """Every sample runs once before any runs twice, so a run that is cut short is still a fair one.

        A run that may stop early tests whole samples, so it runs a sample's repeats together. Retries come last, so
        that a few samples which a provider always refuses cannot block the rest.
        """
        samples, repeats = self.plan.selection.chosen, range(1, self.experiment.repeats + 1)
        for wanted in ((None, "cancelled"), ("infra_error",)):
            by_repeat = ((sample, repeat) for repeat in repeats for sample in samples)
            for sample, repeat in product(samples, repeats) if self.plan.early_stop else by_repeat:
                if statuses.get((sample.id, repeat)) in wanted and self._is_needed(sample):
                    statuses[sample.id, repeat] = "taken"
                    yield sample, repeat

    @property
    def _verdict(self) -> Verdict:
        return self.plan.early_stop.verdict if self.plan.early_stop else "cannot_tell"

    def _is_needed(self, sample: Sample) -> bool:
        """A candidate that is better on the whole may still fail a sample that must pass."""
        return self._verdict == "cannot_tell" or (self._verdict == "better" and sample.must_pass)

    def _must_stop(self, workers: Workers) -> bool:
        return self.halt.is_set() or bool(workers.budget and workers.budget.spent)

    async def _work(self, workers: Workers, queue: Iterator[tuple[Sample, int]]) -> None:
        async with workers.open_worker() as worker:
            for sample, repeat in queue:
                if self._must_stop(workers):
                    return
                workers.under_way.begin(sample.id, repeat)
                try:
                    result = await worker(sample, repeat)
                except A2EError as fault:
                    self._fail(fault, is_mistyped=isinstance(fault, UsageError))
                    return
                if (stop := result.stop) and stop.fatal:
                    # Only a user's own agent stops a run with no cause, or before its clock has started.
                    cannot_start = stop.cause is None or result.trial.latency_s is None
                    self._fail(_error_for(stop.reason, stop.cause), is_mistyped=cannot_start or stop.cause in _MISTYPED)
                result.trial.earlier += workers.under_way.lost_before(result.trial)
                await self._store_and_score(sample, result)
                workers.under_way.end(result.trial)
                if workers.budget and self.plan.judges:
                    workers.budget.charge(sum(each.usage.charged_usd for each in result.trial.scores if each.usage))
                await self._store_adaptations(result.adaptations)
                await self._check_judges()
                self._progress.add(result.trial)
                if self.plan.early_stop:
                    self.plan.early_stop.add(result.trial)
                await self.emit(TrialEnded(result, after_fault=self._fault is not None))

    async def _store_and_score(self, sample: Sample, result: TrialResult) -> None:
        """Store the spans, the trial, then its scores. The trial is paid for, so it never waits for a slow metric."""
        plan, client, trial = self.plan, self.client, result.trial
        options = Options(policy=plan.config.policy, max_turns=plan.limits_for(sample).max_turns)
        scoring = asyncio.create_task(
            score_case(plan.metrics, Case(sample, trial, result.trajectory, options), plan.judges)
        )
        try:
            await asyncio.wait([scoring], timeout=0 if plan.judges else _QUICK_SCORES_S)
            if was_quick := scoring.done():
                trial.scores = scoring.result()
            await self._commits.save(result)
            for name, content in result.artifacts.items():
                await client.save_artifact(trial.id, name, content)
            if not was_quick and await run_until(
                grace_period(self.halt, _JUDGE_GRACE_S if plan.judges else 0), scoring
            ):
                trial.scores = scoring.result()
                await client.save_scores(trial.scores)
        finally:
            scoring.cancel()

    async def _store(self, results: Sequence[TrialResult]) -> None:
        await store_traces(self.client, [result.spans for result in results])
        await self.client.save_trials([result.trial for result in results])

    async def _check_judges(self) -> None:
        for judge in self.plan.judges:
            await self._store_adaptations(judge.adaptations)
            if judge.fatal:
                self._fail(_error_for(f"The judge failed. {judge.fatal}", judge.fatal.cause))

    async def _store_adaptations(self, adaptations: Iterable[Adaptation]) -> None:
        await store_adaptations(self.client, self.experiment, adaptations, self.emit)

    def _fail(self, fault: A2EError, *, is_mistyped: bool = False) -> None:
        if self._fault is None:
            self._fault, self._is_mistyped = fault, is_mistyped
        self.halt.set()

    async def _store_status(self) -> None:
        progress, set_status, experiment_id = self._progress, self.client.set_status, self.experiment.id
        if self._fault:
            await set_status(experiment_id, "stopped", str(self._fault), "fault")
        elif progress.done == progress.planned and not progress.unscored:
            await set_status(experiment_id, "finished")
        elif self.halt.is_set():
            await set_status(experiment_id, "stopped", "It was interrupted.", "interrupted")
        elif self._verdict != "cannot_tell":
            reason = f"It is surely {self._verdict} than its baseline, so the other samples did not run."
            await set_status(experiment_id, "stopped", reason, "decided")
        else:
            whose = "its study's" if self.spent_by_others_usd else "its"
            cap = self.plan.config.resource_limits.max_total_cost_usd
            await set_status(experiment_id, "stopped", f"It reached {whose} cap of ${cap:g}.", "spend_cap")


async def store_adaptations(
    client: Client, experiment: Experiment, adaptations: Iterable[Adaptation], emit: Listener
) -> None:
    """Store and report those that the experiment does not have yet."""
    for adaptation in adaptations:
        if adaptation.key not in (known.key for known in experiment.adaptations):
            experiment.adaptations.append(adaptation)
            await emit(RequestsAdapted(adaptation))
            await client.add_adaptations(experiment.id, [adaptation])


def _error_for(reason: str, cause: Cause | None) -> A2EError:
    if cause is Cause.INCOMPATIBLE:
        return NeedsNewRun(reason)
    return (UsageError if cause and cause.is_wrong_input else InfraError)(reason)
