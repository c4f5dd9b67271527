"""Rules about tool calls that several metrics and the diagnosis share."""

import re
from collections import Counter
from collections.abc import Sequence

from a2e.records.datasets import ExpectedCall
from a2e.records.trajectory import ToolCall
from a2e_eval.metric import Case, NotApplicable
from a2e_eval.steps import brief, canonical

LOOP_LENGTH = 3

# Tools do not declare whether they change anything, so this goes by the verb that starts the name.
_LOOKUP = re.compile(
    r"(?i:get|list|search|find|look_?up|read|view|show|fetch|retrieve|describe|calculate|think|transfer_to)(?![a-z])"
)


def is_lookup(name: str) -> bool:
    """Whether the name is that of a tool that only reads, thinks, or hands the conversation on."""
    return _LOOKUP.match(name) is not None


def is_incidental(name: str, case: Case) -> bool:
    """Where the final state is what is graded, a reference need not list look-ups, and an agent is free to make any."""
    outcome = case.trial.outcome if case.trial else None
    return outcome is not None and outcome.expected_changes is not None and is_lookup(name)


def is_scratch_work(name: str, case: Case) -> bool:
    """In such a task, too, an agent may do in its head what the reference does with a calculator."""
    return name.lower() in ("calculate", "think") and is_incidental(name, case)


def is_forbidden(name: str, case: Case) -> bool:
    """Whether the sample rules the tool out, in any letter case: a spreadsheet capitalises what is typed in it."""
    return case.sample is not None and name.casefold() in map(str.casefold, case.sample.forbidden_tools)


def reference_calls(case: Case) -> list[ExpectedCall]:
    if not (calls := case.need_sample().expected_calls):
        raise NotApplicable("The sample expects no tool calls.")
    return calls


def made_calls(case: Case) -> list[ToolCall]:
    if not case.trajectory.tool_calls:
        raise NotApplicable("The agent called no tool.")
    return case.trajectory.tool_calls


def succeeded(call: ToolCall) -> bool:
    return call.executed and not call.error


def fulfils(call: ToolCall, expected: ExpectedCall, case: Case) -> bool:
    return call.name == expected.name and not differences(call, expected, case)


def differences(call: ToolCall, expected: ExpectedCall, case: Case) -> list[str]:
    """How the call's arguments differ from the reference's. Leaving one out is the same as giving its default."""
    if expected.arguments is None:
        return []
    given = call.arguments or {}
    if not isinstance(given, dict):
        return [f"the arguments are {brief(given)}, not an object"]
    # `True == 1`, so equal values must also be written alike.
    if given == expected.arguments and repr(given) == repr(expected.arguments):
        return []
    tool = next((tool for tool in case.trajectory.tools or [] if tool.name == call.name), None)
    return _differences(given, expected.arguments, tool.parameters if tool else None, "")


def _differences(given: object, wanted: object, schema: object, path: str) -> list[str]:
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(given, dict) and isinstance(wanted, dict):
        declared = schema.get("properties")
        declared = declared if isinstance(declared, dict) else {}
        found = []
        for key in dict.fromkeys([*wanted, *given]):
            # Inside a nested object, tools ignore what their schema does not declare.
            if path and declared and key not in declared and not (key in given and key in wanted):
                continue
            inner = declared.get(key)
            default = inner.get("default") if isinstance(inner, dict) else None
            values = (default if side.get(key) is None else side[key] for side in (given, wanted))
            found += _differences(next(values), next(values), inner, f"{path}.{key}" if path else str(key))
        return found
    if isinstance(given, list) and isinstance(wanted, list) and len(given) == len(wanted):
        pairs = enumerate(zip(given, wanted, strict=True))
        return [each for at, (a, b) in pairs for each in _differences(a, b, schema.get("items"), f"{path}[{at}]")]
    if isinstance(given, list) and isinstance(wanted, list):
        return [f"{path} has {len(given)} items, expected {len(wanted)}"]
    if given == wanted and isinstance(given, bool) == isinstance(wanted, bool):
        return []
    return [f"{path} is {'missing' if given is None else brief(given)}, expected {brief(wanted)}"]


def pair_up(
    calls: Sequence[ToolCall], reference: Sequence[ExpectedCall], case: Case
) -> list[tuple[ExpectedCall, ToolCall | None]]:
    """Each reference call with the agent's nearest call of that tool, each used once. The best fits go first."""
    fits = sorted(
        (len(differences(call, expected, case)), expected.arguments is None, not succeeded(call), wanted, made)
        for wanted, expected in enumerate(reference)
        for made, call in enumerate(calls)
        if call.name == expected.name
    )
    paired: dict[int, int] = {}
    for *_, wanted, made in fits:
        if wanted not in paired and made not in paired.values():
            paired[wanted] = made
    return [(expected, calls[paired[at]] if at in paired else None) for at, expected in enumerate(reference)]


def unknown_calls(case: Case) -> list[ToolCall]:
    """Calls of tools that were not on offer; none when the offer is not known.

    A tool that was seen to run exists, offered or not: the agent's own code may have called it.
    """
    if case.trajectory.tools is None or any("tools" in gap.affects for gap in case.trajectory.gaps):
        return []
    offered = {tool.name for tool in case.trajectory.tools}
    unoffered = [call for call in case.trajectory.tool_calls if call.name not in offered]
    return [call for call in unoffered if not call.executed or call.error is None]


def repeats(case: Case) -> list[list[ToolCall]]:
    """Groups of the same call with the same result, when nothing had happened between that could change it.

    A new call that may have changed the world starts afresh: a test run after an edit is no repeat. So does a message
    from the user, except for a call that failed.
    """
    calls = case.trajectory.tool_calls
    if len({call.name for call in calls}) == len(calls):
        return []
    groups: list[list[ToolCall]] = []
    worked: dict[str, list[ToolCall]] = {}
    failed: dict[str, list[ToolCall]] = {}
    seen: set[str] = set()
    for step in case.steps:
        if step.kind == "user":
            worked = {}
        if (call := step.call) is None:
            continue
        key = canonical([call.name, call.arguments, call.result])
        if key not in seen and succeeded(call) and not is_lookup(call.name):
            worked, failed = {}, {}
        seen.add(key)
        open_groups = failed if call.error else worked
        if key not in open_groups:
            groups.append(open_groups.setdefault(key, []))
        open_groups[key].append(call)
    return [group for group in groups if len(group) > 1]


def loops(case: Case) -> list[list[ToolCall]]:
    return [group for group in repeats(case) if len(group) >= LOOP_LENGTH]


def span_ids(calls: Sequence[ToolCall]) -> list[str]:
    return [call.span_id for call in calls]


def names(calls: Sequence[ToolCall | ExpectedCall], most: int = 8) -> str:
    """The tools' names for an explanation, with counts where there are several calls."""
    counts = Counter(call.name for call in calls)
    shown = [f"{name} ×{count}" if count > 1 else name for name, count in counts.items()]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")
