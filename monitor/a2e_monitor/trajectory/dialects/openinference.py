"""OpenInference. A span may mix it with GenAI's attributes, which fill in what it lacks."""

from typing import Any, ClassVar

from a2e.records.messages import ToolSpec
from a2e.records.trajectory import Handoff
from a2e_monitor.trajectory import keys
from a2e_monitor.trajectory.chat import ChatMessage
from a2e_monitor.trajectory.dialects import frameworks
from a2e_monitor.trajectory.dialects.bodies import read_reply, read_request
from a2e_monitor.trajectory.dialects.flattened import read_flattened
from a2e_monitor.trajectory.dialects.genai import GenAISpan
from a2e_monitor.trajectory.payloads import objects, parsed
from a2e_monitor.trajectory.spans import Counts, Lookup, ToolRun

_SCOPE = "openinference.instrumentation."


class OpenInferenceSpan(GenAISpan):
    MARKERS: ClassVar[tuple[str, ...]] = (keys.KIND,)
    MODEL = ("llm.model_name", *GenAISpan.MODEL, "embedding.model_name")
    PROVIDER = ("llm.provider", *GenAISpan.PROVIDER, "llm.system")
    INPUT: ClassVar[tuple[str, ...]] = ("input.value",)
    OUTPUT: ClassVar[tuple[str, ...]] = ("output.value",)
    TOOL_NAME = ("tool.name", *GenAISpan.TOOL_NAME)
    CALL_ID = ("tool.id", *GenAISpan.CALL_ID, "tool_call.id")
    ARGUMENTS = (*GenAISpan.ARGUMENTS, *INPUT, "tool_call.function.arguments")
    RESULT = (*GenAISpan.RESULT, *OUTPUT)
    COST = ("llm.cost.total", *GenAISpan.COST)
    COUNTS = GenAISpan.counts_with(
        prompt=("llm.token_count.prompt",),
        completion=("llm.token_count.completion",),
        total=("llm.token_count.total",),
        cache_read=("llm.token_count.prompt_details.cache_read",),
        cache_write=("llm.token_count.prompt_details.cache_write",),
        reasoning=("llm.token_count.completion_details.reasoning",),
    )
    MEDIA = GenAISpan.MEDIA | {
        "llm.token_count.prompt_details.audio": "input_audio",
        "llm.token_count.completion_details.audio": "output_audio",
    }

    @classmethod
    def kind_of(cls, name: str, text: Lookup) -> str:
        kind = text(keys.KIND)
        return kind.upper() if kind else super().kind_of(name, text)

    @property
    def failed(self) -> bool:
        return super().failed and not frameworks.is_paused(self)

    def input_text(self) -> str | None:
        return super().input_text() if (text := self.text(*self.INPUT)) is None else text

    def input(self) -> Any:
        # CrewAI's root has no input; its first task is the question.
        tasks = objects(parsed(self.value("crew_tasks")))
        return (tasks and tasks[0].get("description")) or super().input()

    def output(self) -> str | None:
        return super().output() if (text := self.text(*self.OUTPUT)) is None else text

    def hides_input(self) -> bool:
        return self.hides(*self.INPUT, "gen_ai.input.messages")

    def hides_output(self) -> bool:
        return self.hides(*self.OUTPUT, *self.RESULT, "gen_ai.output.messages")

    @property
    def undercounts_output(self) -> bool:
        """The Claude Agent SDK's instrumentor sums the usage at the start of each stream, before any output."""
        return self.scope.endswith("claude_agent_sdk")

    def request(self) -> list[ChatMessage]:
        messages = read_flattened(self, self.listed("llm.input_messages") or self.listed("gen_ai.prompt"))
        return frameworks.restored(messages or super().request())

    def reply(self) -> list[ChatMessage]:
        listed = self.listed("llm.output_messages") or self.listed("gen_ai.completion")
        messages = read_flattened(self, listed, "assistant")
        return [message for message in messages if message.role == "assistant"] if messages else super().reply()

    def raw_request(self) -> list[ChatMessage]:
        return read_request(
            parsed(self.value(*self.INPUT, "llm.prompts.0.prompt.text", "llm.prompts", "gen_ai.prompt"))
        )

    def raw_reply(self) -> list[ChatMessage]:
        return read_reply(self.text("llm.choices.0.completion.text", *self.OUTPUT, "gen_ai.completion"))

    def offered_tools(self) -> list[ToolSpec]:
        schemas = [fields["tool.json_schema"] for fields in self.listed("llm.tools") if "tool.json_schema" in fields]
        if not schemas and "llm.tools" not in self.attributes:
            return super().offered_tools()
        specs = [spec for schema in schemas or [self.value("llm.tools")] for spec in self.tools_in(schema)]
        return specs or super().offered_tools()

    def counts(self) -> Counts:
        counts = super().counts()
        # Google's totals include the results of server-side tools (`toolUsePromptTokenCount`), which are input.
        counts.rest_is_prompt = self.scope.startswith(f"{_SCOPE}google")
        return counts

    def shows_a_call(self) -> bool:
        return (
            super().shows_a_call()
            or "llm.finish_reason" in self.attributes
            or bool(self.listed("llm.input_messages") or self.listed("llm.output_messages"))
        )

    def may_be_any_method(self) -> bool:
        return self.scope.startswith(_SCOPE)

    def tool_run(self) -> ToolRun | None:
        # Google's ADK adds one span for all the parallel calls of a step.
        if "(merged" in self.name or self.handoff() or (run := super().tool_run()) is None:
            return None
        if not self.verbatim:
            frameworks.unwrap(run)
        if frameworks.is_paused(self):
            run.error = None
        return run

    def query(self) -> str | None:
        return self.text(*self.INPUT) or super().query()

    def documents(self) -> list[dict[str, Any]]:
        listed = [
            {name.removeprefix("document."): value for name, value in fields.items()}
            for fields in self.listed("retrieval.documents") or self.listed("reranker.output_documents")
        ]
        returned = parsed(self.output())  # SDKs without attributes for documents record the retriever's return value.
        returned = returned.get("documents") if isinstance(returned, dict) else returned
        found = [item for item in objects(returned) if item.keys() & {"page_content", "content"}]
        return listed or super().documents() or found

    def agent_name(self) -> str | None:
        return self.text("agent.name") or super().agent_name() or self.text("graph.node.name", "graph.node.id")

    def handoff(self) -> Handoff | None:
        """By A2E's attributes, or a TOOL span that names no tool, as OpenAI's Agents SDK writes one."""
        if "a2e.handoff.target" in self.attributes:
            source, target = self.text("a2e.handoff.source"), self.text("a2e.handoff.target")
        elif (
            self.kind == "TOOL"
            and self.name.startswith("handoff")
            and self.attributes.keys().isdisjoint(self.TOOL_NAME)
        ):
            source = self.text(*self.INPUT)
            target = self.text(*self.OUTPUT) or self.name.partition("handoff to ")[2] or None
        else:
            return None
        return Handoff(span_id=self.id, source=source, target=target)

    def graph_node(self) -> tuple[str | None, str | None]:
        return self.text("graph.node.id"), self.text("graph.node.parent_id")
