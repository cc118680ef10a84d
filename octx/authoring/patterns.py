"""Patterns in gitignore syntax: ignore files, `--exclude` and `--include`."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from octx.errors import OctxUsageError
from octx.format.paths import nfc

IGNORE_FILES = (".gitignore", ".octxignore")


class Patterns(NamedTuple):
    """One list of patterns. `strip` and `prefix` turn a name in the source into one relative to them."""

    spec: Any
    label: str
    strip: int = 0
    prefix: str = ""

    def verdict(self, name: str) -> bool | None:
        """True if the last matching pattern selects the name, False if it is a `!` pattern."""
        include: bool | None = self.spec.check_file(nfc(self.prefix + name[self.strip :])).include
        return include


def _spec(lines: Iterable[str]) -> Any:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(map(nfc, lines), backend="simple")


def _is_well_formed(line: str) -> bool:
    with suppress(ValueError, re.error):
        _spec([line])
        return bool(line.encode())
    return False


def from_option(globs: Sequence[str], label: str) -> Patterns | None:
    """The patterns of `--exclude` or `--include`."""
    for glob in globs:
        if not _is_well_formed(glob):
            raise OctxUsageError(f"{label} {glob!r} is not a pattern in gitignore syntax")
    return Patterns(_spec(globs), label) if globs else None


def from_file(file: Path, strip: int = 0, prefix: str = "") -> Patterns:
    """The patterns of an ignore file. As in git, a malformed line matches nothing."""
    raw = file.read_bytes()
    if b"\0" in raw:
        raise OctxUsageError("the ignore file is not UTF-8; save it as UTF-8", path=str(file))
    lines = raw.decode("utf-8-sig", "surrogateescape").splitlines()
    try:
        spec = _spec(lines)
    except (ValueError, re.error):
        spec = _spec(filter(_is_well_formed, lines))
    return Patterns(spec, file.name, strip, prefix)


def from_repository(source: Path) -> list[Patterns]:
    """The ignore files between the repository's root and the source, outermost first."""
    folders = [source, *source.parents]
    top = next((depth for depth, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    return [
        from_file(folder / name, prefix=source.relative_to(folder).as_posix() + "/")
        for folder in reversed(folders[1 : top + 1])
        for name in IGNORE_FILES
        if (folder / name).is_file()
    ]


def ignored_by(name: str, files: Sequence[Patterns]) -> str | None:
    """The ignore file that leaves `name` out. As in git, the deepest one with an opinion decides."""
    for patterns in reversed(files):
        if (verdict := patterns.verdict(name)) is not None:
            return patterns.label if verdict else None
    return None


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
