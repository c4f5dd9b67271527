"""Messages and tools as JSON, in the formats of OpenAI, Anthropic, Gemini, Bedrock, LangChain, Vercel and GenAI."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from a2e.records.messages import Role, ToolSpec
from a2e_monitor.trajectory.names import plain_name
from a2e_monitor.trajectory.otlp import HIDDEN
from a2e_monitor.trajectory.payloads import as_text, fingerprint, objects, parsed

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "developer",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "tool-call": "assistant",
    "tool": "tool",
    "function": "tool",
    "tool-response": "tool",
}
_CALLS = ("tool_call", "tool_use", "function_call", "function", "custom_tool_call", "tool-call")
_RESULTS = ("tool_call_response", "tool_result", "function_call_output", "custom_tool_call_output", "tool-result")
ITEM_TYPES = (*_CALLS, *_RESULTS)
# Gemini and Bedrock give a block no type, and name it by its only key.
_CALL_BLOCKS = ("function_call", "functionCall", "toolUse")
_RESULT_BLOCKS = ("function_response", "functionResponse", "toolResult")
_LANGCHAIN_TYPE = re.compile(r"(human|ai|system|tool)(message(chunk)?)?", re.IGNORECASE)


@dataclass(slots=True)
class CallRequest:
    """A tool call as a message holds it. `arguments` is `None` when they are hidden."""

    id: str
    name: str
    arguments: Any
    key: Hashable = field(init=False)

    def __post_init__(self) -> None:
        self.name = plain_name(self.name)
        self.arguments = {} if self.arguments == "" else None if self.arguments == HIDDEN else parsed(self.arguments)
        self.key = (self.name, fingerprint(self.arguments))


@dataclass(slots=True)
class ChatMessage:
    """A message as a span holds it. `joint` marks a result that stands for all the calls of a step."""

    role: Role
    text: str = ""
    calls: list[CallRequest] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    reasoning: str | None = None
    call_id: str | None = None
    name: str | None = None
    error: bool | None = None
    joint: bool = False
    hidden: bool = False
    history: bool = False


def read_messages(value: Any, default: Role | None = None) -> list[ChatMessage]:
    """The messages in a list. One with no known role is passed over, unless there is a `default`."""
    messages = []
    for item in map(from_langchain, objects(value)):
        if item.get("type") in _CALLS or item.keys() >= {"toolName", "toolCallId", "input"}:
            messages.append(ChatMessage("assistant", calls=[_request(item)]))
        elif item.get("type") in _RESULTS:
            messages.append(read_result(item))
        elif role := ROLES.get(str(item.get("role")).lower(), default):
            messages += _message(item, role)
    return messages


def from_langchain(item: dict[str, Any]) -> dict[str, Any]:
    """A LangChain message in OpenAI's format. Anything else comes back as it is."""
    kind, fields = item.get("type"), item
    if kind == "constructor" and isinstance(path := item.get("id"), list) and path:
        kind, fields = path[-1], item.get("kwargs", {})
    elif isinstance(item.get("data"), dict):
        fields = item["data"]
    if not isinstance(fields, dict):
        return item
    named = _LANGCHAIN_TYPE.fullmatch(kind) if isinstance(kind, str) and "content" in fields else None
    extra = fields.get("additional_kwargs")
    if not (named or extra):
        return item
    calls = objects(fields.get("tool_calls")) + objects(fields.get("invalid_tool_calls"))
    extra = extra if isinstance(extra, dict) else {}
    role = named[1].lower() if named else fields.get("role")
    return {**extra, **fields, "type": None, "id": None, "role": role, "tool_calls": calls or extra.get("tool_calls")}


