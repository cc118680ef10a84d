"""YAML that people read and write. Every scalar is read as text, so `NO`, `1.10` and `10:30` stay as typed."""

import re
import sys
from typing import Any

import yaml

from octx.terminal import printable
from octx_sag.errors import Refused
from octx_sag.knowledge.base import Invalid, first_repeat

_COMMENT = re.compile(r"[ \t]+(#[^\r\n]*)")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # In a block, a person can type ": " or " #" without changing the structure or starting a comment.
        is_prose = " " in data or "\n" in data or not data.isascii()
        # PyYAML writes the rarer line breaks raw in other styles, and reads them back as "\n".
        # And only in double quotes does a character that printing spells out, as `\u202e`, read back as itself.
        needs_escapes = set(data) & set("\u2028\u2029") or printable(data) != data
        style = None
        if needs_escapes:
            style = '"'
        elif is_prose:
            style = "|"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


class _Loader(yaml.BaseLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem="aliases are not supported", problem_mark=self.get_mark())
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [str(key.value) for key, _ in node.value]
        index = first_repeat(keys)
        if index is not None:
            key, mark = keys[index], node.value[index][0].start_mark
            raise yaml.MarkedYAMLError(problem=f"the key {key!r} is there twice", problem_mark=mark)
        return super().construct_mapping(node, deep)


def dump_yaml(data: object) -> str:
    """Block-style YAML, in the data's own order, with no line folded."""
    return yaml.dump(data, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=sys.maxsize)


def refuse_cut_text(text: str, source: str) -> None:
    """Refuse valid YAML in which " #" ends an unquoted value, since the rest of its line would be dropped unseen.

    Raises:
        Refused: With `source`, the line, and the way to write it.
    """
    for token in yaml.scan(text, yaml.BaseLoader):
        is_plain = isinstance(token, yaml.ScalarToken) and token.plain
        # A comment right after a key or a dash takes the whole of a value such as "#12 is fixed".
        starts_value = isinstance(token, yaml.ValueToken | yaml.BlockEntryToken)
        end = token.end_mark
        cut = _COMMENT.match(text, end.index) if end and (is_plain or starts_value) else None
        if end and cut:
            raise Refused(
                f"{source}, line {end.line + 1}: YAML would drop {cut[1]!r} as a comment. "
                "Put the whole text in quotes, or move the comment to a line of its own.",
                code=Invalid.code,
                path=source,
            )


def load_yaml(text: str, source: str) -> Any:
    """Mappings, lists and strings.

    Raises:
        Refused: `text` is not YAML, repeats a key or uses an alias. The message gives `source` and the line.
    """
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        cause = f"line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}"
    except (yaml.YAMLError, RecursionError) as error:
        cause = str(error).splitlines()[0]
    raise Refused(f"{source} is not valid YAML: {cause}", code=Invalid.code, path=source)
