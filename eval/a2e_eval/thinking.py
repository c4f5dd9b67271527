"""Separating a reasoning model's thinking from its answer, when the endpoint returns both as one text."""

import re

_NAMES = r"(?:\w{1,10}:)?(?:think|thinking|thought|reasoning|scratchpad)"
# The usual XML-like tags, then the special tokens of Magistral, Kimi, OpenThoughts, Command and gpt-oss.
_OPEN = (
    rf"<{_NAMES}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|START_THINKING\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>"
)
_CLOSE = (
    rf"</{_NAMES}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|END_THINKING\|>"
    r"|(?:<\|end\|><\|start\|>assistant)?<\|channel\|>final<\|message\|>"
)
_CLOSING_TAG = re.compile(_CLOSE, re.IGNORECASE)
# Code is matched first, so that a tag inside it is skipped. So is a tag in quotation marks.
_TAG = re.compile(
    rf"```.*?```|`[^`\n]*`|[\"'“](?:{_OPEN}|{_CLOSE})[\"'”]|(?P<open>{_OPEN})|(?P<close>{_CLOSE})", re.I | re.S
)


def split_thinking(text: str) -> tuple[str, str]:
    """The thinking and the rest. A text with no thinking comes back unchanged.

    `<think>a</think>b` gives `a` and `b`. So does `a</think>b`, where the chat template supplied the opening tag.
    `<think>a` was cut off, and has no answer.
    """
    if "<" not in text and "[" not in text and "◁" not in text:  # Far quicker than the pattern.
        return "", text
    thinking: list[str] = []
    rest: list[str] = []
    start = position = 0
    can_close = True
    while tag := _TAG.search(text, position):
        position = tag.end()
        if tag["close"]:
            thinking += [*rest, text[start : tag.start()]]
            rest, start = [], position
        elif tag["open"]:
            closing = _CLOSING_TAG.search(text, position) if can_close else None
            can_close = closing is not None
            # An unclosed tag in the middle of a line is only being mentioned.
            if closing or not text[max(start, tag.start() - 80) : tag.start()].rpartition("\n")[2].strip():
                rest.append(text[start : tag.start()])
                thinking.append(text[position : closing.start() if closing else None])
                start = position = closing.end() if closing else len(text)
    return "\n".join(thinking).strip(), "".join([*rest, text[start:]])


def without_thinking(text: str) -> str:
    return split_thinking(text)[1]
