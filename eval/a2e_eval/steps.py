"""A trajectory as numbered steps: what a judge reads and cites, a diagnosis points at, and the viewer draws."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

from a2e.records.messages import Message, ToolRequest
from a2e.records.steps import StepKind
from a2e.records.trajectory import Handoff, Retrieval, ToolCall, Trajectory
from a2e.text import cut

_KINDS: dict[str, StepKind] = {"user": "user", "assistant": "assistant", "tool": "tool_result"}
_AGENTS_OWN = ("assistant", "reasoning", "tool_call")
# What a request and a call must share besides the tool, best first, from the id and the arguments. Some models reuse
# ids, and some give none. The name alone is never enough.
_MATCHES: tuple[Callable[[str, str], Hashable], ...] = (
    lambda call_id, arguments: (call_id, arguments),
    lambda call_id, _: call_id,
    lambda _, arguments: arguments,
)
# JSON that is equal for equal data, whatever the order of its keys.
canonical = json.JSONEncoder(sort_keys=True, default=str).encode


@dataclass
class Step:
    """`name` is the tool, or the agent that speaks. A tool call's step holds the call and its result together.

    `call` is always one of the trace's own calls. Any other, such as an earlier turn's, is the `request` of the step
    that holds its result.
    """

    kind: StepKind
    text: str = ""
    span_id: str | None = None
    name: str | None = None
    call: ToolCall | None = None
    number: int = 0
    former_number: int = 0
    """Its number in release 0.1.0, which put all retrievals and handoffs just before the answer."""
    history: bool = False
    request: ToolRequest | None = None
    message: Message | None = None
    """The message that shows it."""
    result: Message | None = None
    """The answer to `request`."""
    subject: Retrieval | Handoff | None = None


def steps_of(trajectory: Trajectory, output: str | None, question: str | None = None) -> list[Step]:
    """The steps in the order in which they happened, from 1."""
    return [step for step in all_steps(trajectory, output, question) if step.number]


def all_steps(trajectory: Trajectory, output: str | None, question: str | None = None) -> list[Step]:
    """The same, and with the number 0 each failed model call, and each request with neither a call nor a result."""
    calls = _match_calls(trajectory)
    steps = _conversation(trajectory.messages, calls)
    own = [step for step in steps if not step.history]
    if (question := trajectory.input or question) and not any(step.kind == "user" for step in own):
        opening = sum(step.kind == "system" or step.history for step in steps)
        steps.insert(opening, Step("user", question, trajectory.root_span_id))
    if output and not any(step.kind == "assistant" and step.text.strip() == output.strip() for step in own):
        steps.append(Step("assistant", output, trajectory.root_span_id))
    beside = list(_beside_messages(trajectory, {id(call) for call in calls.values()}))

    counted = [step for step in steps if step.call or step.text.strip()]
    end = len(counted) - (bool(counted) and counted[-1].kind == "assistant")
    for number, step in enumerate([*counted[:end], *filter(_is_counted, beside), *counted[end:]], 1):
        step.former_number = number
    steps = _interleaved(steps, beside, trajectory.timeline)
    for number, step in enumerate(filter(_is_counted, steps), 1):
        step.number = number
    return steps


def cited_step(steps: Sequence[Step], number: object, span_ids: Sequence[str]) -> Step | None:
    """The step that a stored score means by `number`. Its spans tell whether it has today's numbers or the former."""
    named = [step for step in steps if step.number == number] + [step for step in steps if step.former_number == number]
    return next((step for span_id in span_ids for step in named if step.span_id == span_id), next(iter(named), None))


def call_text(name: str, arguments: object, limit: int = 160) -> str:
    """A call on one short line, for an explanation."""
    return f"{name}({'' if arguments in (None, {}) else brief(arguments, limit)})"


def brief(value: object, limit: int = 80) -> str:
    """A value as JSON, cut to fit in a sentence."""
    return cut(json.dumps(value, ensure_ascii=False, default=str), limit)


