"""Scoring a stored experiment or project."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace

from a2e.client import Client
from a2e.records.datasets import Sample
from a2e.records.experiments import GRADED, Experiment, Trial
from a2e.records.scores import MetricInfo
from a2e.records.trajectory import Trajectory
from a2e_eval.judge.client import Judge
from a2e_eval.metric import Case, Metric, Options
from a2e_eval.metrics.correct import task_succeeded
from a2e_eval.policy import stored_policy
from a2e_eval.scoring.case import usable_judges
from a2e_eval.scoring.diagnosis import diagnosis
from a2e_eval.scoring.evaluation import Evaluation, Settings, Target, Totals
from a2e_eval.scoring.projects import ProjectEvaluation, SessionEvaluation
from a2e_eval.scoring.selection import Sampler, Selection
from a2e_monitor.models.neutral import Model

TRIALS_IN_PAGE = 100


def options_for(experiment: Experiment, metrics: Mapping[str, MetricInfo]) -> Options:
    """The policy, the limit on turns and the headline with which the experiment ran."""
    first = experiment.evaluators[0] if experiment.evaluators else None
    return Options(
        policy=stored_policy(experiment),
        max_turns=experiment.setup.max_turns,
        headline=task_succeeded.info if first is None else metrics.get(first) or MetricInfo(name=first),
    )


async def evaluate_experiment(
    client: Client,
    experiment: Experiment,
    metrics: Sequence[Metric],
    judges: Sequence[Model | Judge] = (),
    settings: Settings | None = None,
) -> Totals:
    """Score the graded trials, skipping what is scored. When it is cancelled, what was finished is kept."""
    settings = settings or Settings()
    known = await client.metric_descriptions() | {metric.name: metric.info for metric in metrics}
    options = options_for(experiment, known)
    options = replace(options, k=settings.k, policy=settings.policy or options.policy)
    if not experiment.evaluators:
        # It was made by another client, such as Phoenix's, so take the headline from the server's summary.
        summary = await client.summary(experiment.id)
        if summary.headline:
            options = replace(options, headline=known.get(summary.metrics[summary.headline].name, options.headline))
    if diagnosis not in metrics and any(metric.options and metric.info == options.headline for metric in metrics):
        # Another cut-off or policy changes which trials fail.
        metrics = [*metrics, diagnosis]
    evaluation = Evaluation(client, metrics, usable_judges(judges), settings)
    if await evaluation.is_finished({"experiment_id": experiment.id}, options):
        return evaluation.totals
    samples = {each.id: each for each in await client.samples(experiment.dataset_id, experiment.dataset_version_id)}

    async def targets() -> AsyncIterator[list[Target]]:
        async for trials, total in pages:
            evaluation.expected = total
            yield [_target(trial, samples.get(trial.sample_id), options) for trial in trials]

    async with aclosing(_chosen_trials(client, experiment.id, settings.selection)) as pages:
        await evaluation.run(targets())
    return evaluation.finish()


def _target(trial: Trial, sample: Sample | None, options: Options) -> Target:
    return Target(Case(sample, trial, Trajectory(trace_id=trial.trace_id or ""), options), trial.scores)


async def _chosen_trials(
    client: Client, experiment_id: str, selection: Selection
) -> AsyncGenerator[tuple[list[Trial], int], None]:
    """Pages of graded trials, each with the best count of all of them so far.

    A selection is one page, because a sample is drawn from all, and new scores change what a query matches.
    """
    page, count, total = list[Trial](), 0, 0
    async with aclosing(client.trials(experiment_id, selection.query)) as trials:
        async for trial in trials:
            if trial.status in GRADED:
                page.append(trial)
            if len(page) == TRIALS_IN_PAGE and selection.is_everything:
                total = total or await client.trial_count(experiment_id)
                yield page, total
                page, count = [], count + len(page)
    sampler = Sampler(selection.sample)
    sampler.see({trial.sample_id for trial in page})
    page = [trial for trial in page if sampler.takes(trial.sample_id)]
    yield page, count + len(page)


async def evaluate_project(
    client: Client,
    project: str,
    metrics: Sequence[Metric],
    judges: Sequence[Model | Judge] = (),
    settings: Settings | None = None,
) -> Totals:
    """The same for a project's plain traces or sessions. One that has gained spans is scored again."""
    settings = settings or Settings()
    kind = SessionEvaluation if settings.selection.sessions else ProjectEvaluation
    return await kind(client, metrics, usable_judges(judges), settings, project=project).run_project()
