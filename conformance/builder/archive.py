"""A ZIP writer that writes whatever it is told to, lies included. Field names follow PKWARE's APPNOTE."""

import struct
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .deflate import deflate

STORE, DEFLATE, DEFLATE64 = 0, 8, 9
ENCRYPTED, HAS_DESCRIPTOR, UTF8 = 0x1, 0x8, 0x800
SEE_ZIP64 = 0xFFFFFFFF


@dataclass(frozen=True)
class Entry:
    """One archive entry. `both`, `local`, `central` and `trailer` replace header and descriptor fields."""

    name: str | bytes
    data: bytes = b""
    method: int = STORE
    stream: bytes | None = None  # the stored bytes, where they are not simply `data` compressed
    flags: int = UTF8
    system: int = 3  # Unix; 0 is MS-DOS
    attributes: int = 0o100644 << 16
    zip64: Literal["", "local", "central", "both"] = ""
    descriptor: Literal["", "signed", "bare"] = ""
    extra: bytes = b""
    comment: bytes = b""
    gap: bytes = b""  # stray bytes before the local header
    only: Literal["", "local", "central"] = ""
    both: Mapping[str, Any] = field(default_factory=dict)
    local: Mapping[str, Any] = field(default_factory=dict)
    central: Mapping[str, Any] = field(default_factory=dict)
    trailer: Mapping[str, Any] = field(default_factory=dict)


def extra_field(tag: int, data: bytes) -> bytes:
    return struct.pack("<HH", tag, len(data)) + data


def unicode_path(header_name: str, name: str) -> bytes:
    """Info-ZIP's Unicode path extra field."""
    return extra_field(0x7075, struct.pack("<BI", 1, zlib.crc32(header_name.encode())) + name.encode())


def archive(
    entries: Sequence[Entry],
    *,
    prefix: bytes = b"",
    comment: bytes = b"",
    reverse_directory: bool = False,
    zip64: Mapping[str, Any] | None = None,
    end: Mapping[str, int] | None = None,
) -> bytes:
    """The archive. `zip64` adds the ZIP64 end records; it and `end` replace fields of their record."""
    body, records = prefix, []
    for entry in entries:
        body += entry.gap
        stream = _stream(entry)
        header = _header(entry, stream)
        if entry.only != "local":
            records.append(_central(entry, header | {"offset": len(body)}))
        if entry.only != "central":
            body += _local(entry, header) + stream + _descriptor(entry, header)
    directory = b"".join(reversed(records) if reverse_directory else records)
    totals = {"disk": 0, "count": len(records), "size": len(directory), "offset": len(body)}
    body += directory
    if zip64 is not None:
        body += _zip64_end({**totals, "extensible": b"", "at": len(body), **zip64})
    totals |= end or {}
    return body + struct.pack("<4s4H2IH", b"PK\5\6", *_end_numbers(totals), len(comment)) + comment


def _end_numbers(totals: Mapping[str, Any]) -> list[int]:
    totals = {"directory_disk": totals["disk"], "count_here": totals["count"], **totals}
    return [totals[key] for key in ("disk", "directory_disk", "count_here", "count", "size", "offset")]


def _stream(entry: Entry) -> bytes:
    if entry.stream is not None:
        return entry.stream
    return deflate(entry.data, wide=entry.method == DEFLATE64) if entry.method else entry.data


def _header(entry: Entry, stream: bytes) -> dict[str, Any]:
    return {
        "version": 45 if entry.zip64 else 21 if entry.method == DEFLATE64 else 20,
        "flags": entry.flags | (HAS_DESCRIPTOR if entry.descriptor else 0),
        "method": entry.method,
        "time": 0,
        "date": 0x21,  # 1 January 1980
        "crc": zlib.crc32(entry.data),
        "compressed": len(stream),
        "size": len(entry.data),
        "name": entry.name.encode() if isinstance(entry.name, str) else entry.name,
        "extra": entry.extra,
        **entry.both,
    }


def _common(header: Mapping[str, Any]) -> bytes:
    numbers = (header[key] for key in ("version", "flags", "method", "time", "date", "crc", "compressed", "size"))
    return struct.pack("<5H3I2H", *numbers, header.get("name_length", len(header["name"])), len(header["extra"]))


def _widened(header: dict[str, Any], *keys: str) -> dict[str, Any]:
    """The header with these fields moved into a ZIP64 extra field."""
    extra = extra_field(1, b"".join(struct.pack("<Q", header[key]) for key in keys))
    return header | dict.fromkeys(keys, SEE_ZIP64) | {"extra": extra + header["extra"]}


def _local(entry: Entry, header: dict[str, Any]) -> bytes:
    if entry.descriptor:
        header = header | {"crc": 0, "compressed": 0, "size": 0}
    header = {"signature": b"PK\3\4", **header, **entry.local}
    if entry.zip64 in ("local", "both"):
        header = _widened(header, "size", "compressed")
    return b"".join([header["signature"], _common(header), header["name"], header["extra"]])


def _descriptor(entry: Entry, header: dict[str, Any]) -> bytes:
    if not entry.descriptor:
        return b""
    header = {**header, **entry.trailer}
    layout = "<IQQ" if entry.zip64 in ("local", "both") else "<III"
    signature = b"PK\7\x08" if entry.descriptor == "signed" else b""
    return signature + struct.pack(layout, header["crc"], header["compressed"], header["size"])


def _central(entry: Entry, header: dict[str, Any]) -> bytes:
    header = {"signature": b"PK\1\2", **header, **entry.central}
    if entry.zip64 in ("central", "both"):
        header = _widened(header, "size", "compressed", "offset")
    start = struct.pack("<4sBB", header["signature"], 45, entry.system)
    rest = struct.pack("<3H2I", len(entry.comment), header.get("disk", 0), 0, entry.attributes, header["offset"])
    return b"".join([start, _common(header), rest, header["name"], header["extra"], entry.comment])


def _zip64_end(totals: Mapping[str, Any]) -> bytes:
    length = 44 + len(totals["extensible"])
    totals = {"signature": b"PK\6\6", "length": length, "locator_disk": 0, "disks": 1, **totals}
    record = struct.pack("<4sQ2H2I4Q", totals["signature"], totals["length"], 45, 45, *_end_numbers(totals))
    locator = struct.pack("<4sIQI", b"PK\6\7", totals["locator_disk"], totals["at"], totals["disks"])
    return b"".join([record, totals["extensible"], locator])
