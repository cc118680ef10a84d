"""Patterns in gitignore syntax, matched as git matches them: each file or folder by its own name."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from octx.errors import OctxUsageError
from octx.format.paths import nfc

if TYPE_CHECKING:
    from dulwich.ignore import Pattern


class Patterns(NamedTuple):
    """One list of patterns. In the names that it is asked about, a folder ends in `/`.

    Attributes:
        origin: The option or the file that gave them.
        folder: The start of every name that they are asked about. They are relative to it.
    """

    rules: Sequence["Pattern"]
    origin: str
    folder: str = ""

    def deciding_rule(self, name: str) -> "Pattern | None":
        """The last pattern that matches this very name."""
        encoded, is_folder = _encode(name[len(self.folder) :].removesuffix("/")), name.endswith("/")
        for rule in reversed(self.rules):
            if rule.matches(encoded, is_folder):
                return rule
        return None

    def covers(self, name: str) -> bool:
        """Whether the patterns select this name, or a folder above it."""
        for candidate in with_folders_above(name):
            if rule := self.deciding_rule(candidate):
                return rule.is_exclude
        return False

    def only(self, rule: "Pattern") -> "Patterns":
        """One of these patterns alone."""
        return self._replace(rules=[rule])

    def with_case(self, *, ignored: bool) -> "Patterns":
        """The same patterns, with letter case ignored or respected."""
        return self._replace(rules=[type(rule)(rule.pattern, ignored) for rule in self.rules])


def with_folders_above(name: str) -> Iterator[str]:
    """A name, then each folder above it, the nearest first."""
    while name:
        yield name
        name = name[: name.rfind("/", 0, -1) + 1]


def _encode(text: str) -> bytes:
    return nfc(text).encode("utf-8", "surrogateescape")


def _compile(lines: bytes, ignore_case: bool) -> tuple[list["Pattern"], bool]:
    """The patterns of these lines, and whether all were well-formed."""
    from io import BytesIO

    from dulwich.ignore import Pattern, read_ignore_patterns
    from dulwich.wildmatch import MalformedPattern

    rules, is_well_formed = [], True
    for line in read_ignore_patterns(BytesIO(lines)):
        try:
            rules.append(Pattern(line, ignore_case))
        except (MalformedPattern, re.error):
            is_well_formed = False
    return rules, is_well_formed


def from_option(globs: Sequence[str], option: str) -> Patterns:
    """The patterns of `--exclude` or `--include`."""
    rules = []
    for glob in globs:
        compiled, is_well_formed = _compile(_encode(glob), ignore_case=False)
        has_backward_range = any(low > high for low, high in re.findall(r"\[[^]]*?([^][])-([^]])", glob))
        if not compiled or not is_well_formed or has_backward_range:
            raise OctxUsageError(f"{option} {glob!r} is not a pattern in gitignore syntax")
        rules += compiled
    return Patterns(rules, option)


def from_file(file: Path, origin: str, folder: str, *, ignore_case: bool = False) -> Patterns:
    """The patterns of an ignore file. As in git, a malformed line matches nothing."""
    raw = file.read_bytes()
    if b"\0" in raw:
        raise OctxUsageError("the ignore file is not UTF-8; save it as UTF-8", path=str(file))
    lines = re.sub("\r\n?", "\n", raw.decode("utf-8-sig", "surrogateescape"))
    rules, _ = _compile(_encode(lines), ignore_case)
    return Patterns(rules, origin, folder)


def relative_to_source(globs: Sequence[str], source: Path) -> list[str]:
    """Respell the patterns that were typed as paths: `./private`, `docs/private`, `private\\notes.md`."""
    respelled = []
    for glob in filter(None, globs):
        glob = re.sub(r"\\(?=\w|$)", "/", glob)
        path = Path(os.path.abspath(glob))
        # Such a path counts from the current folder, unless the source has a folder that it could start with.
        is_ambiguous = glob[0] not in "./" and (source / glob.partition("/")[0]).exists()
        if source in path.parents and not Path.cwd().is_relative_to(source) and not is_ambiguous:
            glob = "/" + path.relative_to(source).as_posix()
        respelled.append(glob[1:] if glob.startswith("./") else glob)
    return respelled
