"""Edit YAML in place, by the positions of its nodes, so that all else keeps its bytes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import yaml

# Where to cut, where to resume, and what to put between.
Edit = tuple[int, int, str]

_OLD_READER = yaml.resolver.Resolver()
_OLD_CONSTRUCTORS = yaml.constructor.SafeConstructor.yaml_constructors
_END_EVENTS = (yaml.MappingEndEvent, yaml.SequenceEndEvent)
_TEXT = "tag:yaml.org,2002:str"


class Node:
    """A scalar, or a collection with its children; a mapping's alternate between key and value."""

    __slots__ = ("children", "end", "event", "start")

    def __init__(self, event: Any) -> None:
        self.event = event
        self.start: int = event.start_mark.index
        self.end: int = event.end_mark.index
        self.children: list[Node] = []

    def get(self, key: str) -> "Node | None":
        """A mapping's value for `key`."""
        keys = [child.event.value for child in self.children[::2]]
        return self.children[2 * keys.index(key) + 1] if key in keys else None


def tree(events: list[Any]) -> Node:
    """The root node of the events that `frontmatter.load` recorded."""
    root = Node(events[0])
    open_nodes = [root]
    for event in events[1:]:
        if type(event) in _END_EVENTS:
            open_nodes.pop().end = event.end_mark.index
        else:
            open_nodes[-1].children.append(node := Node(event))
            if type(event) is not yaml.ScalarEvent:
                open_nodes.append(node)
    return root


def apply(text: str, edits: list[Edit]) -> str:
    """Make the edits. Those at one place keep their order."""
    parts, at = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[at:start], replacement]
        at = end
    return "".join(parts) + text[at:]


def replace(node: Node, text: str, value: str) -> Edit:
    """Give a node another value. An empty node may sit right behind its colon, so it needs a space."""
    if node.start == node.end:
        return node.start, node.end, f" {value}"
    return node.start, node.start + len(text[node.start : node.end].rstrip()), value


def insert_first(mapping: Node, entry: str, eol: str) -> Edit:
    """Put `key: value` before a mapping's first key."""
    opened = mapping.event.end_mark  # just after `{`, or where a block's first key starts
    if not mapping.event.flow_style:
        entry += eol + " " * opened.column
    elif mapping.children:
        entry += ", "
    return opened.index, opened.index, entry


@lru_cache(4096)  # keys and short values repeat from page to page
def old_reading(text: str) -> Any:
    """A plain scalar as PyYAML reads it, by YAML 1.1. Raises `ValueError` if that reader would refuse it."""
    tag = _OLD_READER.resolve(yaml.ScalarNode, text, (True, False))
    if tag == _TEXT:
        return text
    if tag not in _OLD_CONSTRUCTORS:
        raise ValueError(f"YAML 1.1 reserves {text}")
    return _OLD_CONSTRUCTORS[tag](yaml.constructor.SafeConstructor(), yaml.ScalarNode(tag, text))


def refused_by_old_readers(node: Node, in_flow: bool = False) -> Iterator[Node]:
    """The plain scalars that PyYAML, and so PyPI `octx` and SAG, cannot read unless they are quoted."""
    in_flow = in_flow or node.event.flow_style
    is_mapping = type(node.event) is yaml.MappingStartEvent
    keys: dict[Any, list[Node]] = {}
    for place, child in enumerate(node.children):
        if type(child.event) is not yaml.ScalarEvent:
            yield from refused_by_old_readers(child, in_flow)
        elif not child.event.style and not child.event.tag and (text := child.event.value):
            try:
                value = old_reading(text) if text[0] in "0123456789+-.=<" or len(text) < 6 else text
            except (ValueError, OverflowError):
                yield child
                continue
            if "\t" in text or (in_flow and "?" in text):
                yield child
            elif is_mapping and not place % 2 and value != text:
                keys.setdefault(value, []).append(child)
    # `on` and `yes` are both true to such a reader, and so the same key.
    yield from (key for same in keys.values() if len(same) > 1 for key in same)


def tabs_to_spaces(text: str, events: list[Any]) -> str:
    """Replace the tabs between tokens, which PyYAML refuses. Positions do not move."""
    scalars: list[Any] = [event for event in events if type(event) is yaml.ScalarEvent]
    starts = [0, *(event.end_mark.index for event in scalars)]
    ends = [*(event.start_mark.index for event in scalars), len(text)]
    edits = [
        (match.start(), match.end(), " ")
        for start, end in zip(starts, ends, strict=True)
        for match in re.compile(r"#[^\r\n]*|\t").finditer(text, start, end)
        if match[0] == "\t"
    ]
    return apply(text, edits)
