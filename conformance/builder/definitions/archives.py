"""The forms of ZIP that a reader must accept, and the damage that it must notice."""

import struct

from ..archive import DEFLATE, DEFLATE64, ENCRYPTED, SEE_ZIP64, UTF8, Entry, archive, extra_field, unicode_path
from ..case import invalid, valid
from ..deflate import deflate
from ..package import MANIFEST, sha256
from ..samples import EXTENSION_FILE, PAGE, PLAIN, ROLES, page

DATA = PLAIN.files[PAGE]
SATURATED = {"count": 0xFFFF, "size": SEE_ZIP64, "offset": SEE_ZIP64}
RAW_BLOCK = struct.pack("<BHH", 1, len(DATA), len(DATA) ^ 0xFFFF) + DATA
TIMESTAMP = extra_field(0x5455, struct.pack("<BI", 1, 1767225600))
EMPTY_FILE = PLAIN.put(EXTENSION_FILE, "")
NESTED_ARCHIVE = PLAIN.put(EXTENSION_FILE, archive(PLAIN.entries(descriptor="signed")))

# A DEFLATE decoder misreads these: one repeat is over 258 bytes long, the other over 32 KiB back.
LONG_MATCH = PLAIN.put(PAGE, page(body="tea " * 500))
FAR_MATCH = PLAIN.put(PAGE, page(body=sha256("far") + "." * 50_000 + sha256("far")))

