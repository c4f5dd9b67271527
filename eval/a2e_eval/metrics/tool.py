"""How the agent used its tools."""

import json
from collections.abc import Callable
from functools import lru_cache

from a2e.records.trajectory import ToolCall
from a2e_eval.metric import Case, NotApplicable, Result, metric
from a2e_eval.metrics.calls import (
    differences,
    is_incidental,
    is_lookup,
    is_scratch_work,
    made_calls,
    names,
    pair_up,
    reference_calls,
    repeats,
    span_ids,
    succeeded,
    unknown_calls,
)
from a2e_eval.schemas import bounded_validator


@metric(part="tool", scale="ratio", needs=["tool_calls"])
def tool_recall(case: Case) -> Result:
    """The share of the reference's calls that the agent made, by tool name. A tool expected twice takes two calls."""
    reference = [expected for expected in reference_calls(case) if not is_scratch_work(expected.name, case)]
    if not reference:
        raise NotApplicable("The reference only calculates, and this task is graded by its final state.")
    pairs = pair_up([call for call in case.trajectory.tool_calls if call.executed], reference, case)
    made = [call for _, call in pairs if call]
    text = f"{len(made)} of {len(reference)} expected calls were made."
    if missing := [expected for expected, call in pairs if call is None]:
        text += f" Missing: {names(missing)}."
    return Result(len(made) / len(reference), text, span_ids=span_ids(made))


@metric(part="tool", scale="ratio", needs=["tool_calls"])
def tool_accuracy(case: Case) -> Result:
    """The share of the agent's calls that are of a tool that the reference uses."""
    reference = case.need_sample().expected_calls
    if reference is None:
        raise NotApplicable("The sample has no reference calls.")
    wanted, unknown = {expected.name for expected in reference}, {call.name for call in unknown_calls(case)}
    calls = [call for call in made_calls(case) if call.name in unknown or not is_incidental(call.name, case)]
    if not calls:
        raise NotApplicable("The agent only looked things up, and this task is graded by its final state.")
    wrong = [call for call in calls if call.name not in wanted]
    text = f"{len(calls) - len(wrong)} of {len(calls)} calls are of a tool that the reference uses."
    return Result(
        1 - len(wrong) / len(calls),
        text + (f" Not: {names(wrong)}." if wrong else ""),
        span_ids=span_ids(wrong or calls),
    )


@metric(part="tool", scale="ratio", needs=["tool_calls"])
def arg_correctness(case: Case) -> Result:
    """The share of calls whose arguments are right: equal to the reference's, or else valid for the tool's schema.

    Each reference call is held against the agent's nearest call of that tool. A further call of that tool counts too
    if it changed something. Schemas decide only when no call has a reference.
    """
    calls = made_calls(case)
    reference = [
        expected
        for expected in (case.sample.expected_calls or [] if case.sample else [])
        if expected.arguments is not None and not is_incidental(expected.name, case)
    ]
    checked = [(call, differences(call, wanted, case)) for wanted, call in pair_up(calls, reference, case) if call]
    checked += _further_changes(calls, [call for call, _ in checked], case)
    against = "reference" if checked else "schema"
    if not checked:
        case.need("tools")
        called = {call.name for call in calls}
        tools = [tool for tool in case.trajectory.tools or [] if tool.name in called]
        checks = {tool.name: _schema_check(json.dumps(tool.parameters)) for tool in tools}
        checked = [(call, check(call)) for call in calls if (check := checks.get(call.name))]
    if not checked:
        raise NotApplicable("No call has reference arguments or a schema to be held against.")
    wrong = [(call, faults) for call, faults in checked if faults]
    text = f"{len(checked) - len(wrong)} of {len(checked)} calls have arguments that fit the {against}."
    text += "".join(f" {call.name}: {'; '.join(faults[:3])}." for call, faults in wrong[:3])
    cited = span_ids([call for call, _ in wrong or checked])
    return Result(1 - len(wrong) / len(checked), text, span_ids=cited, details={"against": against})


def _further_changes(calls: list[ToolCall], paired: list[ToolCall], case: Case) -> list[tuple[ToolCall, list[str]]]:
    """A refund of the wrong amount is not undone by a second one of the right amount."""
    tools, seen = {call.name for call in paired if not is_lookup(call.name)}, set(map(id, paired))
    return [
        (
            call,
            min((differences(call, each, case) for each in reference_calls(case) if each.name == call.name), key=len),
        )
        for call in calls
        if call.name in tools and id(call) not in seen and succeeded(call)
    ]


