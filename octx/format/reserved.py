"""OKF's reserved files: `index.md` lists links, and `log.md` lists dated entries."""

import re
from itertools import pairwise

from octx.errors import OctxFormatError
from octx.format import frontmatter
from octx.format.catalogue import Code
from octx.format.documents import decode
from octx.format.limits import ArchiveLimits
from octx.format.manifest_rules import is_real_date

ROOT_INDEX = "knowledge/index.md"
LINK_BULLET = r"[ \t]*[*+-][ \t]+\[[^\]]+\]\([^)]+\)"
_BULLET = r"[ \t]*[*+-][ \t]+\S"
_DATE_HEADING = r"## ([0-9]{4}-[0-9]{2}-[0-9]{2})[ \t]*"


def check_reserved(raw: bytes, path: str, limits: ArchiveLimits) -> list[str]:
    """Check an `index.md` or a `log.md`, and return its lines after any frontmatter.

    Raises:
        OctxFormatError: It breaks a rule.
        OctxResourceLimitError: Its frontmatter passes a limit.
    """
    try:
        lines = re.split(r"\r\n|\n|\r", decode(raw, path).removeprefix("\ufeff"))
    except OctxFormatError as error:
        raise _invalid(error.message, path, error.line) from None
    if lines[0] == "---":
        lines = lines[_check_frontmatter(raw, path, limits) :]
    if not any(line.startswith("# ") for line in lines):
        raise _invalid("a reserved file needs a line that starts with '# '", path)
    if path.endswith("/log.md"):
        _check_log(lines, path)
    elif not any(re.match(LINK_BULLET, line) for line in lines):
        raise _invalid("index.md needs a bullet that starts with [text](target)", path)
    return lines


def _check_frontmatter(raw: bytes, path: str, limits: ArchiveLimits) -> int:
    """Returns the number of lines that the frontmatter takes."""
    if path != ROOT_INDEX:
        raise _invalid(f"of the reserved files, only {ROOT_INDEX} may have frontmatter", path)
    if not (span := frontmatter.locate(raw)):
        raise _invalid("the frontmatter is never closed", path)
    try:
        metadata = frontmatter.load(raw[span[0] : span[1]].decode(), path, limits)
    except OctxFormatError as error:
        raise _invalid(error.message, path, error.line) from None
    if metadata is not None and (not isinstance(metadata, dict) or metadata.keys() - {"okf_version"}):
        raise _invalid("its frontmatter may hold only `okf_version`", path)
    return len(raw[: span[2]].splitlines())


def _check_log(lines: list[str], path: str) -> None:
    days = [(index, match[1]) for index, line in enumerate(lines) if (match := re.fullmatch(_DATE_HEADING, line))]
    if not days:
        raise _invalid("log.md needs a '## YYYY-MM-DD' heading", path)
    for (start, day), (end, earlier) in pairwise([*days, (len(lines), "")]):
        if not is_real_date(day):
            raise _invalid(f"{day} is not a real date", path, start + 1)
        if earlier > day:
            raise _invalid(f"{earlier} follows {day}, but the newest date comes first", path, end + 1)
        if not any(re.match(_BULLET, line) for line in lines[start:end]):
            raise _invalid(f"{day} has no bullet", path, start + 1)


def _invalid(message: str, path: str, line: int | None = 1) -> OctxFormatError:
    return OctxFormatError(message, code=Code.OKF_RESERVED_INVALID.value, path=path, line=line)