CASES = [
    valid("ZIP-1 ZIP-2", "stored entries", PLAIN),
    invalid("ZIP-1", "file of no bytes", PLAIN.damaged(lambda _: b"")),
    invalid("ZIP-1", "HTML page in place of the archive", PLAIN.damaged(lambda _: b"<!doctype html><h1>404</h1>\n")),
    invalid("ZIP-1", "cut off before the central directory", PLAIN.damaged(lambda b: b[: b.index(b"PK\1\2")])),
    invalid("ZIP-1", "cut off inside the end record", PLAIN.damaged(lambda b: b[:-3])),
    invalid("ZIP-1", "start of the file missing", PLAIN.damaged(lambda b: b[40:])),
    invalid("ZIP-1", "bad central header signature", PLAIN.entry(PAGE, central={"signature": b"PK\0\0"})),
    invalid("ZIP-1", "bad local header signature", PLAIN.entry(PAGE, local={"signature": b"PK\0\0"})),
    invalid("ZIP-1", "local header offset past the end", PLAIN.entry(PAGE, central={"offset": 1 << 20})),
    invalid("ZIP-1", "local header with another name", PLAIN.entry(PAGE, local={"name": b"knowledge/tee.md"})),
    invalid("ZIP-1", "local header with a longer name", PLAIN.entry(PAGE, local={"name_length": len(PAGE) + 1})),
    invalid("ZIP-1", "last part of a split archive", PLAIN.zipped(end={"disk": 1})),
    invalid("ZIP-1", "ZIP64 offset with no ZIP64 field", PLAIN.entry(PAGE, central={"offset": SEE_ZIP64})),
    invalid("ZIP-1", "ZIP64 locator points past the end", PLAIN.zipped(zip64={"at": 1 << 40}, end=SATURATED)),
    valid("ZIP-2", "DEFLATE entries", PLAIN.entry(method=DEFLATE)),
    valid("ZIP-2", "DEFLATE beside STORE", PLAIN.entry(PAGE, method=DEFLATE)),
    valid("ZIP-2", "DEFLATE larger than its data", PLAIN.entry(PAGE, method=DEFLATE, stream=RAW_BLOCK)),
    valid("ZIP-2", "DEFLATE of an empty file", EMPTY_FILE.entry(EXTENSION_FILE, method=DEFLATE, stream=b"\3\0")),
    valid("ZIP-2", "DEFLATE of JSONL and Arrow files", ROLES.entry(method=DEFLATE)),
    valid("ZIP-8 ZIP-2", "Deflate64 with a long match", LONG_MATCH.entry(method=DEFLATE64)),
    valid("ZIP-8 ZIP-2", "Deflate64 with a far match", FAR_MATCH.entry(PAGE, method=DEFLATE64)),
    invalid("ZIP-2", "bzip2 method", PLAIN.entry(PAGE, both={"method": 12})),
    invalid("ZIP-2", "unknown method on an unlisted entry", PLAIN.beside(Entry("x", b"x", both={"method": 77}))),
    valid("ZIP-3", "ZIP64 in local headers only", PLAIN.entry(zip64="local")),
    valid("ZIP-3", "ZIP64 in central headers only", PLAIN.entry(zip64="central")),
    valid("ZIP-3", "ZIP64 end record beside a full plain one", PLAIN.zipped(zip64={})),
    valid("ZIP-3", "ZIP64 throughout", PLAIN.zipped(PLAIN.entries(zip64="both"), zip64={}, end=SATURATED)),
    valid(
        "ZIP-3",
        "ZIP64 field with the offset alone",
        PLAIN.entry(MANIFEST, central={"offset": SEE_ZIP64, "extra": extra_field(1, bytes(8))}),
    ),
    valid("ZIP-4", "data descriptors", PLAIN.entry(method=DEFLATE, descriptor="signed")),
    valid("ZIP-4", "data descriptors with no signature", PLAIN.entry(method=DEFLATE, descriptor="bare")),
    valid(
        "ZIP-4",
        "data descriptors flagged only locally",
        PLAIN.entry(method=DEFLATE, descriptor="signed", central={"flags": UTF8}),
    ),
    valid("ZIP-4 ZIP-3", "ZIP64 data descriptors", PLAIN.entry(method=DEFLATE, descriptor="signed", zip64="local")),
    valid("ZIP-4", "data descriptor after stored data that holds one", NESTED_ARCHIVE.entry(descriptor="signed")),
    valid(
        "ZIP-4", "data descriptor and a local size", PLAIN.entry(PAGE, descriptor="signed", local={"size": len(DATA)})
    ),
    valid("ZIP-5", "manifest last", PLAIN.zipped(PLAIN.entries()[::-1])),
    valid("ZIP-5", "central directory in another order", PLAIN.zipped(reverse_directory=True)),
    valid("ZIP-5", "archive comment", PLAIN.zipped(comment=b"Packed on Thursday")),
    valid("ZIP-5", "entry comments", PLAIN.entry(comment=b"Checked")),
    valid("ZIP-5", "date of zero", PLAIN.entry(both={"date": 0})),
    valid("ZIP-5", "executable permissions", PLAIN.entry(attributes=0o100755 << 16)),
    valid("ZIP-5", "DEFLATE level flags", PLAIN.entry(method=DEFLATE, flags=UTF8 | 0x2)),
    valid("ZIP-5", "empty extra field as jar writes it", PLAIN.entry(MANIFEST, extra=extra_field(0xCAFE, b""))),
    valid("ZIP-5", "extra field in local headers only", PLAIN.entry(local={"extra": TIMESTAMP})),
    valid("ZIP-5 STRICT-6", "Unicode path that repeats the name", PLAIN.entry(PAGE, extra=unicode_path(PAGE, PAGE))),
    valid("ZIP-1 STRICT-1", "stored archive as the last file", NESTED_ARCHIVE.zipped(NESTED_ARCHIVE.entries()[::-1])),
    invalid("ZIP-6", "wrong CRC on a listed file", PLAIN.entry(PAGE, both={"crc": 1})),
    invalid("ZIP-6", "wrong CRC on the manifest", PLAIN.entry(MANIFEST, both={"crc": 1})),
    invalid(
        "ZIP-6",
        "reserved DEFLATE block type",
        PLAIN.entry(PAGE, method=DEFLATE, stream=b"\7" + RAW_BLOCK[1:]),
        also="FILE-4",
    ),
    invalid(
        "ZIP-6",
        "DEFLATE stream cut short",
        PLAIN.entry(PAGE, method=DEFLATE, stream=deflate(DATA)[:-20]),
        also="FILE-4",
    ),
    invalid(
        "ZIP-6",
        "Deflate64 stream cut short",
        PLAIN.entry(PAGE, method=DEFLATE64, stream=deflate(DATA, wide=True)[:-20]),
        also="FILE-4 ZIP-2",
    ),
    invalid("ZIP-7", "encrypted listed file", PLAIN.entry(PAGE, flags=UTF8 | ENCRYPTED)),
    invalid("ZIP-7", "encrypted unlisted entry", PLAIN.beside(Entry("notes.txt", bytes(20), flags=ENCRYPTED))),
]
