"""The text that a reader sees of some Markdown. Only that is indexed and embedded."""

import html
import re
from functools import lru_cache

import pyromark

_MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_HEADING_ATTRIBUTES)
# Any other tag stays: in documentation, `<name>` is as often a placeholder, a type or a component.
_INLINE_TAGS = "a|abbr|b|code|del|em|font|i|ins|kbd|mark|s|samp|small|span|strong|sub|sup|tt|u|var"
_BLOCK_TAGS = (
    "article|aside|blockquote|br|caption|center|col|colgroup|dd|details|div|dl|dt|figcaption|figure|h[1-6]|hr|iframe|"
    "li|ol|p|picture|pre|section|source|summary|table|tbody|td|tfoot|th|thead|tr|ul|video"
)
# A chunk may end before its comment does.
_HIDDEN = re.compile(r"<(?:!--.*?(?:-->|\Z)|(script|style|svg)[\s>].*?(?:</\1>|\Z))", re.DOTALL)
_MDX_COMMENT = re.compile(r"\{/\*(?:(?!\{/\*).)*?\*/\}", re.DOTALL)
_IMAGE = re.compile(r"<img\s[^<>]*>")
_ALT = re.compile(r"""\salt=["']([^"']*)""")
_INLINE = re.compile(rf"</?(?:{_INLINE_TAGS})(?:\s[^<>]*)?/?>")
_BLOCK = re.compile(rf"</?(?:{_BLOCK_TAGS})(?:\s[^<>]*)?/?>")
_DATA_URI = re.compile(r"data:[\w.+-]+/[\w.+-]+[;,][^\s\"')>]*")
_LONG_RUN = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{60,}={0,2}")
_RANDOM_LETTERS = re.compile(r"[a-z][A-Z]|[A-Za-z][0-9]")


# A chunk is read as its page is cut, and again a moment later for the keyword index.
@lru_cache(maxsize=128)
def visible_text(markdown: str) -> str:
    """The words of prose, code and pictures' descriptions, on one line, without markup, comments or base64."""
    rendered = _HIDDEN.sub(" ", _MARKDOWN.html(_MDX_COMMENT.sub(" ", markdown)))
    rendered = _BLOCK.sub(" ", _INLINE.sub("", _IMAGE.sub(_description, rendered)))
    words = _unescaped(rendered).split()
    text = " ".join(words)
    if "data:" in text:
        text = _DATA_URI.sub("", text)
    if max(map(len, words), default=0) >= 60:
        text = _LONG_RUN.sub(lambda run: "" if is_base64(run[0]) else run[0], text)
    return text


def is_base64(run: str) -> bool:
    """Whether a long run of letters and digits is encoded data, and not a path, a long name or a digest in hex."""
    sample = run[:2000]
    if sample in (sample.lower(), sample.upper()):
        return len(run) > 128
    return len(run) > 500 or len(_RANDOM_LETTERS.findall(sample)) * 6 > len(sample)


def _unescaped(rendered: str) -> str:
    # Code is full of quotes, and this is many times faster for them than the general function.
    return html.unescape(rendered.replace("&quot;", '"'))


def _description(image: re.Match[str]) -> str:
    alt = _ALT.search(image[0])
    return f" {alt[1]} " if alt else " "
