"""What changed between two kept Releases of an Installation, each named by its version or its Package Digest."""

from typing import Any

from octx import OctxPackage, diff_octx
from octx_sag.errors import NotFound
from octx_sag.installation.catalog import find_release, open_installed
from octx_sag.knowledge.changes import knowledge_changes
from octx_sag.knowledge.diffs import diff_text
from octx_sag.storage.home import Home


def compare_releases(home: Home, asset: str, old: str, new: str | None = None) -> dict[str, Any]:
    """What `octx diff --json` gives, with records and vectors counted, not listed, and with `knowledge_changes`.

    `new` defaults to the Release that serves.
    """
    # The SAG rules accept all that the core rules do, so they hide no layer that either Release was installed with.
    rules = "sag" if "sag" in (find_release(home, asset, each).rules for each in (old, new)) else "core"
    with open_installed(home, asset, old) as before, open_installed(home, asset, new) as after:
        diff = diff_octx(before, after, rules=rules)
        return diff.to_dict() | {
            "records": _counted(diff.records),
            "vectors": _counted(diff.vectors),
            "knowledge_changes": [change.to_dict() for change in knowledge_changes(before, after)],
        }


def compare_document(
    home: Home, asset: str, path: str, old: str, new: str | None = None, *, old_path: str | None = None
) -> str:
    """A unified diff of the Markdown file at `path`, which was at `old_path` if it moved.

    Raises:
        NotFound: Neither Release has it.
    """
    old_path = old_path or path
    with open_installed(home, asset, old) as before, open_installed(home, asset, new) as after:
        old_text, new_text = _markdown(before, old_path), _markdown(after, path)
    if old_text is None and new_text is None:
        raise NotFound(f"Neither Release has a document at {path!r}.")
    return diff_text(old_text or "", new_text or "", old_path, path)


def _counted(changes: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {
        kind: {how: len(value) if isinstance(value, list) else value for how, value in each.items()}
        for kind, each in changes.items()
    }


def _markdown(package: OctxPackage, path: str) -> str | None:
    return package.read_payload(path).decode() if path.startswith("knowledge/") and path in package.files else None
