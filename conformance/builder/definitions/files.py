"""The list of files, the layout, and extensions."""

from ..case import invalid, valid
from ..package import MANIFEST, Package, jsonl
from ..samples import (
    CHUNKS,
    COFFEE,
    DOCUMENT_2,
    EXTENSION_FILE,
    NAME_VECTORS,
    PAGE,
    PLAIN,
    ROLES,
    SECOND_PAGE,
    STRUCTURED,
    TWO_PAGES,
    WRONG_HASH,
    page,
)
from . import attachments, reserved
from .roles import EVERY_ROLE
from .shared import ALL_TARGETS

[LISTED] = PLAIN.manifest()["files"]
DATA = PLAIN.files[PAGE]
EXTENDED = PLAIN.put(EXTENSION_FILE, "Notes.\n")
CONVERSATIONS = "extensions/com.zleap.conversation/1.0"
MESSAGE = {"sender_id": "1", "sender_name": "Host", "type": "text", "timestamp": 1767225600, "content": "Tea?"}
CHAT = (
    PLAIN.put("knowledge/chat.md", page("type: Conversation\n", DOCUMENT_2, "Host: Tea?\n"))
    .swap("knowledge/chat.md", "octx:\n", "octx:\n  conversation_id: chat\n")
    .put(f"{CONVERSATIONS}/messages/chat.jsonl", jsonl(MESSAGE))
    .put(
        f"{CONVERSATIONS}/conversations.jsonl",
        jsonl({"id": "chat", "name": "Chat", "message_file": "chat.jsonl", "message_count": 1}),
    )
)

# Each kind of file but documents, with a valid Package that holds it.
HASHED = {
    **{path: (EVERY_ROLE, path) for path in EVERY_ROLE.files if path != PAGE},
    **{path: (ALL_TARGETS, path) for path in ALL_TARGETS.files if path.startswith("vectors/")},
    "an index": (reserved.index(reserved.INDEX), "knowledge/index.md"),
    "a log": (reserved.log(reserved.LOG), "knowledge/log.md"),
    "the attachment index": (attachments.menu(), attachments.INDEX),
    "an attachment": (attachments.menu(sha256=WRONG_HASH), attachments.PATH),
}


def wrongly_hashed(package: Package, path: str) -> Package:
    return package.set(f"files.{sorted(package.files).index(path)}.sha256", WRONG_HASH)


def without(package: Package, path: str) -> Package:
    return package.zipped([entry for entry in package.entries() if entry.name != path])


def extension(path: str) -> Package:
    return PLAIN.put(f"extensions/{path}", "Notes.\n")


CASES = [
    invalid("FILE-1", "manifest lists itself", PLAIN.set("files", [LISTED, {"path": MANIFEST, "sha256": WRONG_HASH}])),
    invalid("FILE-2", "same record twice", PLAIN.set("files", [LISTED, LISTED])),
    invalid(
        "FILE-2",
        "same path with two hashes",
        PLAIN.set("files", [{**LISTED, "sha256": WRONG_HASH}, LISTED]),
        also="FILE-4",
    ),
    invalid("FILE-3", "missing document", without(TWO_PAGES, SECOND_PAGE)),
    invalid("FILE-3", "missing file of a capability", without(STRUCTURED, CHUNKS)),
    invalid("FILE-3 EXT-2", "missing extension file", without(EXTENDED, EXTENSION_FILE)),
    invalid("FILE-3 NAME-5", "file present in another case", PLAIN.entry(PAGE, name="knowledge/TEA.md")),
    invalid("FILE-4", "edited document", PLAIN.entry(PAGE, data=DATA.replace(b"two", b"ten"))),
    invalid("FILE-4", "document converted to CRLF", PLAIN.entry(PAGE, data=DATA.replace(b"\n", b"\r\n"))),
    invalid("FILE-4", "document given a BOM", PLAIN.entry(PAGE, data="\ufeff".encode() + DATA)),
    invalid(
        "FILE-4", "edited records", STRUCTURED.entry(CHUNKS, data=STRUCTURED.files[CHUNKS].replace(b"two", b"ten"))
    ),
    invalid(
        "FILE-4",
        "edited vector value",
        ROLES.entry(NAME_VECTORS, data=ROLES.files[NAME_VECTORS].replace(b"\0\0\x80\x3f", b"\0\0\x80\xbf")),
    ),
    invalid("FILE-4 EXT-2", "edited extension file", EXTENDED.entry(EXTENSION_FILE, data=b"Other.\n")),
    *(invalid("FILE-4", f"wrong hash for {name}", wrongly_hashed(*place)) for name, place in HASHED.items()),
    valid("FILE-5", "document in nested folders", PLAIN.put("knowledge/drinks/hot/coffee.md", COFFEE)),
    invalid("FILE-5", "page at the root", PLAIN.put("README.md", COFFEE)),
    invalid("FILE-5", "image beside the documents", PLAIN.put("knowledge/cup.png", b"\x89PNG\r\n\x1a\n")),
    invalid("FILE-5", "page with a capital suffix", PLAIN.put("knowledge/coffee.MD", COFFEE)),
    invalid("FILE-5", "folder that only starts like knowledge", PLAIN.put("knowledge-base/coffee.md", COFFEE)),
    invalid("FILE-5 EXT-1", "extension in another folder", PLAIN.put("extension/com.example/1.0/notes.txt", "")),
    invalid("FILE-5", "further file under data", STRUCTURED.put("data/topics.jsonl", "{}\n")),
    invalid("FILE-5", "Arrow file of no role", ROLES.put("vectors/entity_type.arrow", ROLES.files[NAME_VECTORS])),
    invalid("FILE-5", "listed producer state", PLAIN.put(".octx/state.json", "{}")),
    valid("EXT-1", "namespace with digits and hyphens", extension("org.3-teas.v2/10.0/notes.txt")),
    valid("EXT-1", "extension with nested folders", extension("com.example/0.1/a/B/.c")),
    invalid("EXT-1", "namespace of one label", extension("example/1.0/notes.txt")),
    invalid("EXT-1", "namespace with a capital", extension("com.Example/1.0/notes.txt")),
    invalid("EXT-1", "namespace with an empty label", extension("com..example/1.0/notes.txt")),
    invalid("EXT-1", "namespace with an underscore", extension("com.my_example/1.0/notes.txt")),
    invalid("EXT-1", "label that ends in a hyphen", extension("com.example-/1.0/notes.txt")),
    invalid("EXT-1", "extension with no version", extension("com.example/notes.txt")),
    invalid("EXT-1", "extension version of one part", extension("com.example/1/notes.txt")),
    invalid("EXT-1", "extension version of three parts", extension("com.example/1.0.0/notes.txt")),
    invalid("EXT-1", "extension version with a leading zero", extension("com.example/1.01/notes.txt")),
    invalid("EXT-1", "file in place of the version folder", extension("com.example/1.0")),
    valid("EXT-2", "binary extension file", PLAIN.put(EXTENSION_FILE, bytes(range(256)))),
    valid("EXT-2", "extension JSONL is not parsed", PLAIN.put("extensions/com.example/1.0/data/chunks.jsonl", "{\n\n")),
    valid("EXT-2", "extension Markdown is no document", PLAIN.put("extensions/com.example/1.0/knowledge/a.md", page())),
    valid("EXT-2", "conversation", CHAT),
    valid("EXT-2", "conversation index is not checked", CHAT.drop(f"{CONVERSATIONS}/messages/chat.jsonl")),
]
