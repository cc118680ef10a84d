"""The attachment extension's index."""

from typing import Any

from ..case import invalid, valid
from ..package import ABSENT, Content, Package, jsonl, merged, raw, sha256
from ..samples import DOCUMENT_1, DOCUMENT_2, PLAIN, TWO_PAGES, UNKNOWN_ID, WRONG_HASH

ROOT = "extensions/com.zleap.attachments/1.0"
INDEX = f"{ROOT}/index.jsonl"
MENU = "Thé vert\n"
PATH = f"{ROOT}/files/{DOCUMENT_1}/menu.txt"


def attach(package: Package, file: str, content: Content = MENU, owner: str = DOCUMENT_1, **changes: Any) -> Package:
    path = f"{ROOT}/files/{owner}/{file}"
    record = {"path": path, "document_id": owner, "name": file, "size": len(raw(content)), "sha256": sha256(content)}
    index = package.files.get(INDEX, b"") + jsonl(merged(record, **changes)).encode()
    return package.put(path, content).put(INDEX, index)


def menu(**changes: Any) -> Package:
    return attach(TWO_PAGES, "menu.txt", **changes)


CASES = [
    valid("ATT-1", "attachment with a media type", menu(mime_type="text/plain")),
    valid("ATT-1", "record with an unknown field", menu(caption="Today")),
    valid("ATT-1 ATT-6", "empty attachment", attach(PLAIN, "empty.bin", b"")),
    valid("ATT-1", "empty index", PLAIN.put(INDEX, "")),
    invalid("ATT-1", "record with no path", menu(path=ABSENT), also="ATT-3 ATT-4 ATT-7"),
    invalid("ATT-1", "record with no document", menu(document_id=ABSENT), also="ATT-2 ATT-3"),
    invalid("ATT-1", "record with no name", menu(name=ABSENT), also="ATT-3"),
    invalid("ATT-1", "record with no hash", menu(sha256=ABSENT), also="ATT-5"),
    invalid("ATT-1", "size as a string", menu(size="10"), also="ATT-6"),
    invalid("ATT-1", "record with no size", menu(size=ABSENT), also="ATT-6"),
    invalid("ATT-1", "size as a boolean", attach(PLAIN, "one.txt", "1", size=True), also="ATT-6"),
    invalid("ATT-1", "name as a number", attach(PLAIN, "7", name=7), also="ATT-3"),
    invalid("ATT-1", "media type as a list", menu(mime_type=["text/plain"])),
    invalid("ATT-1 JSON-1", "index that is not JSON", PLAIN.put(INDEX, "menu.txt\n"), also="JSON-1"),
    invalid("ATT-1 JSON-6", "index with an empty line", menu().swap(INDEX, "\n", "\n\n"), also="JSON-6"),
    invalid("ATT-1", "same file recorded twice", attach(menu(), "menu.txt")),
    invalid("ATT-2", "owner that does not exist", menu(owner=UNKNOWN_ID)),
    valid("ATT-3", "name with folders", attach(PLAIN, "images/茶/cup.png", b"\x89PNG\r\n\x1a\n")),
    valid("ATT-3", "same name under two documents", attach(menu(), "menu.txt", "Espresso\n", DOCUMENT_2)),
    invalid("ATT-3", "file in another document's folder", menu(document_id=DOCUMENT_2)),
    invalid("ATT-3", "folder that only starts with the ID", menu(owner=f"{DOCUMENT_1}-old", document_id=DOCUMENT_1)),
    invalid("ATT-3", "path relative to the extension", menu(path=PATH.removeprefix(f"{ROOT}/")), also="ATT-4 ATT-7"),
    invalid("ATT-3", "name that differs from the path", menu(name="../menu.txt")),
    invalid("ATT-4", "record with no file", menu().drop(PATH)),
    invalid("ATT-5", "wrong hash", menu(sha256=WRONG_HASH)),
    invalid("ATT-6", "size in characters", menu(size=len(MENU))),
    invalid("ATT-7", "file with no record", menu().put(f"{PATH}.old", MENU)),
    invalid("ATT-7", "file with no index", menu().drop(INDEX), also="ATT-1"),
    valid("EXT-2", "another version is not checked", PLAIN.put(INDEX.replace("1.0", "2.0"), "menu.txt\n")),
]
