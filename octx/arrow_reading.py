"""`read_arrow_file`: an Arrow file from outside a Package, read with the same care as one inside."""

import os
from collections.abc import Iterator
from typing import Any

from octx.format.arrow_framing import ArrowFile
from octx.format.limits import MIB, ArchiveLimits


def read_arrow_file(path: str | os.PathLike[str], *, limits: ArchiveLimits | None = None) -> Iterator[Any]:
    """The `pyarrow.RecordBatch`es of an Arrow IPC file. Unlike pyarrow, it applies limits before it allocates.

    Raises:
        OctxFormatError: The file is malformed or compressed.
        OctxResourceLimitError: It passes a limit.
    """
    with open(path, "rb") as file:
        blocks = iter(lambda: file.read(MIB), b"")
        yield from ArrowFile(
            blocks, os.fstat(file.fileno()).st_size, os.fspath(path), limits or ArchiveLimits()
        ).batches()
