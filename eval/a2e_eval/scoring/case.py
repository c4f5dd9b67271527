"""Scoring one case: code first, then one call for each part and judge, then the diagnosis."""

import asyncio
import inspect
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from pydantic_core import to_jsonable_python

from a2e.records.base import JsonObject, digest
from a2e.records.experiments import GRADED
from a2e.records.scores import Kind, MetricInfo, Part, ReasonCode, Score
from a2e.records.usage import Usage, total_usage
from a2e_eval.judge.client import Judge, Verification
from a2e_eval.judge.rubric import Rubric
from a2e_eval.metric import Case, CodeMetric, Metric, NotApplicable, Result, error_text
from a2e_eval.scoring.diagnosis import Diagnosis, diagnose, shows_failure
from a2e_eval.scoring.isolation import MetricTimeout, run_metric
from a2e_eval.statistics.verdicts import DIAGNOSIS, has_failed
from a2e_monitor.models.neutral import Model

Answered = Container[tuple[str, str]]
"""The (metric name, judge name) pairs that already have a score."""

NO_JUDGE = "There is no judge. Name one with --judge-model or A2E_JUDGE_MODEL."


def needs_judge(metrics: Iterable[Metric]) -> bool:
    """Whether any of them may call a judge. The diagnosis uses one that is there, but does not ask for one."""
    return any(isinstance(metric, Rubric) or may_verify(metric) for metric in metrics)


def may_verify(metric: Metric) -> bool:
    """Whether it is an `async def` metric, which may ask the judge through `case.judge.verify`."""
    return isinstance(metric, CodeMetric) and inspect.iscoroutinefunction(metric.function)


def usable_judges(judges: Iterable[Model | Judge]) -> list[Judge]:
    """The models as judges, without duplicates and without scripted models."""
    wrapped = (judge if isinstance(judge, Judge) else Judge(judge) for judge in judges)
    return list({judge.name: judge for judge in wrapped if not judge.model.scripted}.values())


async def score_case(
    metrics: Sequence[Metric], case: Case, judges: Sequence[Model | Judge] = (), *, answered: Answered = ()
) -> list[Score]:
    """A score for each metric, and for each judge where one is needed. An ungraded trial gets none.

    If a metric or a judge fails, that is a score in state `error`, never an exception. Pairs in `answered` are skipped.
    """
    if case.trial and case.trial.status not in GRADED:
        return []
    usable = usable_judges(judges)
    rubrics = [metric for metric in metrics if isinstance(metric, Rubric)]
    scores = await _score_with_code([metric for metric in metrics if isinstance(metric, CodeMetric)], case, usable)

    diagnosis = next((metric for metric in metrics if isinstance(metric, Diagnosis)), None)
    if diagnosis is None:
        return scores + await _score_with_judges(rubrics, case, usable, answered)

    if shown := _guarded(lambda: shows_failure(case)):
        return [*scores, *await _score_with_judges(rubrics, case, usable, answered), _to_score(diagnosis, case, shown)]

    headline = case.options.headline or next((metric.info for metric in metrics if metric is not diagnosis), None)
    judged_headline = any(headline and rubric.name == headline.name and rubric.info == headline for rubric in rubrics)
    by_code = None
    if judged_headline or _failed(case, scores, headline):
        by_code = _diagnose_with_code(case, scores, headline)
        if by_code is None:
            # To save a call, the judge diagnoses along with the headline score. On a pass that is dropped below.
            rubrics.append(diagnosis.rubric)
    scores += await _score_with_judges(rubrics, case, usable, answered)
    if not (failed := _failed(case, scores, headline)):
        by_code = NotApplicable("The trial passed." if failed is False else "Nothing says that the trial failed.")
        scores = _drop_metric(scores, diagnosis.name)
    elif by_code is None and any(_is_diagnosis_by_code(score) for score in case.stored):
        by_code = NotApplicable("Code no longer finds the cause.")  # Or the stored one would outrank the judge's.
    if by_code is not None:
        scores.append(_to_score(diagnosis, case, by_code))
    return scores


def basis_of(metric: Metric, case: Case) -> str | None:
    """A digest of what a score depends on besides the metric's version. When it changes, the score is out of date."""
    basis: JsonObject = {}
    for name in metric.options:
        basis[name] = to_jsonable_python(getattr(case.options, name))
    if isinstance(metric, Rubric) and metric.file_digest:
        basis["rubric"] = metric.file_digest
    if case.trial is None:
        # A plain trace may still be growing.
        basis["spans"] = case.trajectory.span_count
    if not basis:
        return None
    return digest(basis)[:12] if basis.get("policy") else _short_digest(*basis.items())


@lru_cache(maxsize=1024)
def _short_digest(*items: tuple[str, object]) -> str:
    """Few differ, and a pass asks for one for every score, stored or new."""
    return digest(dict(items))[:12]


def _failed(case: Case, fresh: Sequence[Score], headline: MetricInfo | None) -> bool | None:
    scores = {(score.metric, score.kind, score.source): score for score in [*case.stored, *fresh]}
    return has_failed(scores.values(), headline, broke_off=case.broke_off)


