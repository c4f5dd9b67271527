"""Messages flattened into attributes: `llm.input_messages.0.message.role`, or `gen_ai.prompt.0.role`."""

from typing import Any

from a2e.records.messages import Role
from a2e_monitor.trajectory.chat import ROLES, CallRequest, ChatMessage, read_result
from a2e_monitor.trajectory.otlp import HIDDEN, Fields, place_of
from a2e_monitor.trajectory.payloads import as_text, objects, parsed
from a2e_monitor.trajectory.spans import Span


def read_flattened(span: Span, items: list[Fields], default: Role | None = None) -> list[ChatMessage]:
    """`default` is the role of a message that names none."""
    messages: list[ChatMessage] = []
    for fields in items:
        # Spans that repeat an item share the object. The cache holds it, so that no other takes its id.
        if (known := span.cache.get(key := (id(fields), default))) is None:
            known = span.cache[key] = (_read_item(span, fields, default), fields)
        messages += known[0]
    return messages


def _read_item(span: Span, values: Fields, default: Role | None) -> list[ChatMessage]:
    """Known by its values, as a reply comes again in the next request, and a message under another index."""
    try:
        has_role = "role" not in values and values.get("message.role") in ROLES
        key = (None if has_role else default, *values, *values.values())
        known: list[ChatMessage] | None = span.cache.get(key)
    except TypeError:  # A value is a list, which cannot be part of a key.
        return _unflatten(values, default)
    if known is None:
        known = span.cache[key] = _unflatten(values, default)
    return known


def role_of(fields: Fields) -> Role | None:
    return ROLES.get(str(fields.get("message.role", fields.get("role"))).lower())


def _unflatten(values: dict[str, Any], default: Role | None) -> list[ChatMessage]:
    own: dict[str, Any] = {}
    lists: dict[str, dict[int, dict[str, Any]]] = {}
    hidden = False
    for key, value in values.items():
        key = key.removeprefix("message.")
        if value == HIDDEN:
            # OpenInference hides any large image, which takes nothing from what was said.
            hidden, value = hidden or not key.endswith(".url"), None
        if place := place_of(key):
            lists.setdefault(place[0], {}).setdefault(place[1], {})[place[2]] = value
        else:
            own[key] = value
    role = ROLES.get(str(own.get("role")).lower(), default)
    if role is None:  # The rest of a message whose first attributes were dropped.
        return []
    error = own.get("error")
    message = ChatMessage(role, hidden=hidden, error=error if isinstance(error, bool) else None)
    message.call_id, message.name = _text(own, "tool_call_id"), _text(own, "name")
    message.text, message.reasoning = _text(own, "content") or "", _text(own, "reasoning")
    if lists and (results := _read_lists(message, lists)):
        return results
    if not message.calls and (name := _text(own, "function_call_name")):
        message.calls.append(CallRequest("", name, own.get("function_call_arguments_json", {})))
    if message.role == "user" and message.call_id:  # Anthropic's results travel in user messages.
        message.role = "tool"
    return [message]


def _read_lists(message: ChatMessage, lists: dict[str, dict[int, dict[str, Any]]]) -> list[ChatMessage]:
    """Add the message's parts and calls to it. Returns the results that it lists, which then take its place."""
    items = {name: [entries[index] for index in sorted(entries)] for name, entries in lists.items()}
    # AutoGen lists a step's results inside one message.
    if results := [result for item in items.get("function", ()) for result in objects(parsed(item.get("")))]:
        return [read_result(result) for result in results]
    texts = [message.text, *(_text(item, "") for item in items.get("content", ()))]
    for part in items.get("contents", ()):
        if image := _text(part, "message_content.image.image.url", "message_content.image.url"):
            message.images.append(image)
        elif part.get("message_content.type") in ("reasoning", "thinking"):
            message.reasoning = _text(part, "message_content.text")
        elif (text := _text(part, "message_content.text")) != texts[0]:
            texts.append(text)
    message.text = "\n".join(filter(None, texts))
    for call in items.get("tool_calls", ()):
        if name := _text(call, "tool_call.function.name", "name"):
            arguments = call.get("tool_call.function.arguments", call.get("arguments", {}))
            message.calls.append(CallRequest(_text(call, "tool_call.id", "id") or "", name, arguments))
    return []


def _text(values: dict[str, Any], *names: str) -> str | None:
    for name in names:
        if (value := values.get(name)) is not None:
            return as_text(value)
    return None
