"""Read a file for validation: check its hash in the same pass, and say nothing about bytes that fail it."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from octx.errors import OctxError
from octx.format.report import Findings
from octx.payloads import Payloads, ahead

T = TypeVar("T")


def check_file(
    payloads: Payloads,
    path: str,
    check: Callable[[Iterator[bytes], Findings], T],
    layer: Findings,
    integrity: Findings,
    *,
    read_ahead: bool = True,
) -> T | None:
    """Run `check` on a file's blocks.

    What it finds or raises goes to `layer`, but only if the file then proves intact;
    otherwise that fault goes to `integrity`.

    Returns:
        What `check` returned, or None if it raised or the file is not intact.
    """
    found, faults, result = Findings(layer.limit), [], None

    def guarded() -> Iterator[bytes]:
        try:
            yield from payloads.scan(path)
        except OctxError as fault:
            faults.append(fault)

    blocks = ahead(guarded(), payloads.container.sizes.get(path, 0)) if read_ahead else guarded()
    try:
        result = check(blocks, found)
    except OctxError as error:
        found.caught(error, path)
    # The hash is judged only at the file's end, which `check` may not have reached.
    for _ in blocks:
        pass
    if faults:
        integrity.caught(faults[0], path)
        return None
    layer.merge(found)
    return result
