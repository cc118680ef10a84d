"""Parse a ZIP file's records strictly: refuse any archive that two readers could read differently.

`zipfile` trusts the central directory alone, and accepts prefixes, gaps, overlaps and duplicate names.
Here every byte of the file must belong to exactly one record, and each fact that is stored twice must agree.
"""

import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

from octx.container import zip_layout as layout
from octx.container.zip_layout import CENTRAL, END, END64, EXTRA, LOCAL, LOCATOR, MAX_16, MAX_32
from octx.errors import OctxFormatError
from octx.format.catalogue import Code
from octx.format.limits import ArchiveLimits

ReadAt = Callable[[int, int], bytes]

_DIRECTORY_WINDOW = 2**20
_OTHER_FILES = {
    b"<": "an HTML or XML page, perhaps an error page saved in place of the download",
    b"{": "JSON text",
    b"\x1f\x8b": "a gzip file",
    b"7z\xbc\xaf": "a 7z archive",
    b"%PDF": "a PDF",
    b"version https://git-lfs": "a Git LFS pointer; run `git lfs pull`",
}


class Member(NamedTuple):
    """One entry as the central directory describes it. `offset` is that of its local header."""

    offset: int
    name: bytes
    flags: int
    method: int
    crc: int
    packed_size: int
    size: int
    attributes: int


class _Malformed(Exception):
    """The cause, and the raw name of the entry if there is one."""


def read_members(read_at: ReadAt, size: int, label: str, limits: ArchiveLimits) -> list[tuple[Member, int]]:
    """Each entry with the offset of its data, in file order.

    Raises:
        OctxFormatError: The archive is malformed or ambiguous.
        OctxResourceLimitError: It has too many entries.
    """
    try:
        count, start, end = _read_end(read_at, size)
        if count > limits.max_entries:
            raise limits.exceeded("entries", label)
        members = sorted(_read_directory(read_at, count, start, end))
        bounds = [member.offset for member in members] + [start]
        if bounds[0]:
            raise _Malformed("there are bytes before the first entry")
        return [(member, _read_local(read_at, member, stop)) for member, stop in zip(members, bounds[1:], strict=True)]
    except struct.error:
        cause, names = "a record is cut short", []
    except _Malformed as error:
        cause, *names = error.args
    path = names[0].decode(errors="backslashreplace") if names else label
    raise OctxFormatError(f"not a valid ZIP archive: {cause}", code=Code.ARCHIVE_INVALID.value, path=path)


def _what_it_is(head: bytes) -> str:
    if head.startswith(layout.LOCAL_SIGNATURE):
        return "it starts as one but has no end record, so the download or copy was probably cut short"
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    kinds = [kind for start, kind in _OTHER_FILES.items() if text.startswith(start)]
    if kinds:
        return f"the file is {kinds[0]}"
    return "it is some other kind of file" if head else "the file is empty"


def _read_end(read_at: ReadAt, size: int) -> tuple[int, int, int]:
    """Returns the number of entries, and where the central directory starts and ends."""
    tail_start = max(0, size - END.size - MAX_16)
    tail = read_at(tail_start, size - tail_start)
    # The last signature, so that one inside a comment is never passed over.
    found = tail.rfind(layout.END_SIGNATURE, 0, max(0, len(tail) - END.size + 4))
    if found < 0:
        raise _Malformed(_what_it_is(read_at(0, 256)))
    _, *fields, comment_length = END.unpack_from(tail, found)
    end = tail_start + found
    if end + END.size + comment_length != size:
        raise _Malformed("the end record does not close the file, which was cut short or added to")
    if end >= LOCATOR.size + END64.size and read_at(end - LOCATOR.size, 4) == layout.LOCATOR_SIGNATURE:
        fields, end = _read_end64(read_at, end - LOCATOR.size, fields)
    disk, directory_disk, count_here, count, length, start = fields
    if disk or directory_disk or count_here != count:
        raise _Malformed("it spans several disks")
    if start + length != end:
        raise _Malformed("the central directory is not where the end record says; bytes may precede the archive")
    return count, start, end


def _read_end64(read_at: ReadAt, locator: int, short: list[int]) -> tuple[list[int], int]:
    _, disk, start, disks = LOCATOR.unpack(read_at(locator, LOCATOR.size))
    if disk or disks > 1:
        raise _Malformed("it spans several disks")
    signature, length, _, _, *fields = END64.unpack(read_at(locator - END64.size, END64.size))
    if (signature, length, start) != (layout.END64_SIGNATURE, END64.size - 12, locator - END64.size):
        raise _Malformed("the ZIP64 end record is misplaced or has extensible data")
    for narrow, wide, marker in zip(short, fields, [MAX_16] * 4 + [MAX_32] * 2, strict=True):
        if narrow not in (wide, marker):
            raise _Malformed("the two end records disagree")
    return fields, start


