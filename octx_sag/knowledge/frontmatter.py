"""Set keys in a Markdown file's frontmatter, leaving every other byte as its author wrote it."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from octx.quoting import yaml_quoted
from octx_sag.errors import Refused
from octx_sag.knowledge.yaml_text import load_yaml

Value = str | list[str]

FRONTMATTER = r"---[ \t]*(?=\r?\n)(.*?\n)---[ \t]*(?:\r?\n|\Z)"
_PLAIN = r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][\w ./;-]*(?<! )"


def newline_of(text: str) -> str:
    """The line ending that `text` uses first."""
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def split_frontmatter(text: str, source: str) -> tuple[dict[str, Any], int]:
    """The frontmatter, with every scalar as text, and where the body starts.

    Raises:
        Refused: It is not closed, or not a YAML mapping.
    """
    match = re.match(FRONTMATTER, text, re.DOTALL)
    if not match:
        if re.match(r"---\s", text):
            raise Refused(f"{source}: the frontmatter has no closing line of ---.", path=source)
        return {}, 0
    data = load_yaml(match[1], source) or {}
    if not isinstance(data, dict):
        raise Refused(f"{source}: the frontmatter is not a mapping of keys to values.", path=source)
    return data, match.end()


def set_keys(text: str, source: str, values: Mapping[str, Value], under: str | None = None) -> str:
    """`text` with `values` set in its frontmatter: at the top, or in the mapping called `under`.

    Raises:
        Refused: The frontmatter is unreadable, or laid out so that a key cannot be set alone.
    """
    newline = newline_of(text)
    expected, body = split_frontmatter(text, source)
    if not body:
        text = f"---{newline}---{newline}{newline}{text}"
    if under:
        expected[under] = expected.get(under) or {}
    held = expected[under] if under else expected
    if not isinstance(held, dict):
        raise Refused(f"{source}: {under} is not a mapping of keys to values.", path=source)
    match = re.match(FRONTMATTER, text, re.DOTALL)
    assert match
    block = match[1]
    try:
        for key, value in values.items():
            if held.get(key) != value:
                held[key] = value
                block = _set(block, under, key, yaml_value(value), newline)
        intact = load_yaml(block, source) == expected
    except (yaml.YAMLError, Refused):
        intact = False
    if not intact:
        raise Refused(f"{source}: write the frontmatter with one key on each line, so that it can be updated.")
    return text[: match.start(1)] + block + text[match.end(1) :]


def yaml_value(value: Value) -> str:
    """`value` on one line, so that any YAML version reads it back as text."""
    if isinstance(value, list):
        return f"[{', '.join(map(yaml_value, value))}]"
    if value.isprintable() and "--" not in value:
        return value if re.fullmatch(_PLAIN, value) else "'" + value.replace("'", "''") + "'"
    quoted = yaml_quoted(value)
    # Many readers of skills end the frontmatter at the first "---", wherever it stands.
    return quoted.replace("---", r"-\x2d\x2d").replace("<!--", r"\x3c!--")


def _set(block: str, under: str | None, key: str, value: str, newline: str) -> str:
    top = yaml.compose(block, yaml.BaseLoader)
    entries = top.value if top else []
    entry = f"{key}: {value}"
    if under:
        parent = next((pair for pair in entries if pair[0].value == under), None)
        if not parent:
            return f"{block}{under}:{newline}  {entry}{newline}"
        if not parent[1].value:
            return _replace(block, parent, f"{under}:{newline}  {entry}")
        entries = parent[1].value
    if existing := next((pair for pair in entries if pair[0].value == key), None):
        return _replace(block, existing, entry)
    if not under:
        return block + entry + newline
    if parent and parent[1].flow_style:
        at = entries[0][0].start_mark.index
        return f"{block[:at]}{entry}, {block[at:]}"
    at = block.index("\n", _end(block, entries[-1][1])) + 1
    return block[:at] + " " * int(entries[0][0].start_mark.column) + entry + newline + block[at:]


def _replace(block: str, pair: tuple[yaml.Node, yaml.Node], entry: str) -> str:
    return block[: pair[0].start_mark.index] + entry + block[_end(block, pair[1]) :]


def _end(block: str, node: yaml.Node) -> int:
    """Where a value's own text ends. A block's end mark lies past the comments and blank lines after it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(block[: node.end_mark.index].rstrip())