def read_result(item: dict[str, Any]) -> ChatMessage:
    content = first_of(item, "content", "response", "result", "output")
    flag = first_of(item, "is_error", "isError", "error")
    if item.get("status") == "error":
        flag = True
    if "toolCallId" in item and isinstance(content, dict) and content.keys() >= {"type", "value"}:  # Vercel
        content, flag = content["value"], str(content["type"]).startswith("error")
    return ChatMessage(
        "tool",
        text_of(content),
        call_id=_word(first_of(item, "tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "call_id", "id")),
        name=_word(first_of(item, "name", "toolName")),
        error=flag if isinstance(flag, bool) else None,
    )


def text_of(content: Any) -> str:
    """The text of a list of text blocks; any other data as JSON."""
    if isinstance(content, list) and content:
        texts = [_block_text(block) if isinstance(block, dict) else None for block in content]
        if all(isinstance(text, str) for text in texts):
            return "\n".join(map(str, texts))
    return "" if content is None else as_text(content)


def _block_text(block: dict[str, Any]) -> Any:
    if block.keys() == {"json"}:  # Bedrock
        return as_text(block["json"])
    return block.get("text") if len(block) == 1 or str(block.get("type")).endswith("text") else None


def read_tools(value: Any) -> list[ToolSpec]:
    """The definitions in a list, or a lone one. Either may be JSON text."""
    value = parsed(value)
    return [spec for item in (value if isinstance(value, list) else [value]) if (spec := read_tool(parsed(item)))]


def read_tool(value: Any) -> ToolSpec | None:
    """A tool's definition in any vendor's shape. A hosted tool, such as `web_search`, has only its type for a name."""
    if not isinstance(value, dict):
        return None
    inner = first_of(value, "function", "custom", "toolSpec")
    tool = inner if isinstance(inner, dict) else value
    if not (name := _word(first_of(tool, "name", "type"))) or name == "function":
        return None
    name, description = plain_name(name), _word(tool.get("description")) or ""
    schema = parsed(first_of(tool, "parameters", "input_schema", "inputSchema", "parameters_json_schema"))
    if not isinstance(schema, dict):
        return ToolSpec(name=name, description=description)
    schema = schema["json"] if isinstance(schema.get("json"), dict) else schema  # Bedrock wraps it.
    return ToolSpec(name=name, description=description, parameters=schema)


def first_of(item: dict[str, Any], *names: str) -> Any:
    for name in names:
        if (value := item.get(name)) is not None:
            return value
    return None


def _message(item: dict[str, Any], role: Role) -> list[ChatMessage]:
    content = first_of(item, "content", "parts", "refusal")
    if role == "tool" and "parts" not in item and not any(map(_result_in, objects(content))):
        return [read_result(item)]
    message = ChatMessage(
        role, name=_word(item.get("name")), reasoning=_word(first_of(item, "reasoning_content", "reasoning"))
    )
    if role == "tool":
        message.call_id = _word(item.get("tool_call_id"))
    results, texts = [], []
    for part in content if isinstance(content, list) else [content]:
        kind = part.get("type") if isinstance(part, dict) else None
        if not isinstance(part, dict):
            texts += [] if part is None else [as_text(part)]
        elif kind in _CALLS or isinstance(first_of(part, *_CALL_BLOCKS), dict):
            message.calls.append(_request(part))
        elif result := _result_in(part):
            results.append(read_result(result))
        elif isinstance(thought := part.get("reasoningContent"), dict):  # Bedrock
            message.reasoning = "".join(as_text(each.get("text", "")) for each in objects(thought.get("reasoningText")))
        elif kind in ("reasoning", "thinking") or part.get("thought") is True:
            message.reasoning = _word(first_of(part, "content", "thinking", "text"))
        elif image := _image(part):
            message.images.append(image)
        elif (text := first_of(part, "text", "content", "refusal")) is not None:
            texts.append(as_text(text))
        elif part is content:
            texts.append(as_text(part))
    message.text = "\n".join(text for text in texts if text)
    in_content = {call.id for call in message.calls if call.id}  # LangChain lists these in both places.
    listed = map(_request, objects(first_of(item, "tool_calls", "function_call")))
    message.calls += [call for call in listed if call.id not in in_content]
    return results if results and not (message.text or message.images or message.calls) else [*results, message]


def _result_in(part: dict[str, Any]) -> dict[str, Any] | None:
    inner = part if part.get("type") in _RESULTS else first_of(part, *_RESULT_BLOCKS)
    return inner if isinstance(inner, dict) else None


def _request(item: dict[str, Any]) -> CallRequest:
    inner = first_of(item, "function", "custom", *_CALL_BLOCKS)
    call = inner if isinstance(inner, dict) else item
    arguments = first_of(call, "arguments", "input", "args")
    call_id = first_of(item, "call_id", "toolCallId", "id") or first_of(call, "id", "toolUseId")
    return CallRequest(
        _word(call_id) or "", _word(first_of(call, "name", "toolName")) or "", {} if arguments is None else arguments
    )


def _image(part: dict[str, Any]) -> str | None:
    source = first_of(part, "image_url", "source", "uri")
    if isinstance(source, dict):
        if source.get("data"):
            return f"data:{source.get('media_type')};base64,{source['data']}"
        source = source.get("url")
    if part.get("type") == "blob" and part.get("modality") == "image":
        return f"data:{part.get('mime_type')};base64,{part.get('content')}"
    return source if isinstance(source, str) else None


def _word(value: Any) -> str | None:
    return None if value is None or value == "" else as_text(value)
