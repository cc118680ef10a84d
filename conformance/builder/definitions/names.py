"""Entry names and types, unlisted files, and Packages stored as directories."""

from ..archive import Entry
from ..case import STRUCTURE, invalid, valid
from ..package import ABSENT, MANIFEST, Package
from ..samples import (
    BROKEN_STRUCTURE,
    CHUNKS,
    COFFEE,
    EXTENSION_FILE,
    JUNK,
    PAGE,
    PLAIN,
    ROLES,
    SECOND_PAGE,
    page,
)

NFC, NFD = "knowledge/caf\u00e9.md", "knowledge/cafe\u0301.md"
CHINESE = PLAIN.move(PAGE, "knowledge/茶/绿茶.md")
ACCENTED = PLAIN.move(PAGE, NFC)
LINK = 0o120777 << 16


def folder(name: str) -> Entry:
    return Entry(name, attributes=0o40755 << 16 | 0x10)


def unlisted(name: str | bytes, mode: int = 0o100644) -> Package:
    return PLAIN.beside(Entry(name, b"Not listed.\n", attributes=mode << 16))


CASES = [
    valid("NAME-1", "Chinese name with the UTF-8 flag", CHINESE),
    valid("NAME-1", "Chinese name without the UTF-8 flag", CHINESE.entry(flags=0)),
    valid("NAME-1 NAME-3", "spaces and punctuation", PLAIN.move(PAGE, "knowledge/tea & cake (100%25) #1.md")),
    invalid("NAME-1", "Latin-1 name with the UTF-8 flag", unlisted(b"caf\xe9.txt")),
    invalid("NAME-1", "code page 437 name", ACCENTED.entry(NFC, name=NFC.encode("cp437"), flags=0), also="FILE-3"),
    invalid("NAME-1", "overlong UTF-8 slash", unlisted(b"notes\xc0\xafa.txt")),
    valid("NAME-2", "listed name in NFC but not NFKC", PLAIN.move(PAGE, "knowledge/\ufb01ne.md")),
    invalid("NAME-2", "listed name in NFD", PLAIN.move(PAGE, NFD), also="DOC-1"),
    invalid("FILE-3 NAME-2", "entry in NFD for a name listed in NFC", ACCENTED.entry(NFC, name=NFD)),
    valid("NAME-2 NAME-9", "unlisted name in NFD", unlisted(NFD)),
    valid("NAME-3", "dots inside segments", PLAIN.move(PAGE, "knowledge/..drafts/a..b.md")),
    invalid("NAME-3", "listed name with a parent segment", PLAIN.move(PAGE, "knowledge/../knowledge/tea.md")),
    invalid("NAME-3", "listed name with a dot segment", PLAIN.move(PAGE, "knowledge/./tea.md")),
    invalid("NAME-3", "listed name with an empty segment", PLAIN.move(PAGE, "knowledge//tea.md")),
    invalid(
        "NAME-3",
        "unsafe path in the manifest alone",
        PLAIN.set("files.0.path", "knowledge/a/../tea.md"),
        also="FILE-3 DOC-1",
    ),
    invalid("NAME-3", "entry name that starts with a dot segment", PLAIN.entry(PAGE, name=f"./{PAGE}"), also="FILE-3"),
    invalid("NAME-3", "unlisted name that leaves the root", unlisted("../outside.txt")),
    invalid("NAME-3", "unlisted absolute name", unlisted("/outside.txt")),
    invalid("NAME-3", "unlisted empty name", unlisted("")),
    invalid("NAME-3 NAME-8", "directory entry that leaves the root", PLAIN.beside(folder("../outside/"))),
    invalid(
        "NAME-4",
        "backslash as the entry's separator",
        PLAIN.entry(PAGE, name="knowledge\\tea.md", system=0),
        also="FILE-3",
    ),
    invalid("NAME-4", "listed name with a backslash", PLAIN.move(PAGE, "knowledge/green\\tea.md")),
    invalid("NAME-4", "unlisted name on a drive", unlisted("C:/outside.txt")),
    invalid("NAME-4", "unlisted name relative to a drive", unlisted("c:outside.txt")),
    invalid("NAME-4", "NUL after a listed name", PLAIN.entry(PAGE, name=f"{PAGE}\0.exe"), also="FILE-3"),
    invalid("NAME-4", "unlisted name with a NUL", unlisted("notes\0.txt")),
    valid("NAME-4", "colon that is not a drive", PLAIN.move(PAGE, "knowledge/q:a.md")),
    invalid("NAME-5", "listed file twice with equal bytes", PLAIN.beside(PLAIN.entries()[1])),
    invalid("NAME-5", "listed file hides an earlier entry", PLAIN.zipped([Entry(PAGE, b"Other."), *PLAIN.entries()])),
    invalid("NAME-5", "two manifests", PLAIN.beside(PLAIN.set("asset.name", "Other").entries()[0])),
    invalid("NAME-5", "unlisted entry twice", PLAIN.beside(JUNK, JUNK)),
    invalid("NAME-5 NAME-1", "same name with and without the flag", ACCENTED.beside(ACCENTED.entries(flags=0)[1])),
    valid("NAME-5", "names that differ in case", PLAIN.put("knowledge/Tea.md", COFFEE)),
    invalid("NAME-6", "listed file is the parent of another", PLAIN.put(f"{PAGE}/coffee.md", COFFEE)),
    invalid("NAME-6", "unlisted file is the parent of a listed one", unlisted("knowledge")),
    invalid(
        "NAME-6",
        "parent and child apart in sorted order",
        PLAIN.put(EXTENSION_FILE, "").put(f"{EXTENSION_FILE}.old", "").put(f"{EXTENSION_FILE}/a/b", ""),
    ),
    valid("NAME-6", "name that is a prefix of another", PLAIN.put(f"{PAGE}.md", COFFEE)),
    invalid("NAME-7", "listed file marked as a link", PLAIN.entry(PAGE, attributes=LINK)),
    invalid("NAME-7", "unlisted link", PLAIN.beside(Entry("latest", PAGE.encode(), attributes=LINK))),
    invalid("NAME-7", "unlisted device", unlisted("console", 0o020644)),
    invalid("NAME-7", "unlisted pipe", unlisted("queue", 0o010644)),
    invalid("NAME-7", "link made on another system", PLAIN.entry(PAGE, system=0, attributes=LINK)),
    invalid("NAME-7 NAME-8", "link whose name ends in a slash", PLAIN.beside(Entry("latest/", attributes=LINK))),
    invalid("NAME-7 NAME-8", "directory mode with no slash", PLAIN.beside(folder("drafts"))),
    valid("NAME-8 NAME-7", "slash with the mode of a file", PLAIN.beside(Entry("drafts/"))),
    valid("NAME-7", "MS-DOS attributes", PLAIN.entry(system=0, attributes=0x20)),
    valid("NAME-7", "Unix mode with no type", PLAIN.entry(attributes=0o600 << 16)),
    valid("NAME-8", "directory entry for a parent", PLAIN.zipped([folder("knowledge/"), *PLAIN.entries()])),
    valid("NAME-8", "empty directory outside the layout", PLAIN.beside(folder("drafts/"))),
    valid("NAME-8", "directory entry with no attributes", PLAIN.beside(Entry("knowledge/", system=0, attributes=0))),
    valid("NAME-9", "Finder files", PLAIN.beside(JUNK, Entry("__MACOSX/knowledge/._tea.md", b"\0\5")), warns=True),
    valid("NAME-9", "unlisted page that is not a document", unlisted(SECOND_PAGE), warns=True),
    valid("NAME-9 ID-2", "unlisted copy of a document", PLAIN.beside(Entry(SECOND_PAGE, page().encode())), warns=True),
    valid("NAME-9 CAP-1", "unlisted file of an undeclared capability", unlisted(CHUNKS), warns=True),
    valid("NAME-9", "unlisted extension file", unlisted(EXTENSION_FILE), warns=True),
    valid("NAME-9 ZIP-6", "unlisted entry is never read", PLAIN.beside(Entry("a", b"a", both={"crc": 1})), warns=True),
    valid("NAME-10", "directory with a document", PLAIN.directory()),
    valid("NAME-10", "directory with structure and vectors", ROLES.directory()),
    valid("NAME-10", "directory with a name in NFD", ACCENTED.directory({NFC: ABSENT, NFD: page()})),
    valid("NAME-9 NAME-10", "directory under version control", PLAIN.directory({".git/HEAD": "ref: x\n"}), warns=True),
    invalid("MAN-1 NAME-10", "directory with no manifest", PLAIN.directory({MANIFEST: ABSENT})),
    invalid("FILE-3 NAME-10", "directory in place of a listed file", PLAIN.directory({PAGE: ABSENT, f"{PAGE}/a": ""})),
    invalid("FILE-4 NAME-10", "directory with an edited page", PLAIN.directory({PAGE: page(body="Edited.\n")})),
    invalid("SAG-1 NAME-10", "directory with invalid structure", BROKEN_STRUCTURE.directory(), STRUCTURE),
    invalid("NAME-7 NAME-10", "directory with a linked page", PLAIN.directory({PAGE: {"link": "../a"}, "a": page()})),
    invalid(
        "NAME-7 NAME-10",
        "directory with a linked folder",
        PLAIN.directory({PAGE: ABSENT, "pages/tea.md": page(), "knowledge": {"link": "pages"}}),
        also="FILE-3",
    ),
]
