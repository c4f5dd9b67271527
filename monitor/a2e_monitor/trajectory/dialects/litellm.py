"""LiteLLM's `otel` callback. Its operation is the function that was called, such as `acompletion`."""

import ast
from typing import Any

from a2e_monitor.trajectory.chat import CallRequest, ChatMessage, read_messages
from a2e_monitor.trajectory.dialects.bodies import read_usage
from a2e_monitor.trajectory.dialects.openllmetry import OpenLLMetrySpan
from a2e_monitor.trajectory.payloads import as_text, parsed
from a2e_monitor.trajectory.spans import Counts, Lookup

_LONGEST_USAGE = 4096
_CALLS = {
    **dict.fromkeys(("completion", "text_completion", "responses", "anthropic_messages", "generate_content"), "LLM"),
    "embedding": "EMBEDDING",
}
_KINDS = _CALLS | {f"a{name}": kind for name, kind in _CALLS.items()}


class LiteLLMSpan(OpenLLMetrySpan):
    """It borrows OpenLLMetry's older attributes, for the tools on offer among others."""

    SCOPE = "litellm"
    MARKERS = ("litellm.call_id", "gen_ai.cost.total_cost")
    SESSION = (*OpenLLMetrySpan.SESSION, "metadata.session_id")
    # Its other `metadata.` keys are the proxy's own bookkeeping, with hashes of keys and addresses of callers.
    METADATA = ("metadata.requester_metadata.",)
    USER = (*OpenLLMetrySpan.USER, "metadata.user_api_key_end_user_id", "metadata.user_api_key_user_id")

    @classmethod
    def kind_of(cls, name: str, text: Lookup) -> str:
        return _KINDS.get(text("llm.request.type", "gen_ai.operation.name") or "") or super().kind_of(name, text)

    def reply(self) -> list[ChatMessage]:
        """Its output messages lack the tool calls. Those are listed apart, without their ids."""
        calls = [
            CallRequest("", as_text(each["function_call.name"]), each.get("function_call.arguments", {}))
            for each in self.listed("gen_ai.completion")
            if "function_call.name" in each
        ]
        if not calls:
            return super().reply()
        messages = read_messages(parsed(self.content("gen_ai.output.messages")), "assistant")
        if any(message.calls for message in messages):
            return messages
        return [*messages, ChatMessage("assistant", calls=calls)]

    def counts(self) -> Counts:
        counts = read_usage(self._usage(), super().counts())
        # It writes 0 for a model that it has no price for.
        counts.cost_usd = self.number("gen_ai.cost.total_cost") or counts.cost_usd
        return counts

    def _usage(self) -> Any:
        """The provider's usage object, which alone has the cached tokens. It is written as a Python literal."""
        text = (self.text("metadata.usage_object") or "")[:_LONGEST_USAGE]
        try:
            return ast.literal_eval(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return parsed(text)
