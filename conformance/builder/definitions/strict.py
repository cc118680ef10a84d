"""Archives in which two ZIP parsers could find different things."""

import struct
from dataclasses import replace

from ..archive import DEFLATE, DEFLATE64, HAS_DESCRIPTOR, UTF8, Entry, archive, extra_field, unicode_path
from ..case import invalid
from ..deflate import deflate
from ..samples import JUNK, PAGE, PLAIN, SECOND_PAGE, TWO_PAGES

DATA = PLAIN.files[PAGE]
UNFINISHED_BLOCK = struct.pack("<BHH", 0, len(DATA), len(DATA) ^ 0xFFFF) + DATA
OTHER_ARCHIVE = archive(TWO_PAGES.entries())
FIRST, LAST = PLAIN.entries()
UNICODE_PATH = unicode_path(PAGE, PAGE)
LOCAL_JUNK = archive([replace(JUNK, only="local")])[:-22]
# An unlisted entry whose data is all of a second entry, which the directory also names.
OVERLAPPING = [
    Entry("outer", LOCAL_JUNK),
    replace(JUNK, only="central", central={"offset": 30 + len("outer")}),
    *PLAIN.entries(),
]

CASES = [
    invalid("STRICT-1", "prefix counted in the offsets", PLAIN.zipped(prefix=b"#!/bin/sh\n")),
    invalid("STRICT-1", "prefix not counted in the offsets", PLAIN.damaged(lambda b: b"#!/bin/sh\n" + b)),
    invalid("STRICT-1", "bytes after the end record", PLAIN.damaged(lambda b: b + b"trailing")),
    invalid("STRICT-1", "two archives in one file", PLAIN.damaged(lambda b: OTHER_ARCHIVE + b)),
    invalid("STRICT-1", "second archive in the comment", PLAIN.zipped(comment=OTHER_ARCHIVE)),
    invalid("STRICT-1", "comment shorter than declared", PLAIN.damaged(lambda b: b[:-2] + b"\x10\0short")),
    invalid("STRICT-2", "entry count too high", PLAIN.zipped(end={"count": 3})),
    invalid("STRICT-2", "entry count that hides an entry", PLAIN.zipped([FIRST, LAST, JUNK], end={"count": 2})),
    invalid("STRICT-2", "directory size of zero", PLAIN.zipped(end={"size": 0})),
    invalid("STRICT-2", "end records with different counts", PLAIN.zipped(zip64={}, end={"count": 1})),
    invalid("STRICT-2", "end records with different offsets", PLAIN.zipped(zip64={}, end={"offset": 0})),
    invalid("STRICT-2", "ZIP64 extensible data", PLAIN.zipped(zip64={"extensible": b"\x99\x99\2\0\0\0hi"})),
    invalid("STRICT-2", "ZIP64 end record of another length", PLAIN.zipped(zip64={"length": 40})),
    invalid("STRICT-2", "ZIP64 end record with a bad signature", PLAIN.zipped(zip64={"signature": b"PK\0\0"})),
    invalid("STRICT-2", "ZIP64 end record on another disk", PLAIN.zipped(zip64={"locator_disk": 1})),
    invalid("STRICT-2", "ZIP64 locator that counts two disks", PLAIN.zipped(zip64={"disks": 2})),
    invalid("STRICT-2", "end record on another disk", PLAIN.zipped(end={"disk": 1, "directory_disk": 0})),
    invalid("STRICT-2", "directory on another disk", PLAIN.zipped(end={"directory_disk": 1})),
    invalid("STRICT-2", "entry on another disk", PLAIN.entry(PAGE, central={"disk": 1})),
    invalid("STRICT-2", "two entry counts", PLAIN.zipped(end={"count_here": 1})),
    invalid(
        "STRICT-2",
        "central header past the count",
        PLAIN.zipped([FIRST, LAST, replace(JUNK, only="central")], end={"count": 2}),
    ),
    invalid("STRICT-3", "gap between entries", PLAIN.entry(PAGE, gap=b"hidden")),
    invalid("STRICT-3", "last entry not in the directory", PLAIN.beside(Entry(PAGE, b"Other text", only="local"))),
    invalid("STRICT-3", "entry inside another entry", PLAIN.zipped(OVERLAPPING)),
    invalid("STRICT-4", "headers differ on the method", PLAIN.entry(PAGE, local={"method": DEFLATE})),
    invalid("STRICT-4", "headers differ on the flags", PLAIN.entry(PAGE, local={"flags": 0})),
    invalid("STRICT-4", "headers differ on the CRC", PLAIN.entry(PAGE, local={"crc": 1})),
    invalid("STRICT-4", "headers differ on the size", PLAIN.entry(PAGE, method=DEFLATE, local={"size": 1})),
    invalid("STRICT-4", "headers differ on the compressed size", PLAIN.entry(PAGE, local={"compressed": 1})),
    invalid("STRICT-4", "headers differ in a ZIP64 field", PLAIN.entry(PAGE, zip64="local", local={"size": 1})),
    invalid("STRICT-5", "descriptor flagged but absent", PLAIN.entry(PAGE, flags=UTF8 | HAS_DESCRIPTOR)),
    invalid(
        "STRICT-5",
        "descriptor flagged only centrally",
        PLAIN.zipped([Entry("empty", descriptor="signed", local={"flags": UTF8}), FIRST, LAST]),
    ),
    invalid(
        "STRICT-5",
        "descriptor present but not flagged",
        PLAIN.zipped([Entry("empty", descriptor="signed", both={"flags": UTF8}), FIRST, LAST]),
    ),
    invalid("STRICT-5", "descriptor with another CRC", PLAIN.entry(PAGE, descriptor="signed", trailer={"crc": 1})),
    invalid("STRICT-5", "descriptor with another size", PLAIN.entry(PAGE, descriptor="signed", trailer={"size": 1})),
    invalid(
        "STRICT-5",
        "descriptor with another compressed size",
        PLAIN.entry(PAGE, descriptor="signed", trailer={"compressed": 1}),
    ),
    invalid("STRICT-6", "central extra field overruns", PLAIN.entry(PAGE, central={"extra": b"\x99\x99\x40\0x"})),
    invalid("STRICT-6", "local extra field overruns", PLAIN.entry(PAGE, local={"extra": b"\x99\x99\x40\0x"})),
    invalid("STRICT-6", "two ZIP64 fields", PLAIN.entry(PAGE, zip64="both", extra=extra_field(1, bytes(24)))),
    invalid("STRICT-6", "two Unicode path fields", PLAIN.entry(PAGE, extra=UNICODE_PATH * 2)),
    invalid("STRICT-6", "Unicode path that renames", PLAIN.entry(PAGE, extra=unicode_path(PAGE, SECOND_PAGE))),
    invalid(
        "STRICT-7", "bytes after the DEFLATE stream", PLAIN.entry(PAGE, method=DEFLATE, stream=deflate(DATA) + b"xy")
    ),
    invalid(
        "STRICT-7",
        "bytes after the Deflate64 stream",
        PLAIN.entry(PAGE, method=DEFLATE64, stream=deflate(DATA, wide=True) + b"hidden text"),
    ),
    invalid(
        "STRICT-7",
        "DEFLATE stream with no final block",
        PLAIN.entry(PAGE, method=DEFLATE, stream=bytes([deflate(DATA)[0] & ~1]) + deflate(DATA)[1:]),
    ),
    invalid(
        "STRICT-7", "Deflate64 stream with no final block", PLAIN.entry(PAGE, method=DEFLATE64, stream=UNFINISHED_BLOCK)
    ),
    invalid("STRICT-7", "data shorter than declared", PLAIN.entry(PAGE, method=DEFLATE, both={"size": len(DATA) + 1})),
    invalid(
        "STRICT-7", "data longer than declared", PLAIN.entry(PAGE, method=DEFLATE, stream=deflate(DATA + b"More."))
    ),
    invalid("STRICT-8", "directory entry with data", PLAIN.beside(Entry("notes/", b"text", attributes=0o40755 << 16))),
    invalid("STRICT-9", "entry that is a patch", PLAIN.entry(PAGE, flags=UTF8 | 0x20)),
    invalid("STRICT-9", "Windows reparse point", PLAIN.entry(PAGE, system=0, attributes=0x400)),
]
