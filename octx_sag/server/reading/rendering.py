"""Markdown as HTML in which each block names its line. The HTML is not safe until it has been sanitised."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.gfm import gfm_plugin
from pygments import token as kinds
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from octx_sag.server.reading.dialects import add_dialects, with_plain_links

# The first that fits counts.
COLOURS = {
    kinds.Comment: "comment",
    kinds.Generic.Prompt: "comment",
    kinds.Generic.Deleted: "removed",
    kinds.Generic.Inserted: "string",
    kinds.String: "string",
    kinds.Number: "number",
    kinds.Keyword: "keyword",
    kinds.Name.Tag: "keyword",
    kinds.Name.Function: "name",
    kinds.Name.Class: "name",
    kinds.Name.Attribute: "name",
    kinds.Name.Builtin: "name",
    kinds.Name.Decorator: "name",
}
# In characters. Past these, parsing and colouring would take many seconds.
_LONGEST_PAGE = 2_000_000
_LONGEST_COLOURED = 30_000
_NEEDS_NO_CLOSING = ("br", "hr", "img", "input", "wbr", "li", "p", "td", "tr", "source")


def render(text: str, lines: tuple[int, int] | None = None) -> str:
    """All of `text`, or only the blocks in these `lines`, with their table's head and their link definitions."""
    if len(text) > _LONGEST_PAGE:
        shown = text.splitlines()[lines[0] - 1 : lines[1]] if lines else [text]
        return "<pre>{}</pre>".format(escape("\n".join(shown)))
    closed_tags = set(re.findall(r"</([\w-]+)", text))
    html: str = _PARSER.render(with_plain_links(text), {"lines": lines, "closed_tags": closed_tags})
    return html


def _keep_lines(state: StateCore) -> None:
    if not state.env["lines"]:
        return
    first, last = state.env["lines"]
    kept: list[Token] = []
    depth, dropped_at, in_head = 0, None, False
    for token in state.tokens:
        in_head = token.type == "thead_open" or (in_head and token.type != "thead_close")
        is_outside = bool(token.map and (token.map[1] < first or token.map[0] >= last))
        if dropped_at is None and is_outside and not in_head:
            dropped_at = depth
        depth += token.nesting
        if dropped_at is None:
            kept.append(_code_within(token, first, last) if token.type == "fence" else token)
        elif depth == dropped_at:
            dropped_at = None
    state.tokens[:] = kept


def _code_within(code: Token, first: int, last: int) -> Token:
    opening = code.map[0] + 1 if code.map else 0
    rows = code.content.splitlines(keepends=True)
    return code.copy(content="".join(rows[max(first - opening - 1, 0) : last - opening]))


def _mark_blocks(state: StateCore) -> None:
    for token in state.tokens:
        if token.map and token.nesting >= 0 and token.type != "inline":
            token.attrSet("data-line", token.map[0] + 1)
        if token.map and token.type == "html_block":
            token.content = re.sub(r"^\s*<[\w-]+", rf'\g<0> data-line="{token.map[0] + 1}"', token.content)
        # The content policy allows no `style`, which is how a table's cell is aligned.
        if style := token.attrs.pop("style", None):
            token.attrSet("align", str(style).removeprefix("text-align:"))


def _code(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    code = tokens[index]
    language = re.match(r"[\s{.]*([\w+#-]*)", code.info)
    lexer = _lexer(language[1].lower()) if language and len(code.content) <= _LONGEST_COLOURED else None
    text = "".join(_coloured(*each) for each in lexer.get_tokens(code.content)) if lexer else escape(code.content)
    return f'<pre data-line="{code.attrGet("data-line")}"><code>{text}</code></pre>\n'


@lru_cache(256)
def _lexer(language: str) -> Lexer | None:
    # A site's own name, such as `vue-html`, often holds that of a known language.
    for name in (language, *reversed(language.split("-"))):
        with suppress(ClassNotFound):
            return get_lexer_by_name(name, stripnl=False)
    return None


def _coloured(kind: Any, text: str) -> str:
    colour = next((name for family, name in COLOURS.items() if kind in family), None)
    return f'<span class="{colour}">{escape(text)}</span>' if colour else escape(text)


def _inline_html(_: Any, tokens: Sequence[Token], index: int, __: Any, env: dict[str, Any]) -> str:
    """A bare tag that is never closed, as in `Vec<T>` or `<your-token>`, is text that its author meant to be read."""
    html = tokens[index].content
    bare = re.fullmatch(r"<([\w-]+)>", html)
    is_text = bare and bare[1].lower() not in _NEEDS_NO_CLOSING and bare[1] not in env["closed_tags"]
    return escape(html) if is_text else html


def _note_mark(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    number = tokens[index].meta["id"] + 1
    return f'<sup><a data-spot="mark-{number}" data-jump="note-{number}">{number}</a></sup>'


def _note(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    return f'<li data-spot="note-{tokens[index].meta["id"] + 1}">'


def _way_back(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    note = tokens[index].meta
    return "" if note["subId"] else f' <a data-jump="mark-{note["id"] + 1}">Back to the text</a>'


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 50}).use(gfm_plugin).use(deflist_plugin)
    # `add_dialects` reads alerts with their titles. One tilde means "about" more often than it strikes out.
    parser.options.update(alerts=False, strikethrough_single_tilde=False)
    # The sanitiser judges addresses. A link that the parser refused would show as its source.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.core.ruler.after("block", "lines", _keep_lines)
    parser.core.ruler.push("marks", _mark_blocks)
    add_dialects(parser)
    parser.add_render_rule("fence", _code)
    parser.add_render_rule("html_inline", _inline_html)
    parser.add_render_rule("footnote_ref", _note_mark)
    parser.add_render_rule("footnote_open", _note)
    parser.add_render_rule("footnote_anchor", _way_back)
    return parser


_PARSER = _parser()
