"""Convert TOML and JSON frontmatter, as Hugo and Zola write them, to YAML with the same values and comments."""

import json
import math
import re
import tomllib
from collections.abc import Iterator
from datetime import date, time
from typing import Any

from octx.authoring.yaml_text import old_reading
from octx.errors import OctxFormatError
from octx.format.catalogue import Code
from octx.quoting import yaml_quoted

_STRING_OR_COMMENT = (
    r'''(?s)"""(?:\\.|[^\\"]++|"(?!""))*+"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\]++)*+"|\'[^\']*\'|(#[^\n]*)'''
)


def toml_to_yaml(text: str, name: str, first_line: int, eol: str) -> str:
    """Convert a header. Its comments come first, as TOML parsers do not say where they belong.

    Raises:
        OctxFormatError: It is not valid TOML.
    """
    text = re.sub(r"\r*\n|\r", "\n", text)
    try:
        lines = list(_block(tomllib.loads(text), ""))
    except (ValueError, RecursionError) as error:
        found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error))
        problem, line = (found[1], first_line + int(found[2]) - 1) if found else (str(error), first_line)
        raise OctxFormatError(
            f"bad TOML: {problem}", code=Code.DOCUMENT_FRONTMATTER.value, path=name, line=line
        ) from None
    comments = [" ".join(comment.split()) for comment in re.findall(_STRING_OR_COMMENT, text) if comment]
    return "".join(line + eol for line in comments + lines)


def json_to_yaml(raw: bytes, name: str, eol: str) -> tuple[str, int]:
    """Convert the JSON object that opens a page, and give the offset of the body.

    Raises:
        OctxFormatError: It is not valid JSON.
    """
    page = raw.decode()
    try:
        data, end = json.JSONDecoder().raw_decode(page, page.index("{"))
        text = "".join(line + eol for line in _block(data, ""))
        text.encode()  # JSON can spell a lone surrogate
    except (ValueError, RecursionError) as error:
        problem, line = getattr(error, "msg", "it cannot be written as YAML"), getattr(error, "lineno", 1)
        raise OctxFormatError(
            f"bad JSON: {problem}", code=Code.DOCUMENT_FRONTMATTER.value, path=name, line=line
        ) from None
    body = re.sub(r"\A[ \t]*(?:\r\n|\n|\r)", "", page[end:])
    return text, len(raw) - len(body.encode())


def _block(table: dict[str, Any], indent: str) -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield f"{indent}{_key(key)}:"
            yield from _block(value, indent + "  ")
        else:
            yield f"{indent}{_key(key)}: {_flow(value)}"


def _key(key: str) -> str:
    return key if re.fullmatch("[A-Za-z][A-Za-z0-9_-]*", key) and old_reading(key) == key else yaml_quoted(key)


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, date | time):
        return yaml_quoted(value.isoformat().replace("+00:00", "Z"))
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    return yaml_quoted(value) if isinstance(value, str) else json.dumps(value)
