"""Version ranges, as npm and cargo write them."""

import operator
import re
from collections.abc import Callable, Iterable

from semver import Version

from octx.errors import OctxUsageError

Bound = tuple[Callable[[Version, Version], bool], Version]

_NUMBER = r"([0-9]{1,18}|[*xX])"
_TERM = re.compile(rf"(\^|~|[<>]=?|==?)?v?{_NUMBER}(?:\.{_NUMBER})?(?:\.{_NUMBER})?([-+][0-9A-Za-z.+-]+)?")


def in_range(version: str, version_range: str) -> bool:
    """Whether a version lies in a range, such as `^1.2`, `~1.2.3`, `>=1, <3`, `1.*`, `*` or just `1.2.3`.

    A pre-release is in a range only if the range names a pre-release of the same version.

    Raises:
        OctxUsageError: The range cannot be read.
    """
    return _admits(parse_range(version_range), Version.parse(version))


def choose(versions: Iterable[str], version_range: str | None) -> str | None:
    """The highest version in the range. With no range, a pre-release is chosen only if there is nothing else."""
    ordered = in_order(versions)
    bounds = parse_range("*" if version_range is None else version_range)
    admitted = [version for version in ordered if _admits(bounds, Version.parse(version))]
    if not admitted and version_range is None:
        admitted = ordered
    return admitted[-1] if admitted else None


def in_order(versions: Iterable[str]) -> list[str]:
    """Lowest first."""
    return sorted(versions, key=Version.parse)


def same_version(one: str, other: str) -> bool:
    """Whether no range could tell the two apart: SemVer ignores what follows a `+`."""
    return one.partition("+")[0] == other.partition("+")[0]


def parse_range(version_range: str) -> list[Bound]:
    """The bounds that a version must all meet. Raises `OctxUsageError` if the range cannot be read."""
    terms = re.split(r"[,\s]+", re.sub(r"([<>=^~])\s+", r"\1", version_range.strip()))
    try:
        return [bound for term in terms for bound in _bounds(term)]
    except ValueError:
        message = f"{version_range!r} is not a version range; write ^1.2, ~1.2.3, '>=1.2, <3', 1.2.3 or '*'"
        raise OctxUsageError(message, code="OCTX_RANGE_INVALID") from None


def _bounds(term: str) -> list[Bound]:
    match = _TERM.fullmatch(term)
    if not match:
        raise ValueError(term)
    sign, *parts, suffix = match.groups()
    numbers = [int(part) for part in parts if part and part.isdigit()]
    if not all(part.isdigit() for part in parts[: len(numbers)]) or (suffix and len(numbers) < 3):
        raise ValueError(term)
    if not numbers:
        if sign:
            raise ValueError(term)
        return []

    lowest = Version.parse(f"{Version(*numbers)}{suffix or ''}")
    if sign == "^":
        # The first number that is not zero must stay.
        kept = next((place + 1 for place, number in enumerate(numbers) if number), len(numbers))
        return [(operator.ge, lowest), (operator.lt, _after(numbers[:kept]))]
    if sign == "~":
        return [(operator.ge, lowest), (operator.lt, _after(numbers[:2]))]
    if sign == ">=":
        return [(operator.ge, lowest)]
    if sign == "<":
        return [(operator.lt, lowest)]
    if len(numbers) == 3:
        return [({">": operator.gt, "<=": operator.le}.get(sign, operator.eq), lowest)]
    # A version with a number left off stands for all that begin with it.
    if sign == ">":
        return [(operator.ge, _after(numbers))]
    if sign == "<=":
        return [(operator.lt, _after(numbers))]
    return [(operator.ge, lowest), (operator.lt, _after(numbers))]


def _after(numbers: list[int]) -> Version:
    """The first version that does not begin with these numbers."""
    bumped = [*numbers[:-1], numbers[-1] + 1]
    return Version(*bumped)


def _admits(bounds: list[Bound], version: Version) -> bool:
    if version.prerelease:
        named = [limit.finalize_version() for _, limit in bounds if limit.prerelease]
        if version.finalize_version() not in named:
            return False
    return all(compare(version, limit) for compare, limit in bounds)
