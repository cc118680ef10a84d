"""Hugo's shortcodes and Liquid's tags that only wrap content, as rules for markdown-it. No template is run."""

import re
from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

from markdown_it.rules_block import StateBlock

_TAG = re.compile(
    r"\{\{[<%] *(?P<slash>/?) *(?P<shortcode>[\w-]+)(?P<options>[^{}\n]{0,300}?)[>%]\}\}"
    r"|\{%-? *(?P<end>end)?(?P<tag>[\w-]*)(?P<arguments>[^{}\n]{0,300}?)-?%\}"
)
_ARGUMENT = re.compile(r"""(?:([\w-]+) *= *)?(?:"([^"]*)"|'([^']*)'|([^\s,()"']+))""")
# These decide whether, where or how often their content appears, so they do more than wrap it.
_LOGIC = ("if", "ifversion", "unless", "case", "for", "tablerow", "capture", "comment", "block", "macro", "raw")
_CODE = ("highlight", "code", "code-toggle", "codeblock", "mermaid")
# The name of one of these says nothing; an argument says what kind of note it is.
_NOTES = ("admonition", "alert", "callout", "hint", "notice")
_LAYOUTS = ("tabs", "tabpane", "columns", "cards", "steps", "stepper", "step")


class _Wrapper(NamedTuple):
    """A pair of tags. The positions are those of its content's start and end, and of the closing tag's end."""

    name: str
    arguments: str
    start: int
    end: int
    after: int


def wrapped_content(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """From an opening tag that starts a line to its closing tag, which ends one: code, a note or plain content."""
    if "wrappers" not in state.env:
        state.env["wrappers"] = _wrappers(state.src)
    wrapper = state.env["wrappers"].get(state.bMarks[start] + state.tShift[start])
    if not wrapper or state.is_code_block(start):
        return False
    last = bisect_left(state.eMarks, wrapper.after)
    if last >= end or state.src[wrapper.after : state.eMarks[last]].strip():
        return False
    if silent:
        return True
    if wrapper.name in _CODE:
        _push_code(state, wrapper, start, last)
    else:
        _push_block(state, wrapper, start, last)
    state.line = last + 1
    return True


def _wrappers(text: str) -> dict[int, _Wrapper]:
    """Each pair of tags, by the position of the opening one."""
    wrappers = {}
    unclosed: dict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in _TAG.finditer(text):
        name, arguments = tag["shortcode"] or tag["tag"], _arguments(tag)
        # Zola opens with `{% note() %}`, and closes every shortcode with `{% end %}`.
        key = "" if arguments.startswith("(") else name
        if not (tag["slash"] or tag["end"]):
            if not arguments.endswith("/") and name not in _LOGIC:
                unclosed[key].append(tag)
        elif unclosed[key]:
            opening = unclosed[key].pop()
            name = opening["shortcode"] or opening["tag"]
            wrappers[opening.start()] = _Wrapper(name, _arguments(opening), opening.end(), tag.start(), tag.end())
    return wrappers


def _arguments(tag: re.Match[str]) -> str:
    return tag["options"] or tag["arguments"] or ""


def _values(arguments: str) -> tuple[dict[str, str], list[str]]:
    """The named arguments, and the others."""
    named, unnamed = {}, []
    for key, *spellings in _ARGUMENT.findall(arguments):
        if key:
            named[key] = "".join(spellings)
        else:
            unnamed.append("".join(spellings))
    return named, unnamed


def _push_code(state: StateBlock, wrapper: _Wrapper, start: int, last: int) -> None:
    named, unnamed = _values(wrapper.arguments)
    lines = state.getLines(start, last + 1, state.sCount[start], False).rstrip()
    inside = lines[wrapper.start - state.bMarks[start] - state.tShift[start] : wrapper.end - wrapper.after]
    code = state.push("fence", "code", 0)
    code.info = named.get("lang") or named.get("language") or next(iter(unnamed), "")
    code.content = re.sub(r"\{%-? *(?:end)?raw *-?%\}\n?", "", inside).strip("\n").rstrip() + "\n"
    code.map = [start, last + 1]


def _push_block(state: StateBlock, wrapper: _Wrapper, start: int, last: int) -> None:
    kind = "wrapper" if wrapper.name in _LAYOUTS else "admonition"
    opening = state.push(f"{kind}_open", "div", 1)
    opening.map, opening.meta = [start, last + 1], _heading(wrapper)
    # The tags are hidden by moving the edges of their lines, which may hold content too.
    outer = state.bMarks[start], state.tShift[start], state.eMarks[last], state.lineMax
    first_line = state.src[wrapper.start : state.eMarks[start]]
    state.bMarks[start], state.tShift[start] = state.eMarks[start] - len(first_line.lstrip()), 0
    state.eMarks[last], state.lineMax = wrapper.end, last + 1
    state.md.block.tokenize(state, start, last + 1)
    state.bMarks[start], state.tShift[start], state.eMarks[last], state.lineMax = outer
    state.push(f"{kind}_close", "div", -1)


def _heading(wrapper: _Wrapper) -> dict[str, str | None]:
    """The kind of note, which gives its tone, and its title."""
    named, unnamed = _values(wrapper.arguments)
    title = next((named[key] for key in ("title", "header", "summary", "label", "name") if key in named), None)
    if wrapper.name in _NOTES:
        kind = next((named[key] for key in ("type", "style", "color") if key in named), None)
        if not kind and unnamed:
            kind = unnamed.pop(0)
        return {"kind": kind or "note", "title": title or next(iter(unnamed), None)}
    if unnamed and not title:
        # A tab is named by its argument alone, and `new-in 0.1` is read as "New in 0.1".
        words = [] if wrapper.name in ("tab", "details", "expand") else [wrapper.name.replace("-", " ").capitalize()]
        title = " ".join([*words, *unnamed])
    return {"kind": wrapper.name, "title": title}