@lru_cache(maxsize=1024)
def _schema_check(schema_text: str) -> Callable[[ToolCall], list[str]] | None:
    """`None` for a schema that is not valid itself: that is not the agent's fault."""
    if (validator := bounded_validator(schema_text)) is None:
        return None
    return lambda call: [
        f"{'.'.join(map(str, fault.path)) or 'arguments'}: {fault.message[:120]}"
        for fault in validator.iter_errors({} if call.arguments is None else call.arguments)
    ]


@metric(part="tool", direction="lower", scale="ratio", needs=["tool_calls", "tools"])
def tool_hallucination(case: Case) -> Result:
    """The share of the agent's calls that are of a tool that was not on offer."""
    calls = made_calls(case)
    if case.trajectory.tools is None:
        raise NotApplicable("The trace does not say which tools were on offer.")
    if unknown := unknown_calls(case):
        text = f"{len(unknown)} of {len(calls)} calls are of a tool that does not exist: {names(unknown)}."
        return Result(len(unknown) / len(calls), text, span_ids=span_ids(unknown))
    return Result(0, "Every call is of a tool that was on offer.", span_ids=span_ids(calls))


@metric(part="tool", direction="none", scale="count", needs=["tool_calls"])
def tool_call_count(case: Case) -> Result:
    """The number of tool calls, failed ones included."""
    calls = case.trajectory.tool_calls
    return Result(len(calls), f"Called: {names(calls)}." if calls else "No tool was called.", span_ids=span_ids(calls))


@metric(part="tool", direction="lower", scale="ratio", needs=["tool_calls"])
def tool_error_rate(case: Case) -> Result:
    """The share of the agent's calls that failed: the tool raised an error, or its result is plainly one."""
    calls = [call for call in made_calls(case) if call.executed or call.error]
    if not calls:
        raise NotApplicable("None of the agent's calls was run.")
    if unsure := [call for call in calls if call.error is None and call.result is None]:
        raise NotApplicable(
            "The spans do not say whether every call worked.", span_ids(unsure), reason_code="trace_gap"
        )
    failed = [call for call in calls if call.error]
    text = f"{len(failed)} of {len(calls)} calls failed: {names(failed)}." if failed else "No call failed."
    return Result(len(failed) / len(calls), text, span_ids=span_ids(failed or calls))


@metric(part="tool", scale="ratio", needs=["tool_calls"])
def self_correction_rate(case: Case) -> Result:
    """Of the times that a tool call failed, the share that the agent corrected with a later call that worked.

    Failures of one tool in a row count once. The correcting call is of the same tool, or of any tool where the failed
    one does not exist. Where the reference never uses a tool, giving it up is right, so its failures do not count.
    """
    calls = made_calls(case)
    if unsure := [call for call in calls if call.error is None and call.executed]:
        raise NotApplicable("The spans do not say whether every call worked.", span_ids(unsure))
    unknown = {call.name for call in unknown_calls(case)}
    reference = case.sample.expected_calls if case.sample else None
    if reference is not None:
        needed = unknown | {expected.name for expected in reference}
        calls = [call for call in calls if succeeded(call) or call.name in needed or is_incidental(call.name, case)]
    failing: dict[str, ToolCall] = {}
    recovered: list[ToolCall] = []
    for call in calls:
        if call.error or call.name in unknown:
            failing.setdefault(call.name, call)
        elif succeeded(call):
            for name in [name for name in failing if name == call.name or name in unknown]:
                recovered += [failing.pop(name), call]
    left, count = list(failing.values()), len(recovered) // 2
    if not count and not left:
        raise NotApplicable("No call that the task needs failed.")
    text = f"{count} of {count + len(left)} failures were corrected." + (f" Not: {names(left)}." if left else "")
    return Result(count / (count + len(left)), text, span_ids=span_ids(left + recovered))


@metric(part="tool", direction="lower", scale="ratio", needs=["tool_calls"])
def repeated_call_rate(case: Case) -> Result:
    """The share of calls that repeat an earlier one, with the same arguments and result and nothing new between."""
    calls = made_calls(case)
    again = [call for group in repeats(case) for call in group[1:]]
    text = f"{len(again)} of {len(calls)} calls are repeats: {names(again)}." if again else "No call is a repeat."
    return Result(len(again) / len(calls), text, span_ids=span_ids(again or calls))
