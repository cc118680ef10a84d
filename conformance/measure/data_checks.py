"""The checks that one piece of code applies many times: to each word of a list, or to each file of a Package.

Another validator may well write them one by one, and forget one.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import combinations_with_replacement
from typing import Any
from unittest.mock import patch

from yaml import YAMLError

from octx import payloads
from octx.errors import OctxError
from octx.format import extensions, frontmatter, ids, paths, reserved, structure, vector_declarations
from octx.format.catalogue import Code
from octx.format.limits import ArchiveLimits
from octx.format.report import Findings, ValidationIssue
from octx.format.strict_json import parse_json

from .check import Check, Trace
from .patterns import loosened

_RECORD_FILES = list(paths.STRUCTURE_FILES.values())
_JSONL_FILES = [*_RECORD_FILES, extensions.ATTACHMENT_INDEX]
_JSON_FILES = [paths.MANIFEST, paths.VECTOR_CONFIG, paths.VECTOR_PROFILES]
_OTHER_FILES = ["knowledge/index.md", "knowledge/log.md", extensions.ATTACHMENT_INDEX, extensions.ATTACHMENT_FILES]
_ONE_OF_EACH_LAYOUT = [paths.vector_path("chunks"), paths.vector_path("entity.name")]
# Each code, with the files in which it is switched off one at a time. A folder stands for all below it.
_CODES_BY_FILE = {
    Code.FILE_DIGEST_MISMATCH: [*paths.CAPABILITY_OF, *_OTHER_FILES],
    Code.STANDARD_PATH_UNDECLARED: [*_RECORD_FILES, paths.VECTOR_CONFIG, paths.VECTOR_PROFILES, *_ONE_OF_EACH_LAYOUT],
    Code.CAPABILITY_FILE_REQUIRED: _RECORD_FILES,
    Code.SAG_RELATION_DUPLICATE_PAIR: _RECORD_FILES[3:],
    Code.CHUNK_EVENT_CHUNK_MISSING: ["relations/"],
    Code.CHUNK_EVENT_EVENT_MISSING: ["relations/"],
    Code.EVENT_ENTITY_EVENT_MISSING: ["relations/"],
    Code.EVENT_ENTITY_ENTITY_MISSING: ["relations/"],
    Code.SAG_CHUNK_HAS_EVENT: ["data/"],
    Code.SAG_EVENT_MULTI_CHUNK: ["data/"],
    Code.VECTOR_COVERAGE: list(paths.ARROW_FILES),
    Code.VECTOR_NULL: _ONE_OF_EACH_LAYOUT,
    Code.VECTOR_VALUE_SCHEMA: _ONE_OF_EACH_LAYOUT,
    Code.VECTOR_VALUE_INVALID: _ONE_OF_EACH_LAYOUT,
    Code.VECTOR_RECORD_ID_SCHEMA: _ONE_OF_EACH_LAYOUT,
    Code.VECTOR_RECORD_ID_DUPLICATE: _ONE_OF_EACH_LAYOUT,
    Code.VECTOR_DIMENSION_MISMATCH: _ONE_OF_EACH_LAYOUT,
    Code.VECTOR_COMPRESSION_UNSUPPORTED: _ONE_OF_EACH_LAYOUT,
    Code.VECTOR_CONFIG_FORBIDDEN: _JSON_FILES[1:],
    Code.VECTOR_FINGERPRINT_MISMATCH: _JSON_FILES[1:],
}
# The module and name of each pattern, and the rule that it serves.
_PATTERNS = [
    (reserved, "LINK_BULLET", "OKF-2"),
    (reserved, "_BULLET", "OKF-3"),
    (reserved, "_DATE_HEADING", "OKF-3"),
    (paths, "_EXTENSION", "EXT-1"),
]


def data_checks() -> Iterator[Check]:
    """All the checks of this module."""
    yield from _table_checks()
    yield from _pattern_checks()
    yield from _file_checks()
    yield from _id_checks()
    yield from _parser_checks()


def _covers(rule: str, trace: Trace) -> bool:
    return any(name.startswith(rule) for name in trace.case.rules)


def _replacing(name: str, module: Any, attribute: str, value: Any, rule: str) -> Check:
    return Check(name, partial(patch.object, module, attribute, value), partial(_covers, rule))


def _table_checks() -> Iterator[Check]:
    words = vector_declarations._FORBIDDEN_WORDS
    for word in sorted(words):
        yield _replacing(f"forbidden word: {word}", vector_declarations, "_FORBIDDEN_WORDS", words - {word}, "VEC-2")
    for row in structure._COVERAGE:
        others = [other for other in structure._COVERAGE if other != row]
        yield _replacing(f"coverage: {row[-1]}", structure, "_COVERAGE", others, "SAG-1")


def _pattern_checks() -> Iterator[Check]:
    for module, attribute, rule in _PATTERNS:
        for demand, looser in loosened(getattr(module, attribute)):
            yield _replacing(f"pattern {attribute.strip('_')}: {demand}", module, attribute, looser, rule)
    for demand, looser in loosened(ids.ID_PATTERN):
        yield _replacing(f"pattern for a document's ID: {demand}", ids, "_match", re.compile(looser).fullmatch, "DOC-7")


def _silenced(is_meant: Callable[[ValidationIssue], bool]) -> AbstractContextManager[Any]:
    extend = Findings.extend

    def extend_with_others(found: Findings, issues: Iterable[ValidationIssue]) -> None:
        extend(found, [issue for issue in issues if not is_meant(issue)])

    return patch.object(Findings, "extend", extend_with_others)


def _silencing(name: str, code: Code, folder_or_file: str, words: str = "") -> Check:
    def is_meant(issue: ValidationIssue) -> bool:
        return issue.code == code and str(issue.path).startswith(folder_or_file) and words in issue.message

    def took_part(trace: Trace) -> bool:
        return any(found == code and str(path).startswith(folder_or_file) for found, path in trace.issues)

    return Check(name, partial(_silenced, is_meant), took_part)


def _file_checks() -> Iterator[Check]:
    for code, files in _CODES_BY_FILE.items():
        for file in files:
            yield _silencing(f"{code.name} in {file}", code, file)


def _id_checks() -> Iterator[Check]:
    records = _RECORD_FILES[:3]
    pairs = [(owner, file) for owner in ("the Asset", "a document") for file in records]
    for owner, file in [*pairs, *combinations_with_replacement(records, 2)]:
        yield _silencing(f"one ID for {owner} and {file}", Code.ID_DUPLICATE, file, "line" if owner == file else owner)


def _last_key_wins(text: bytes) -> bytes:
    """The text without its repeated keys. Any other fault stays."""
    try:
        parse_json(text, "", ArchiveLimits())
    except OctxError as error:
        if error.code == Code.JSON_DUPLICATE_KEY:
            return json.dumps(json.loads(text)).encode()
    return text


# What a lenient parser would make of one JSON text.
_LENIENCE: dict[str, Callable[[bytes], bytes]] = {
    "byte order mark": lambda text: text.removeprefix(b"\xef\xbb\xbf"),
    "bad UTF-8": lambda text: text.decode(errors="replace").encode(),
    "repeated key": _last_key_wins,
    "lone surrogate": lambda text: re.sub(rb"\\ud[89a-f][0-9a-f]{2}", rb"\\ufffd", text),
    "number that is not finite": lambda text: re.sub(rb"NaN|Infinity|1e999", b"0", text),
}
_LINE_LENIENCE: dict[str, Callable[[bytes], bytes]] = {
    "empty line": lambda line: line if line.strip() else b"",
    "line that is no object": lambda line: b"" if line.startswith((b"[", b"null")) else line,
}


def _parser_checks() -> Iterator[Check]:
    for file in [*_JSON_FILES, *_JSONL_FILES]:
        for fault, mend in (_LENIENCE | _LINE_LENIENCE if file in _JSONL_FILES else _LENIENCE).items():
            yield Check(f"{fault} in {file}", partial(_reading_leniently, file, mend), partial(_has_bad_json, file))
    yield _replacing("YAML syntax", frontmatter, "_events", partial(_up_to_the_error, frontmatter._events), "DOC-3")


def _has_bad_json(file: str, trace: Trace) -> bool:
    return _covers("JSON", trace) and any(path == file for _, path in trace.issues)


def _reading_leniently(file: str, mend: Callable[[bytes], bytes]) -> AbstractContextManager[Any]:
    """Mend the file after its hash is checked, and before it is parsed."""
    read_manifest, scan = payloads._read_manifest, payloads.Payloads.scan
    if file == paths.MANIFEST:
        return patch.object(payloads, "_read_manifest", lambda *arguments: mend(read_manifest(*arguments)))

    def mended(files: payloads.Payloads, path: str) -> Iterator[bytes]:
        data = b"".join(scan(files, path))
        if path != file:
            yield data
        elif path in _JSON_FILES:
            yield mend(data)
        else:
            lines = [mend(line) for line in data.splitlines(keepends=True)]
            yield b"".join(line.removesuffix(b"\n") + b"\n" for line in lines if line)

    return patch.object(payloads.Payloads, "scan", mended)


def _up_to_the_error(parse: Callable[[str], Iterator[Any]], text: str) -> Iterator[Any]:
    """Some YAML libraries return what they could read, and only list their errors."""
    with suppress(YAMLError):
        yield from parse(text)
