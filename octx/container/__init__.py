"""The bytes of a Package: a ZIP file or a directory behind one interface, and the ZIP writer."""

import os
from pathlib import Path

from octx.container.base import Container
from octx.container.loose_files import open_directory
from octx.container.zip_reader import ZipContainer
from octx.format.limits import ArchiveLimits


def open_container(source: Path, limits: ArchiveLimits, *, mend: bool = False) -> Container:
    """Open a ZIP file or a directory, and check its structure and names.

    Args:
        mend: Respell the names that careless archivers write, and set unsafe entries aside unread.

    Raises:
        OSError: It is not there, or cannot be read.
        OctxOpenError: It is malformed, unsafe or past a limit.
    """
    if source.is_dir():
        return open_directory(source, limits, mend=mend)
    if os.path.exists(source) and not source.is_file():
        raise OSError(f"{source} is neither a file nor a directory; save a pipe to a file first")
    file = open(source, "rb", buffering=0)  # noqa: SIM115 - the container owns it
    try:
        return ZipContainer(file, str(source), limits, mend=mend)
    except BaseException:
        file.close()
        raise