def _match_calls(trajectory: Trajectory) -> dict[tuple[int, int], ToolCall]:
    """The call that answers each request, by the index of its message and its index there. History gets none."""
    requests = {
        (index, place): (request.name, request.id, canonical(request.arguments))
        for index, message in enumerate(trajectory.messages)
        if not message.history
        for place, request in enumerate(message.tool_calls)
    }
    calls = [(call, canonical(call.arguments)) for call in trajectory.tool_calls]
    found: dict[tuple[int, int], ToolCall] = {}
    for key_of in _MATCHES:
        if len(found) == len(requests):
            break
        taken = {id(call) for call in found.values()}
        waiting: dict[Hashable, list[ToolCall]] = defaultdict(list)
        for call, arguments in calls:
            if id(call) not in taken and (key := key_of(call.call_id or "", arguments)):
                waiting[key].append(call)
        for at, (name, call_id, arguments) in requests.items():
            alike = waiting.get(key_of(call_id, arguments), []) if at not in found else []
            if (place := next((n for n, call in enumerate(alike) if name.endswith(call.name)), None)) is not None:
                found[at] = alike.pop(place)
    return found


def _conversation(messages: Sequence[Message], calls: dict[tuple[int, int], ToolCall]) -> list[Step]:
    steps: list[Step] = []
    answered: set[str | None] = set()
    unanswered: dict[str | None, deque[Step]] = defaultdict(deque)
    for index, message in enumerate(messages):
        if message.role == "tool" and (asked := unanswered.get(message.tool_call_id or None)):
            step = asked.popleft()
            step.kind, step.text, step.result = "tool_result", _text(message), message
        elif message.role != "tool" or (message.tool_call_id or None) not in answered:
            steps += _spoken(message)
        if message.tool_calls and messages[index - 1].role != "assistant":
            unanswered.clear()  # A later request may have the same id.
        for place, request in enumerate(message.tool_calls):
            if call := calls.get((index, place)):
                steps.append(Step("tool_call", span_id=call.span_id, name=call.name, call=call, message=message))
                if call.result is not None:
                    answered.add(request.id or None)
            else:
                step = Step("tool_call", "", message.span_id, request.name, history=message.history, message=message)
                step.request = request
                steps.append(step)
                unanswered[request.id or None].append(step)
    return steps


def _spoken(message: Message) -> Iterator[Step]:
    parts: tuple[tuple[StepKind, str], ...] = (
        ("reasoning", message.reasoning or ""),
        (_KINDS.get(message.role, "system"), _text(message)),
    )
    for kind, text in parts:
        if text.strip():
            yield Step(kind, text, message.span_id, message.name, history=message.history, message=message)


def _text(message: Message) -> str:
    return message.content + " [image]" * len(message.images)


def _beside_messages(trajectory: Trajectory, placed: set[int]) -> Iterator[Step]:
    for call in trajectory.tool_calls:
        if id(call) not in placed:
            yield Step("tool_call", span_id=call.span_id, name=call.name, call=call)
    for retrieval in trajectory.retrievals:
        documents = "\n".join(f"[{document.id or '?'}] {document.content or ''}" for document in retrieval.documents)
        yield Step("retrieval", f"Query: {retrieval.query or '?'}\n{documents}", retrieval.span_id, subject=retrieval)
    for handoff in trajectory.handoffs:
        text = f"From {handoff.source or '?'} to {handoff.target or '?'}"
        yield Step("handoff", text, handoff.span_id, subject=handoff)
    replied = {each.span_id for each in trajectory.messages if each.role == "assistant" and not each.history}
    for model_call in trajectory.model_calls:
        if model_call.error and model_call.span_id not in replied:
            yield Step("failed_model_call", span_id=model_call.span_id)


def _is_counted(step: Step) -> bool:
    return step.kind != "failed_model_call" and (step.kind != "tool_call" or step.call is not None)


def _interleaved(steps: list[Step], beside: list[Step], timeline: Sequence[str]) -> list[Step]:
    """Each of `beside` goes before the agent's first later step. One whose time is unknown goes before the answer."""
    ranks: dict[str | None, float] = {span_id: rank for rank, span_id in enumerate(timeline)}
    waiting = deque(sorted(beside, key=lambda step: ranks.get(step.span_id, len(ranks))))
    merged = []
    for step in steps:
        if step.kind in _AGENTS_OWN and not step.history:
            is_answer = step is steps[-1] and step.kind == "assistant"
            rank = ranks.get(step.span_id, inf if is_answer else -1)
            while waiting and ranks.get(waiting[0].span_id, len(ranks)) < rank:
                merged.append(waiting.popleft())
        merged.append(step)
    return [*merged, *waiting]
