"""Read the `--limit NAME=VALUE` options of a command."""

import re
from collections.abc import Iterable

from octx.errors import OctxUsageError
from octx.format.limits import ArchiveLimits

_UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}


def parse_limits(settings: Iterable[tuple[str, str]]) -> ArchiveLimits:
    """The limits that pairs such as `("file_size", "32GiB")` ask for.

    Raises:
        OctxUsageError: A name or a value is wrong.
    """
    values = {}
    for name, value in settings:
        field = "max_" + name.replace("-", "_").removeprefix("max_")
        if field not in ArchiveLimits.__dataclass_fields__:
            names = ", ".join(known.removeprefix("max_") for known in ArchiveLimits.__dataclass_fields__)
            raise OctxUsageError(f"there is no limit {name!r}; the limits are {names}")
        if not (number := re.fullmatch(r"([0-9]{1,20})(?:([KMGT])(?:iB)?)?", re.sub("[,_]", "", value))):
            raise OctxUsageError(f"the limit {name} needs a whole number, such as 5000 or 32GiB, not {value!r}")
        values[field] = int(number[1]) * _UNITS[number[2] or ""]
    return ArchiveLimits(**values)
