"""Check a skill against the Agent Skills specification.

Assistants load many skills that break it. So a problem is an error only if they would pass the skill over: it has
no readable frontmatter, or no description. The rest are warnings.
"""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import yaml

from octx_sag.knowledge.frontmatter import FRONTMATTER

MAX_NAME_LENGTH = 64
MAX_DESCRIPTION_LENGTH = 1024
MAX_COMPATIBILITY_LENGTH = 500
MAX_FRONTMATTER_LENGTH = 2**19

_FIELDS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
# A top-level key whose plain value stands on one line.
_PLAIN_LINE = r"(?m)^([\w-]+:[ \t]+)([^\s'\"|>].*?)[ \t]*(?=\r?$)(?!\r?\n[ \t]+\S)"
_NULLS = ("", "~", "null")


class SkillProblem(NamedTuple):
    """A broken rule, and its place."""

    severity: Literal["error", "warning"]
    path: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{self.severity}: {place}: {self.message}"


class Instructions(NamedTuple):
    """What an assistant gets from a `SKILL.md`. `name` and `description` are empty if it gets none."""

    name: str
    description: str
    body: str
    problems: list[SkillProblem]


def read_instructions(path: str, data: bytes, folder: str) -> Instructions:
    """Read the `SKILL.md` at `path`, in the folder called `folder`, and gather all its problems."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        return _unloadable(path, line, "it is not UTF-8 text; save it as UTF-8")
    match = re.match(FRONTMATTER, text, re.DOTALL)
    if not match:
        return _unloadable(path, 1, "it needs to start with frontmatter, between two lines of ---")
    if len(match[1]) > MAX_FRONTMATTER_LENGTH:
        return _unloadable(path, 1, f"the frontmatter is over the limit of {MAX_FRONTMATTER_LENGTH} characters")

    problems = []
    if data.startswith(codecs.BOM_UTF8):
        problems.append(SkillProblem("warning", path, 1, "it starts with a byte order mark, which some readers refuse"))
    try:
        fields = _fields(match[1])
    except ValueError as error:
        line, cause = error.args
        try:
            fields = _fields(re.sub(_PLAIN_LINE, _quoted_line, match[1]))
        except ValueError:
            return _unloadable(path, line, f"the frontmatter is not valid YAML: {cause}")
        problems.append(SkillProblem("warning", path, line, f"only lenient readers take this YAML ({cause}); quote it"))

    values = {key: node for key, (_, node) in fields.items()}
    for key, message in _broken_rules(values, folder):
        problems.append(SkillProblem("warning", path, fields[key][0] if key in fields else 1, message))
    description = _text(values.get("description"))
    if not description:
        line = fields["description"][0] if "description" in fields else 1
        message = "it needs a description: text that says what the skill does and when to use it"
        problems.append(SkillProblem("error", path, line, message))
    return Instructions(_text(values.get("name")), description, text[match.end() :], problems)


def name_problems(name: str) -> Iterator[str]:
    """How a skill's name breaks the specification."""
    name = unicodedata.normalize("NFKC", name)
    if len(name) > MAX_NAME_LENGTH:
        yield f"the name has {len(name)} characters, and the limit is {MAX_NAME_LENGTH}"
    if name != name.lower():
        yield f"the name {name!r} is not in lower case"
    if not all(character.isalnum() or character == "-" for character in name):
        yield f"the name {name!r} has other characters than letters, digits and hyphens"
    if name.startswith("-") or name.endswith("-") or "--" in name:
        yield f"the name {name!r} starts or ends with a hyphen, or has two in a row"


def _unloadable(path: str, line: int, message: str) -> Instructions:
    return Instructions("", "", "", [SkillProblem("error", path, line, message)])


def _fields(frontmatter: str) -> dict[str, tuple[int, yaml.Node]]:
    """The line and the value of each key. Nodes are never expanded, so aliases cost nothing.

    Raises:
        ValueError: With the line and the cause.
    """
    try:
        root = yaml.compose(frontmatter, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        raise ValueError(error.problem_mark.line + 1 if error.problem_mark else 1, error.problem) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(1, str(error).splitlines()[0]) from None
    if root is not None and not isinstance(root, yaml.MappingNode):
        raise ValueError(2, "it is not a mapping of keys to values")
    fields: dict[str, tuple[int, yaml.Node]] = {}
    for key, value in root.value if root else ():
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise ValueError(line, "a key is not text")
        if key.value in fields:
            raise ValueError(line, f"the key {key.value!r} is there twice")
        fields[key.value] = (line, value)
    return fields


def _quoted_line(match: re.Match[str]) -> str:
    return match[1] + "'" + match[2].replace("'", "''") + "'"


def _text(node: Any) -> str:
    if not isinstance(node, yaml.ScalarNode) or (not node.style and node.value in _NULLS):
        return ""
    # A quoted escape can spell half of a surrogate pair, which no file can hold.
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()


def _broken_rules(values: dict[str, yaml.Node], folder: str) -> Iterator[tuple[str, str]]:
    """The key and the message of each rule that is broken, though assistants load the skill."""
    name = _text(values.get("name"))
    if not name:
        yield "name", "it has no name, so assistants use the folder's"
    elif unicodedata.normalize("NFKC", name) != unicodedata.normalize("NFKC", folder):
        yield "name", f"the name {name!r} is not the folder's, {folder!r}"
    yield from (("name", message) for message in name_problems(name))
    for key, limit in (("description", MAX_DESCRIPTION_LENGTH), ("compatibility", MAX_COMPATIBILITY_LENGTH)):
        if (length := len(_text(values.get(key)))) > limit:
            yield key, f"the {key} has {length} characters, and the limit is {limit}"
    for key in ("license", "compatibility", "allowed-tools"):
        if isinstance(values.get(key), yaml.CollectionNode):
            yield key, f"{key} should be text, not a list or a mapping"
    metadata = values.get("metadata")
    is_flat = isinstance(metadata, yaml.MappingNode) and all(isinstance(v, yaml.ScalarNode) for _, v in metadata.value)
    if metadata is not None and metadata.value and not is_flat:
        yield "metadata", "metadata should map keys to text, with no lists or nested keys"
    yield from ((key, f"the specification has no field {key!r}") for key in values if key not in _FIELDS)
