"""The spans that `a2e_monitor.formats` writes for a file's run. Each holds only the messages that are new."""

import re
from dataclasses import replace
from typing import TypeVar

from opentelemetry.proto.trace.v1.trace_pb2 import Status
from pydantic import TypeAdapter, ValidationError

from a2e.records.trajectory import Gap
from a2e.records.usage import Tokens
from a2e_monitor.trajectory import keys
from a2e_monitor.trajectory.chat import ChatMessage
from a2e_monitor.trajectory.dialects.flattened import read_flattened
from a2e_monitor.trajectory.dialects.openinference import OpenInferenceSpan
from a2e_monitor.trajectory.spans import ToolRun

T = TypeVar("T")
_TURNS, _GAPS, _TOTALS = TypeAdapter(list[str]), TypeAdapter(list[Gap]), TypeAdapter(Tokens)


class ImportedSpan(OpenInferenceSpan):
    SCOPE = re.escape(keys.TRANSCRIPT_SCOPE)
    verbatim = True

    def request(self) -> list[ChatMessage]:
        return self._messages("llm.input_messages")

    def reply(self) -> list[ChatMessage]:
        """Arguments that the file does not hold are written as `null`."""
        return [
            replace(
                message,
                calls=[replace(call, arguments=None) if call.arguments == "null" else call for call in message.calls],
            )
            for message in super().reply()
        ]

    def trailing_messages(self) -> list[ChatMessage]:
        """On a run's root: the messages after its last reply."""
        return self._messages(keys.TRAILING)

    def tool_run(self) -> ToolRun | None:
        if (run := super().tool_run()) and self.raw.status.code == Status.STATUS_CODE_UNSET:
            run.error = None  # The file does not say.
        return replace(run, arguments=None) if run and run.arguments == "null" else run

    @property
    def is_instant(self) -> bool:
        return keys.INSTANT in self.attributes

    def subagent_ids(self) -> list[str]:
        return [str(value) for fields in self.listed(keys.SUBAGENTS) for value in fields.values()]

    def question(self) -> str | None:
        """Also on a run's first reply, for as long as the run has no root."""
        return self.text(keys.QUESTION)

    def turns(self) -> list[str] | None:
        return self._stated(keys.TURNS, _TURNS)

    def gaps(self) -> list[Gap]:
        return self._stated(keys.GAPS, _GAPS) or []

    def totals(self) -> Tokens | None:
        return self._stated(keys.TOTALS, _TOTALS)

    def _messages(self, prefix: str) -> list[ChatMessage]:
        return [
            replace(message, history="message.history" in fields)
            for fields in self.listed(prefix)
            for message in read_flattened(self, [fields])
        ]

    def _stated(self, key: str, kind: TypeAdapter[T]) -> T | None:
        try:
            return kind.validate_json(text) if (text := self.text(key)) else None
        except ValidationError:
            return None