def _read_directory(read_at: ReadAt, count: int, start: int, end: int) -> Iterator[Member]:
    window, at, longest = b"", 0, CENTRAL.size + 3 * MAX_16
    for _ in range(count):
        # Read in windows: the declared size of the directory is not to be trusted.
        if start < end and len(window) - at < longest:
            step = min(_DIRECTORY_WINDOW, end - start)
            window, at, start = window[at:] + read_at(start, step), 0, start + step
        signature, _, _, flags, method, _, crc, packed, size, named, extras, comment, disk, _, attributes, offset = (
            CENTRAL.unpack_from(window, at)
        )
        name_end = at + CENTRAL.size + named
        name, at = window[at + CENTRAL.size : name_end], name_end + extras + comment
        if signature != layout.CENTRAL_SIGNATURE:
            raise _Malformed("the central directory holds something other than entries")
        if extras or MAX_32 in (size, packed, offset):
            wide = _zip64_extra(window[name_end : name_end + extras], name)
            size, packed, offset = _widen(wide, name, size, packed, offset)
            if disk == MAX_16 and len(wide) % 8 == 4:
                disk = int.from_bytes(wide[-4:], "little")
        if disk:
            raise _Malformed("it spans several disks", name)
        yield Member(offset, name, flags, method, crc, packed, size, attributes)
    if at != len(window) or start != end:
        raise _Malformed("the central directory does not hold the number of entries that the end record says")


def _zip64_extra(extras: bytes, name: bytes) -> bytes:
    """Check an entry's extra fields, and return the body of its ZIP64 field."""
    bodies: dict[int, bytes] = {}
    at = 0
    while at + EXTRA.size <= len(extras):
        kind, length = EXTRA.unpack_from(extras, at)
        if kind in bodies and kind in (layout.ZIP64_EXTRA, layout.UNICODE_PATH_EXTRA):
            raise _Malformed("an extra field is repeated", name)
        at += EXTRA.size + length
        bodies[kind] = extras[at - length : at]
    if at != len(extras):
        raise _Malformed("an extra field does not fit its length", name)
    # 4.6.9: a version byte and a CRC, then the name; an empty name means the same name.
    if bodies.get(layout.UNICODE_PATH_EXTRA, b"")[5:] not in (name, b""):
        raise _Malformed("a Unicode path field gives the entry a second name", name)
    return bodies.get(layout.ZIP64_EXTRA, b"")


def _widen(wide: bytes, name: bytes, *values: int) -> list[int]:
    """4.5.3: the ZIP64 field holds, in order, the values whose short form is the marker."""
    if len(wide) < 8 * values.count(MAX_32):
        raise _Malformed("a ZIP64 value is missing", name)
    replacements = iter(struct.unpack_from(f"<{values.count(MAX_32)}Q", wide))
    return [next(replacements) if value == MAX_32 else value for value in values]


def _read_local(read_at: ReadAt, member: Member, stop: int) -> int:
    """Check an entry's local header and that its data ends at `stop`. Returns where the data starts."""
    offset, name, flags, method, crc, packed_size, size, _ = member
    length = LOCAL.size + len(name)
    if offset + length > stop:
        raise _Malformed("entries overlap", name)
    header = read_at(offset, length)
    signature, _, own_flags, own_method, _, own_crc, own_packed, own_size, named, extras = LOCAL.unpack_from(header)
    if signature != layout.LOCAL_SIGNATURE or named != len(name) or not header.endswith(name):
        raise _Malformed("the local header is missing or has another name", name)
    if extras:
        wide = _zip64_extra(read_at(offset + length, extras), name)
        own_size, own_packed = _widen(wide, name, own_size, own_packed)
    start: int = offset + length + extras
    gap = stop - start - packed_size
    if own_flags & layout.HAS_DESCRIPTOR:
        # Only a reader of local headers needs this flag, and fflate sets it only there.
        flags |= layout.HAS_DESCRIPTOR
        # 4.4.4: a streaming writer leaves at zero what it does not know yet.
        own_crc, own_packed, own_size = own_crc or crc, own_packed or packed_size, own_size or size
        if gap not in (12, 16, 20, 24) or read_at(stop - gap, gap) not in _descriptors(member):
            raise _Malformed("the data descriptor is missing or disagrees with the central directory", name)
    elif gap:
        raise _Malformed("entries overlap" if gap < 0 else "stray bytes follow the entry", name)
    if (own_flags, own_method, own_crc, own_packed, own_size) != (flags, method, crc, packed_size, size):
        raise _Malformed("the local header and the central directory disagree", name)
    return start


def _descriptors(member: Member) -> Iterator[bytes]:
    """4.3.9: the signature is optional, and sizes take four bytes or eight."""
    for form in ("<III", "<IQQ") if max(member.packed_size, member.size) <= MAX_32 else ("<IQQ",):
        body = struct.pack(form, member.crc, member.packed_size, member.size)
        yield from (layout.DESCRIPTOR_SIGNATURE + body, body)
