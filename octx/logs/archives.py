"""An export as it is downloaded, which is a ZIP file, or as the folder that was unpacked from it."""

import io
import os
import re
import zipfile
import zlib
from pathlib import Path

from octx.errors import OctxUsageError

MAX_EXPORT_BYTES = 1024 * 1024 * 1024
CHATGPT_FILE = re.compile(r"(?:[^/]+/)?conversations(?:-\d+)?\.json")
SLACK_DAY = re.compile(r"(?:[^/]+/)??(?:(?P<channel>[^/]+)/)?\d{4}-\d\d-\d\d\.json")
SLACK_USERS = re.compile(r"(?:[^/]+/)?(?:org_)?users\.json")
# These list the private channels, the direct messages and those of groups.
SLACK_PRIVATE = re.compile(r"(?:[^/]+/)?(?:groups|dms|mpims)\.json")


def is_archive(data: bytes) -> bool:
    """Whether these are the bytes of a ZIP file."""
    return data.startswith((b"PK\3\4", b"PK\5\6"))


def export_files(data: bytes) -> dict[str, bytes]:
    """The files of a ZIP that hold conversations or members, by name and in that order.

    Raises:
        OctxUsageError: It is damaged, or they are too large.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            wanted = [entry for entry in archive.infolist() if _is_wanted(entry.filename)]
            _check_size(sum(entry.file_size for entry in wanted))
            return {each.filename: archive.read(each) for each in sorted(wanted, key=lambda each: each.filename)}
    except (EOFError, OSError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise OctxUsageError(f"not a readable ZIP file: {error}") from None


def folder_as_archive(folder: str | os.PathLike[str]) -> bytes:
    """An unpacked export, or one channel of one, as bytes for `read_log`. The same files give the same bytes.

    Raises:
        OctxUsageError: The files are too large.
    """
    root = Path(folder).resolve()
    paths = {f"{root.name}/{path.relative_to(root).as_posix()}": path for path in root.glob("*.json")}
    paths |= {path.relative_to(root).as_posix(): path for path in root.glob("*/*.json")}
    wanted = {name: path for name, path in paths.items() if _is_wanted(name) and path.is_file()}
    _check_size(sum(path.stat().st_size for path in wanted.values()))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(wanted):
            archive.writestr(zipfile.ZipInfo(name), wanted[name].read_bytes())
    return packed.getvalue()


def _is_wanted(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (CHATGPT_FILE, SLACK_DAY, SLACK_USERS, SLACK_PRIVATE))


def _check_size(size: int) -> None:
    if size > MAX_EXPORT_BYTES:
        raise OctxUsageError(f"its conversations take more than {MAX_EXPORT_BYTES // 2**30} GiB")
