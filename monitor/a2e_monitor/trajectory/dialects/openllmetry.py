"""OpenLLMetry (Traceloop): GenAI on model calls, old or new, and `traceloop.` attributes on everything else."""

from typing import Any, ClassVar

from a2e.records.messages import ToolSpec
from a2e_monitor.trajectory import keys
from a2e_monitor.trajectory.chat import first_of, read_tools
from a2e_monitor.trajectory.dialects.frameworks import call_input
from a2e_monitor.trajectory.dialects.openinference import OpenInferenceSpan
from a2e_monitor.trajectory.payloads import as_text, parsed, unquoted
from a2e_monitor.trajectory.spans import Lookup

_KIND, _REQUEST_TYPE = "traceloop.span.kind", "llm.request.type"
_KINDS = {"agent": "AGENT", "workflow": "CHAIN", "task": "CHAIN", "tool": "TOOL"}
_REQUEST_KINDS = {"chat": "LLM", "completion": "LLM", "embedding": "EMBEDDING", "rerank": "RERANKER"}
_PROPERTY = "traceloop.association.properties."
_SESSION = tuple(_PROPERTY + name for name in ("session_id", "conversation_id", "thread_id", "chat_id"))


class OpenLLMetrySpan(OpenInferenceSpan):
    MARKERS: ClassVar[tuple[str, ...]] = (
        _KIND,
        _REQUEST_TYPE,
        "traceloop.workflow.name",
        _SESSION[0],
        _PROPERTY + "user_id",
    )
    SESSION = (*OpenInferenceSpan.SESSION, *_SESSION)
    USER = (*OpenInferenceSpan.USER, _PROPERTY + "user_id", "llm.user")
    METADATA: ClassVar[tuple[str, ...]] = (*OpenInferenceSpan.METADATA, _PROPERTY)
    INPUT = ("traceloop.entity.input", *OpenInferenceSpan.INPUT)
    OUTPUT = ("traceloop.entity.output", *OpenInferenceSpan.OUTPUT)
    TOOL_NAME = (*OpenInferenceSpan.TOOL_NAME, "traceloop.entity.name")
    CALL_ID = (*OpenInferenceSpan.CALL_ID, _PROPERTY + "lc_tool_call_id")
    ARGUMENTS = (*INPUT, *OpenInferenceSpan.ARGUMENTS)
    RESULT = (*OUTPUT, *OpenInferenceSpan.RESULT)

    @classmethod
    def kind_of(cls, name: str, text: Lookup) -> str:
        if (kind := super().kind_of(name, text)) != keys.UNKNOWN:
            return kind
        return _REQUEST_KINDS.get(text(_REQUEST_TYPE) or "") or _KINDS.get(text(_KIND) or "", kind)

    def input(self) -> Any:
        return call_input(_langchain_input(super().input()))

    def output(self) -> str | None:
        return _returned(super().output())

    def offered_tools(self) -> list[ToolSpec]:
        return read_tools(self.listed("llm.request.functions")) or super().offered_tools()

    def tool_arguments(self) -> Any:
        return _langchain_input(super().tool_arguments())

    def tool_result(self) -> str | None:
        return _returned(super().tool_result())


def _langchain_input(value: Any) -> Any:
    """Its LangChain instrumentor records all the arguments of a callback."""
    if isinstance(value, dict) and value.keys() >= {"tags", "metadata", "kwargs"}:
        return first_of(value, "inputs", "input_str")
    return value


def _returned(text: str | None) -> str | None:
    """A return value is JSON. The LangChain instrumentor puts it beside the callback's `kwargs`."""
    value = parsed(text)
    if isinstance(value, dict) and value.keys() in ({"output", "kwargs"}, {"outputs", "kwargs"}):
        inner = first_of(value, "output", "outputs")
        return None if inner is None else as_text(inner)
    return unquoted(text)
