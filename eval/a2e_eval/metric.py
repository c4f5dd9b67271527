"""The metric API. A metric is a function of one `Case`, with a docstring."""

import inspect
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol, TypeAlias, get_args

from pydantic_core import to_jsonable_python

from a2e.errors import A2EError, UsageError
from a2e.records.base import JsonObject
from a2e.records.datasets import Sample
from a2e.records.experiments import Outcome, Trial
from a2e.records.policy import Policy
from a2e.records.scores import Direction, MetricInfo, Part, ReasonCode, Scale, Score
from a2e.records.trajectory import Evidence, Trajectory
from a2e_eval.steps import Step, steps_of
from a2e_eval.thinking import without_thinking

__all__ = ["Case", "NotApplicable", "Result", "metric"]

ENTRY_POINT_GROUP = "a2e.metrics"

Option: TypeAlias = Literal["k", "policy"]


class NotApplicable(Exception):
    """Raised by a metric that has nothing to measure in this case. Its text tells the reader why."""

    def __init__(
        self, reason: str, span_ids: Sequence[str] = (), *, reason_code: ReasonCode = "nothing_to_measure"
    ) -> None:
        super().__init__(reason)
        self.span_ids = span_ids
        self.reason_code = reason_code


def error_text(error: BaseException) -> str:
    return str(error) if isinstance(error, A2EError) else f"{type(error).__name__}: {error}"


@dataclass(frozen=True)
class Result:
    """A value with its reason and its evidence. With no `span_ids`, the score cites the trace's root."""

    value: float | None
    explanation: str = ""
    label: str | None = None
    span_ids: Sequence[str] = ()
    details: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class Options:
    """What a run or a command sets for all its cases."""

    k: int = 5
    policy: Policy | None = None
    max_turns: int | None = None
    headline: MetricInfo | None = None
    """The metric that says whether a trial failed. When unset, it is the first of those being scored."""


class Verifier(Protocol):
    async def verify(self, case: "Case", statements: Sequence[str]) -> list[Result]:
        """Whether each statement is true of the conversation (1 or 0), in one call. Raises when the judge fails."""


@dataclass(frozen=True)
class Case:
    """All that a metric may look at. A plain trace has no sample and no trial."""

    sample: Sample | None
    trial: Trial | None
    trajectory: Trajectory
    options: Options = field(default_factory=Options)
    judge: Verifier | None = None
    """Given only to an `async def` metric, and only when there is a judge."""
    stored: Sequence[Score] = ()
    """The scores that it had before, when it is scored again."""

    @property
    def output(self) -> str | None:
        """The agent's final reply, exactly as it wrote it; `None` when it gave none."""
        return self.trial.output if self.trial else self.trajectory.output

    @cached_property
    def answer(self) -> str:
        """The final reply without its thinking, such as `<think>…</think>`; empty when nothing is left."""
        return without_thinking(self.output or "").strip()

    @property
    def broke_off(self) -> bool:
        """Whether an error or a limit ended the run."""
        return self.trial.status != "completed" if self.trial else self.trajectory.error is not None

    @cached_property
    def steps(self) -> list[Step]:
        return steps_of(self.trajectory, self.output, self.sample.input if self.sample else None)

    @property
    def answer_span_ids(self) -> list[str]:
        """The span of the agent's last message, if it has one."""
        said = [step.span_id for step in self.steps if step.kind == "assistant" and step.span_id]
        return said[-1:]

    @property
    def question_count(self) -> int:
        """How many times the user spoke."""
        return sum(step.kind == "user" for step in self.steps)

    def need_sample(self) -> Sample:
        if self.sample is None:
            raise NotApplicable("The trace belongs to no sample, so there is no reference.")
        return self.sample

    def need_expected(self) -> str:
        expected = self.need_sample().expected
        if expected is None:
            raise NotApplicable("The sample has no expected answer.")
        return expected

    def need_outcome(self) -> Outcome:
        if self.trial is None or self.trial.outcome is None:
            raise NotApplicable("No outcome was recorded.")
        return self.trial.outcome

    def need(self, *evidence: Evidence) -> None:
        """Raise `NotApplicable` if a gap hides any of this evidence. No gap hides a trial's stored answer."""
        for gap in self.trajectory.gaps:
            if (set(evidence) - ({"output"} if self.trial else set())).intersection(gap.affects):
                raise NotApplicable(
                    f"The trace has a gap ({gap.code}): {gap.message}", gap.span_ids, reason_code="trace_gap"
                )


Returned: TypeAlias = Result | float
Function: TypeAlias = Callable[[Case], Returned | Awaitable[Returned]]


@dataclass(frozen=True, kw_only=True)
class Metric:
    """It is not applicable if a gap in the trace hides any of `needs`, and is rescored if any of `options` changes."""

    info: MetricInfo
    needs: Sequence[Evidence] = ()
    options: Sequence[Option] = ()

    @property
    def name(self) -> str:
        return self.info.name


@dataclass(frozen=True, kw_only=True)
class CodeMetric(Metric):
    function: Function
    reference: str | None = field(default=None, compare=False)
    """For a user's metric, the name by which another process can load it."""
    blocks: bool = False
    """For a built-in metric, that it waits on another process, so it must not run on the event loop."""

    def __call__(self, case: Case) -> Returned | Awaitable[Returned]:
        return self.function(case)

    @cached_property
    def is_built_in(self) -> bool:
        return self.reference is None and str(getattr(self.function, "__module__", "")).startswith("a2e_eval.")

    def checked(self, returned: object) -> Result:
        """What the function returned, as plain data. Raises `ValueError` for a value that is not on the scale."""
        result = returned if isinstance(returned, Result) else Result(returned)  # type: ignore[arg-type]
        value, scale = result.value, self.info.scale
        if value is not None or not result.label:
            if value is None or not hasattr(value, "__float__") or not math.isfinite(value := float(value)):
                raise ValueError(f"it returned {value!r}, not a finite number. To give none, raise NotApplicable.")
            if (scale == "pass_fail" and value not in (0, 1)) or (scale == "ratio" and not 0 <= value <= 1):
                raise ValueError(f"it returned {value:g}, which is off its scale, {scale}.")
        if self.is_built_in and not result.details:
            return result
        details = to_jsonable_python(result.details, inf_nan_mode="null") if result.details else {}
        return Result(value, result.explanation, result.label, list(result.span_ids or ()), details)


def metric(
    *,
    part: Part = "correct",
    direction: Direction = "higher",
    scale: Scale = "number",
    needs: Sequence[Evidence] = (),
    options: Sequence[Option] = (),
    version: int = 1,
    name: str | None = None,
) -> Callable[[Function], CodeMetric]:
    """Make a metric of a function that takes a `Case` and returns a number, a bool or a `Result`.

    The docstring's first paragraph is the description that users see. Raise `version` when the rule changes, and
    `a2e eval` scores again. `NotApplicable` gives that state, and any other exception the state `error`.
    """
    if not set(needs) <= set(get_args(Evidence)):
        raise UsageError(f"`needs` takes a list of these: {', '.join(get_args(Evidence))}. It got {needs!r}.")

    def decorate(function: Function) -> CodeMetric:
        description = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
        info = MetricInfo(
            name=name or function.__name__,
            description=description,
            part=part,
            direction=direction,
            scale=scale,
            version=version,
        )
        return CodeMetric(info=info, needs=needs, options=options, function=function)

    return decorate
