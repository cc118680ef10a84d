"""Unpacking. A name that escapes leads only one level up, where the runner can see it and clear it away."""

from ..archive import DEFLATE, DEFLATE64, Entry
from ..case import not_unpacked, unpacked
from ..samples import (
    BROKEN_STRUCTURE,
    COFFEE,
    EXTENSION_FILE,
    JUNK,
    NAME_VECTORS,
    PAGE,
    PLAIN,
    ROLES,
    SECOND_PAGE,
    TWO_PAGES,
    WRONG_DIGEST,
    page,
)

WINDOWS_PAGE = PLAIN.put(PAGE, "\ufeff" + page().replace("\n", "\r\n"))
EXTENDED = PLAIN.put(EXTENSION_FILE, bytes(range(256))).put(f"{EXTENSION_FILE}.empty", "")
LINK = Entry("latest", PAGE.encode(), attributes=0o120777 << 16)

CASES = [
    unpacked("UNPACK-1", "one document", PLAIN),
    unpacked("UNPACK-1", "structure and vectors", ROLES.entry(method=DEFLATE)),
    unpacked("UNPACK-1 DOC-2", "BOM and CRLF are kept", WINDOWS_PAGE),
    unpacked("UNPACK-1 MAN-7", "spelling of the manifest is kept", PLAIN.set("x", 1.0).respell("{\n", "{\r\n\t")),
    unpacked("UNPACK-1 EXT-2", "binary and empty extension files", EXTENDED),
    unpacked(
        "UNPACK-1 NAME-1", "Chinese names without the flag", PLAIN.move(PAGE, "knowledge/茶/绿茶.md").entry(flags=0)
    ),
    unpacked("ZIP-8 UNPACK-1", "Deflate64", PLAIN.put(PAGE, page(body="tea " * 500)).entry(method=DEFLATE64)),
    unpacked("UNPACK-1 NAME-9", "unlisted files stay behind", PLAIN.beside(JUNK, Entry(SECOND_PAGE, COFFEE.encode()))),
    unpacked("UNPACK-1 NAME-10", "from a directory", TWO_PAGES.directory()),
    unpacked("UNPACK-1 CAP-5", "unknown capability", PLAIN.set("capabilities.graph", {"version": "1.0"})),
    not_unpacked("UNPACK-2 FILE-4", "last file has the wrong hash", TWO_PAGES.entry(PAGE, data=page(body="").encode())),
    not_unpacked("UNPACK-2 ZIP-6", "last file has the wrong CRC", TWO_PAGES.entry(PAGE, both={"crc": 1})),
    not_unpacked("UNPACK-2 DIGEST-1", "wrong Package Digest", PLAIN.set("release.package_digest", WRONG_DIGEST)),
    not_unpacked("UNPACK-2 DOC-6", "invalid document", PLAIN.put(PAGE, page(""))),
    not_unpacked("UNPACK-2 SAG-1", "invalid structure", BROKEN_STRUCTURE),
    not_unpacked("UNPACK-2 VEC-3", "invalid vectors", ROLES.put(NAME_VECTORS, "Not Arrow.")),
    not_unpacked("UNPACK-2 NAME-3", "listed name that escapes", PLAIN.put("knowledge/../../outside.md", COFFEE)),
    not_unpacked("UNPACK-2 NAME-3", "unlisted name that escapes", PLAIN.beside(Entry("../outside.txt", b"Out.\n"))),
    not_unpacked("UNPACK-2 NAME-7", "link", PLAIN.beside(LINK)),
    not_unpacked("UNPACK-2 NAME-6", "file that is another's parent", PLAIN.put(f"{PAGE}/coffee.md", COFFEE)),
    unpacked("UNPACK-3", "into an empty directory", PLAIN, destination={}),
    not_unpacked("UNPACK-3", "into a directory with other files", PLAIN, destination={"notes.txt": "Mine.\n"}),
    not_unpacked("UNPACK-3", "over a file of the same name", PLAIN, destination={PAGE: "Mine.\n"}),
    unpacked("UNPACK-4", "setuid and execute bits are dropped", PLAIN.entry(attributes=0o104755 << 16)),
]
