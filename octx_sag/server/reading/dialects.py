"""What site generators add to Markdown, as rules for markdown-it. No rule moves text to another line."""

import re
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.container import container_plugin

from octx.links import HEADING_ATTRIBUTES, find_links
from octx_sag.server.reading.shortcodes import wrapped_content

# A destination with this scheme is the percent-encoded spelling of one that Markdown could not hold.
SPELLED = "spelled:"
TONES = ("good", "info", "warn", "bad")

_LONGEST_MARKER = 300
_KINDS = {
    "good": ("tip", "hint", "success", "check"),
    "warn": ("warning", "caution", "attention", "important"),
    "bad": ("danger", "error", "failure", "bug"),
}
_INDENTED = re.compile(r'(?:!!!|\?\?\?\+?) +([\w-]+)[\w -]*(?:"(.*)")?\s*$|===[+!]? +"(.*)"\s*$')
_FENCED = re.compile(r"\s*([\w-]+)\s*(?:\[(.*)\]|\|?\s*(.*?))\s*(?:\{[^{}]*\})?$")
_CALLOUT = re.compile(r"\[!([\w-]+)\][+-]? *(.*)\n?")
_LAYOUT_TAG = re.compile(r"(?i)<(/?)(?:table|div|ul|ol|dl)\b[^<>]*(?<!/)>")
# What only instructs the generator: kramdown's attributes, Liquid's `raw`, and MDX's imports and comments.
_INSTRUCTION = re.compile(r"\{: ?[.#\w][^{}\n]*\}|\{%-? *(?:end)?raw *-?%\}")
_INSTRUCTION_LINE = re.compile(r"""(?m)^(?:import .+ from ["'][^"']+["'];?|\{/\*.*\*/\}) *$\n?""")


def add_dialects(parser: MarkdownIt) -> None:
    """Teach `parser` admonitions of each generator, content between tags, and what to leave unshown."""
    interrupts = {"alt": ["paragraph", "reference", "blockquote", "list"]}
    parser.block.ruler.before("fence", "indented_admonition", _indented_admonition, interrupts)  # type: ignore[arg-type]
    parser.block.ruler.before("fence", "wrapped_content", wrapped_content, interrupts)  # type: ignore[arg-type]
    for name, marker in (("colons", ":"), ("slashes", "/")):
        container_plugin(parser, name, marker, validate=_opens_admonition)
    parser.core.ruler.after("block", "admonitions", _title_admonitions)
    parser.core.ruler.after("block", "spaced_html", _join_spaced_html)
    parser.core.ruler.after("admonitions", "instructions", _drop_instructions)
    parser.core.ruler.push("inline_instructions", _drop_inline_instructions)


def with_plain_links(text: str) -> str:
    """`text` with its wiki links, and its destinations that hold templates or sizes, written as CommonMark."""
    body = text.encode()
    pieces, position = [], 0
    for link in find_links(body):
        spelling = body[link.start : link.end].decode()
        if link.start < position or "\n" in spelling:
            continue
        if link.is_wiki:
            label = spelling.removeprefix("!")[2:-2].rpartition("|")[2]
            plain = f"{'!' if link.is_image else ''}[{label}]({SPELLED}{quote(spelling, safe='')})"
        elif "{" in link.target or " =" in link.target:
            plain = SPELLED + quote(link.target, safe="")
        else:
            continue
        pieces += [body[position : link.start], plain.encode()]
        position = link.end
    return b"".join([*pieces, body[position:]]).decode()


def _line(state: StateBlock, number: int) -> str:
    """A line that may be a marker. A longer one is text, and would make the patterns slow."""
    line = state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]
    return line if len(line) <= _LONGEST_MARKER else ""


def _opens_admonition(info: str, _: str) -> bool:
    return len(info) <= _LONGEST_MARKER and bool(_FENCED.match(info))


def _indented_admonition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """MkDocs: `!!! note "Title"` or the tab `=== "Title"`, above a block that is indented by four."""
    match = None if state.is_code_block(start) else _INDENTED.match(_line(state, start))
    if not match or silent:
        return bool(match)
    indent, last = state.sCount[start] + 4, start + 1
    while last < end and (state.isEmpty(last) or state.sCount[last] >= indent):
        last += 1
    opening = state.push("admonition_open", "div", 1)
    opening.map, opening.meta = [start, last], {"kind": match[1] or "tab", "title": match[2] or match[3]}
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, last
    state.md.block.tokenize(state, start + 1, last)
    state.blkIndent, state.lineMax = outer
    state.push("admonition_close", "div", -1)
    state.line = last
    return True


def _join_spaced_html(state: StateCore) -> None:
    """Jekyll and MkDocs read HTML up to its closing tag. CommonMark would take its indented rest for code."""
    joined: list[Token] = []
    unclosed = 0
    for token in state.tokens:
        continues = unclosed > 0 and joined[-1].type == "html_block" and token.type in ("html_block", "code_block")
        if continues and token.map and joined[-1].map:
            joined[-1].content += f"\n{token.content}"
            joined[-1].map[1] = token.map[1]
        else:
            joined.append(token)
        if continues or token.type == "html_block":
            unclosed = max(0, unclosed + sum(-1 if slash else 1 for slash in _LAYOUT_TAG.findall(token.content)))
    state.tokens[:] = joined


def _title_admonitions(state: StateCore) -> None:
    """Give each kind of admonition one look: a block with a tone, under a title."""
    titled = []
    for index, token in enumerate(state.tokens):
        titled.append(token)
        if token.type == "admonition_open":
            titled += _title(token, token.meta["kind"], token.meta["title"])
        elif token.type.startswith("container_") and (fenced := _FENCED.match(token.info)):
            titled += _title(token, fenced[1], fenced[2] or fenced[3])
        elif token.type == "blockquote_open" and state.tokens[index + 1].type == "paragraph_open":
            text = state.tokens[index + 2]
            if callout := _CALLOUT.match(text.content):
                text.content = text.content[callout.end() :]
                titled += _title(token, callout[1], callout[2])
    state.tokens[:] = titled


def _title(opening: Token, kind: str, title: str | None) -> list[Token]:
    tone = next((tone for tone, kinds in _KINDS.items() if kind.lower() in kinds), "info")
    opening.attrSet("class", f"admonition {tone}")
    words = title or kind.replace("-", " ").capitalize()
    return [
        Token("paragraph_open", "p", 1, attrs={"class": "admonition-title"}, block=True),
        Token("inline", "", 0, content=words, children=[]),
        Token("paragraph_close", "p", -1, block=True),
    ]


def _drop_instructions(state: StateCore) -> None:
    for opening, token in zip(state.tokens, state.tokens[1:], strict=False):
        if opening.type == "heading_open":
            token.content = re.sub(HEADING_ATTRIBUTES, "", token.content)
        elif opening.type == "paragraph_open":
            token.content = _INSTRUCTION_LINE.sub("", token.content).strip()


def _drop_inline_instructions(state: StateCore) -> None:
    for token in state.tokens:
        for child in token.children or ():
            if child.type == "text":
                child.content = _INSTRUCTION.sub("", child.content)