def _diagnose_with_code(case: Case, fresh: Sequence[Score], headline: MetricInfo | None) -> Result | Exception | None:
    by_code = {score.metric: score for score in [*case.stored, *fresh] if score.kind == "code"}
    verdict = by_code.get(headline.name) if headline else None
    return _guarded(lambda: diagnose(case, headline, verdict if verdict and verdict.value is not None else None))


def _is_diagnosis_by_code(score: Score) -> bool:
    return (score.metric, score.kind, score.state) == (DIAGNOSIS, "code", "scored")


def _guarded(find: Callable[[], Result | None]) -> Result | Exception | None:
    try:
        return find()
    except Exception as error:  # noqa: BLE001 - stored as the score's state
        return error


def _drop_metric(scores: Sequence[Score], name: str) -> list[Score]:
    """The scores without one metric's. Its judge usage moves to a remaining score, so that no spend is lost."""
    kept = [score for score in scores if score.metric != name]
    for dropped in scores:
        same_judge = next((score for score in kept if score.source == dropped.source), None)
        if dropped.metric == name and dropped.usage and same_judge:
            same_judge.usage = total_usage(filter(None, [same_judge.usage, dropped.usage]))
    return kept


async def _score_with_code(metrics: Sequence[CodeMetric], case: Case, judges: Sequence[Judge]) -> list[Score]:
    outcomes: list[tuple[CodeMetric, Result | Exception, Usage | None]] = []
    for metric in metrics:
        verification = Verification(judges[0]) if judges and may_verify(metric) else None
        outcome: Result | Exception
        try:
            case.need(*metric.needs)
            outcome = await run_metric(metric, case, verification)
            if verification and verification.usage:
                outcome = replace(outcome, details=outcome.details | {"judge": judges[0].name})
        except Exception as error:  # noqa: BLE001 - stored as the score's state
            # A traceback holds the frames that hold the error: a cycle, which keeps the case until the next collection.
            outcome = error.with_traceback(None)
        outcomes.append((metric, outcome, verification.usage if verification else None))
    # Making the records one after the other, and not between metrics, takes a third less time.
    return [_to_score(metric, case, outcome, usage=usage) for metric, outcome, usage in outcomes]


async def _score_with_judges(
    rubrics: Sequence[Rubric], case: Case, judges: Sequence[Judge], answered: Answered
) -> list[Score]:
    scores = []
    calls: dict[tuple[Judge, Part], list[Rubric]] = {}
    for rubric in rubrics:
        to_ask = [judge for judge in judges if (rubric.name, judge.name) not in answered]
        try:
            rubric.check(case)
            if not judges:
                raise NotApplicable(NO_JUDGE, reason_code="no_judge")
        except NotApplicable as reason:
            sources = [judge.name for judge in to_ask] if judges else [""]
            scores += [_to_score(rubric, case, reason, "judge", source) for source in sources]
        else:
            for judge in to_ask:
                calls.setdefault((judge, rubric.info.part), []).append(rubric)

    async def ask(judge: Judge, asked: Sequence[Rubric]) -> list[Score]:
        outcomes, usage = await judge.ask(asked, case)
        return [
            _to_score(rubric, case, outcomes[rubric.name], "judge", judge.name, usage if rubric is asked[0] else None)
            for rubric in asked
        ]

    for given in await asyncio.gather(*(ask(judge, asked) for (judge, _), asked in calls.items())) if calls else ():
        scores += given
    return scores


def _to_score(
    metric: Metric,
    case: Case,
    outcome: Result | Exception,
    kind: Kind = "code",
    source: str = "",
    usage: Usage | None = None,
) -> Score:
    basis = {"basis": digested} if (digested := basis_of(metric, case)) else {}
    fields: JsonObject = {
        "target": "trial" if case.trial else "trace",
        "target_id": case.trial.id if case.trial else case.trajectory.trace_id,
        "metric": metric.info.name,
        "version": metric.info.version,
        "kind": kind,
        "source": source,
        "usage": usage,
    }
    if isinstance(outcome, Result):
        try:
            return Score(
                **fields,
                value=outcome.value,
                label=outcome.label,
                explanation=outcome.explanation,
                span_ids=list(dict.fromkeys(filter(None, outcome.span_ids or [case.trajectory.root_span_id or ""]))),
                details=outcome.details | basis,
            )
        except (ValueError, TypeError) as error:
            outcome = error
    if isinstance(outcome, NotApplicable):
        score = Score(**fields, state="not_applicable", reason_code="nothing_to_measure", details=basis)
        # A user's metric may have put anything in these, which must not raise here.
        vars(score).update(reason_code=outcome.reason_code, explanation=str(outcome), span_ids=list(outcome.span_ids))
        return score
    reason: ReasonCode = "timeout" if isinstance(outcome, MetricTimeout) else "failed"
    score = Score(**fields, state="error", reason_code=reason, details=basis)
    score.explanation = error_text(outcome)
    return score
