"""The conversation, built from replies and tool calls so that it reads the same on every harness."""

from collections.abc import Sequence
from itertools import takewhile

from a2e.records.messages import Message, ToolRequest
from a2e.records.trajectory import ToolCall
from a2e_monitor.trajectory.chat import ChatMessage
from a2e_monitor.trajectory.names import answer_in
from a2e_monitor.trajectory.spans import Span
from a2e_monitor.trajectory.steps import RequestedCall, Step
from a2e_monitor.trajectory.tool_calls import Toolbox


def in_order(steps: Sequence[Step], unrequested: Sequence[RequestedCall]) -> list[Step | RequestedCall]:
    return sorted([*steps, *unrequested], key=lambda event: event.span.start)


class Conversation:
    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self.messages: list[Message] = []
        self.tool_calls: list[ToolCall] = []

    def add(self, event: Step | RequestedCall) -> None:
        """A model call with the results of what it asked for, or a run of a tool that no model asked for."""
        if isinstance(event, RequestedCall):
            self._add_reply([], [event], event.span)
            return
        if event.context:
            self.add_context(event.context, event.span)
        if event.is_call:
            self._add_reply(event.reply, event.requested_calls, event.span)
            return
        requested_calls = iter(event.requested_calls)
        for message in event.reply:
            self._add_reply([message], [next(requested_calls) for _ in message.calls], event.span)

    def add_context(self, messages: Sequence[ChatMessage], span: Span) -> None:
        self.messages += [
            Message(
                role=message.role,
                content=message.text,
                images=message.images,
                tool_calls=[
                    ToolRequest(id=call.id, name=call.name, arguments=call.arguments) for call in message.calls
                ],
                tool_call_id=message.call_id,
                name=message.name,
                error=bool(message.error),
                span_id=span.id,
                history=message.history,
            )
            for message in messages
        ]

    def history_first(self) -> list[Message]:
        """The messages in true order: earlier turns come first, even if only a later request shows them."""
        prompts = list(takewhile(lambda message: message.role in ("system", "developer"), self.messages))
        return prompts + sorted(self.messages[len(prompts) :], key=lambda message: not message.history)

    def last_reply(self) -> str | None:
        """The text with which the conversation ends, if the assistant has the last word."""
        last = self.messages[-1] if self.messages else None
        return last.content if last and last.role == "assistant" and not (last.tool_calls or last.history) else None

    def open_with(self, question: str, span: Span) -> None:
        """Add the user's message, after the system prompt, where no request shows one."""
        position = sum(message.role in ("system", "developer") for message in self.messages[:1])
        self.messages.insert(position, Message(role="user", content=question, span_id=span.id))

    def end_with(self, answer: str | None, span: Span) -> None:
        """Add what the user got, unless the model's last reply says it."""
        if answer and answer.strip() not in (self.last_reply() or ""):
            self.messages.append(Message(role="assistant", content=answer, span_id=span.id))

    def _add_reply(self, reply: Sequence[ChatMessage], requested_calls: Sequence[RequestedCall], span: Span) -> None:
        calls, requests, answer = list[ToolCall](), list[ToolRequest](), None
        for requested in requested_calls:
            if call := self._toolbox.call_of(requested):
                calls.append(call)
                requests.append(ToolRequest(id=call.call_id or "", name=call.name, arguments=call.arguments))
            elif self._toolbox.is_answer(requested.request.name):
                answer = answer_in(requested.request.arguments)
        said = reply[0] if len(reply) == 1 else _joined(reply)
        is_silent = bool(reply) and not requested_calls and not said.hidden
        if said.text or calls or said.reasoning or said.images or is_silent:
            self.messages.append(
                Message(
                    role="assistant",
                    content=said.text,
                    images=said.images,
                    reasoning=said.reasoning or None,
                    tool_calls=requests,
                    name=said.name or None,
                    span_id=span.id,
                )
            )
        for call in calls:
            self._add_result(call)
        if answer and (calls or said.text.strip() != answer.strip()):
            self.messages.append(Message(role="assistant", content=answer, span_id=span.id))

    def _add_result(self, call: ToolCall) -> None:
        self.tool_calls.append(call)
        if call.result is not None or call.error:
            self.messages.append(
                Message(
                    role="tool",
                    content=call.result or "",
                    tool_call_id=call.call_id,
                    name=call.name,
                    error=bool(call.error),
                    span_id=call.span_id,
                )
            )


def _joined(reply: Sequence[ChatMessage]) -> ChatMessage:
    if not reply:
        return ChatMessage("assistant")
    return ChatMessage(
        "assistant",
        "\n".join(message.text for message in reply if message.text),
        images=[image for message in reply for image in message.images],
        reasoning="\n".join(message.reasoning for message in reply if message.reasoning),
        name=next((message.name for message in reply if message.name), None),
        hidden=any(message.hidden for message in reply),
    )
