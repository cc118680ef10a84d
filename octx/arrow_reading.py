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

    def blocks() -> Iterator[bytes]:
        with open(path, "rb") as file:
            while block := file.read(MIB):
                yield block

    yield from ArrowFile(blocks(), os.path.getsize(path), os.fspath(path), limits or ArchiveLimits(), blocks).batches()
