"""What changed between two kept Releases of an Installation, each named by its version or its Package Digest."""

from itertools import chain
from typing import Any

from octx import OctxPackage, diff_octx, is_id
from octx_sag.errors import NotFound
from octx_sag.installation.catalog import find_release, open_installed
from octx_sag.knowledge.changes import knowledge_changes
from octx_sag.knowledge.diffs import diff_text
from octx_sag.storage.home import Home


def compare_releases(home: Home, asset: str, old: str, new: str | None = None) -> dict[str, Any]:
    """What `octx diff --json` gives, with records and vectors counted, not listed, and with `knowledge_changes`.

    `new` defaults to the Release that serves. Each side is judged by the rules that it was installed under. A document
    is listed once: one that was moved has `edited`, which says whether its text changed too.
    """
    old_rules, new_rules = (find_release(home, asset, each).rules for each in (old, new))
    with open_installed(home, asset, old) as before, open_installed(home, asset, new) as after:
        diff = diff_octx(before, after, rules=new_rules, old_rules=old_rules)
        return diff.to_dict() | {
            "documents": _listed_once(diff.documents),
            "records": _counted(diff.records),
            "vectors": _counted(diff.vectors),
            "knowledge_changes": [change.to_dict() for change in knowledge_changes(before, after)],
        }


def compare_document(
    home: Home, asset: str, path: str, old: str, new: str | None = None, *, old_path: str | None = None
) -> str:
    """A unified diff of the Markdown file at `path`, which was at `old_path` if it moved.

    `path` may be a document's ID instead, which tells a removed document from another that took its path.

    Raises:
        NotFound: Neither Release has it.
    """
    with open_installed(home, asset, old) as before, open_installed(home, asset, new) as after:
        if is_id(path):
            old_path, new_path = _path_of(path, before, after), _path_of(path, after, before)
        else:
            old_path, new_path = old_path or path, path
        old_text, new_text = _markdown(before, old_path), _markdown(after, new_path)
    if old_text is None and new_text is None:
        raise NotFound(f"Neither Release has a document at {path!r}.")
    return diff_text(old_text or "", new_text or "", old_path or new_path, new_path or old_path)


def _path_of(document_id: str, package: OctxPackage, other: OctxPackage) -> str:
    """The path of a document, or "". Files that differ from `other` are read first, since it is most likely there."""
    shared = {(entry["path"], entry["sha256"]) for entry in other.manifest["files"]}
    differing = [entry["path"] for entry in package.manifest["files"] if (entry["path"], entry["sha256"]) not in shared]
    documents = chain(package.iter_documents(differing), package.iter_documents())
    return next((document.path for document in documents if document.id == document_id), "")


def _counted(changes: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {
        kind: {how: len(value) if isinstance(value, list) else value for how, value in each.items()}
        for kind, each in changes.items()
    }


def _listed_once(documents: dict[str, list[dict[str, Any]]]) -> dict[str, list[dict[str, Any]]]:
    moved, edited = ({each["document_id"] for each in documents[how]} for how in ("moved", "edited"))
    return documents | {
        "moved": [each | {"edited": each["document_id"] in edited} for each in documents["moved"]],
        "edited": [each for each in documents["edited"] if each["document_id"] not in moved],
    }


def _markdown(package: OctxPackage, path: str) -> str | None:
    return package.read_payload(path).decode() if path.startswith("knowledge/") and path in package.files else None
