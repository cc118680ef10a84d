"""Results as lines of text for people."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from octx.terminal import printable, printable_line

if TYPE_CHECKING:
    from octx import CreateResult, FetchedRelease, PackageDiff, PushResult, SignResult
    from octx.cli.console import Paint

_LISTED = 8
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "dim"}


def shown(path: Path) -> str:
    """A path as short as the current folder makes it."""
    return printable_line(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))


def _section(heading: str, items: list[str], most: int = _LISTED) -> Iterator[str]:
    if items:
        yield f"{heading} ({len(items):,})"
        yield from (f"  {printable_line(item)}" for item in items[:most])
        if len(items) > most:
            yield f"  and {len(items) - most:,} more (--json lists them)"


def build(result: CreateResult, paint: Paint) -> Iterator[str]:
    """The build summary."""
    from octx.format.report_text import describe_issues

    summary, is_done = result.summary, result.status == "ready"
    for heading, items in summary.changes().items():
        yield from _section(heading, items)
    yield from _section("converted", [f"{name}: {'; '.join(changes)}" for name, changes in summary.converted.items()])
    yield from _section("no longer ignored", summary.no_longer_ignored)
    yield from _section("from outside the source", summary.outside, len(summary.outside))
    reasons: dict[str, list[str]] = {}
    for name, reason in summary.left_out.items():
        reasons.setdefault(reason, []).append(name)
    for reason, names in sorted(reasons.items()):
        yield from _section(f"left out: {printable_line(reason)}", names, 3)
    if not any(summary.changes().values()):
        yield "no file changed"
    yield from describe_issues([*result.notes, *result.report.issues], paint)
    verb = paint("created", "green") if is_done else "dry run, nothing written: would create"
    if summary.unchanged:
        yield "Nothing differs from the previous Release, so there is no new one."
        verb = "wrote it again as" if is_done else "dry run, nothing written: would write it again as"
    count = len(result.document_ids)
    documents = "1 document" if count == 1 else f"{count:,} documents"
    yield f"{verb} {shown(result.output)}: Release {result.version}, {documents}"
    if is_done:
        yield f"Package Digest: {result.package_digest}"
    if summary.new_asset:
        state = shown(result.workspace / ".octx" / "state.json")
        yield f"This is a new Asset. To keep its identity, commit {state} or build with --previous."


def inspection(summary: dict[str, Any]) -> Iterator[str]:
    """What `inspect` found. The manifest may have any shape."""

    def field(*keys: str) -> Any:
        value: Any = summary
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    declared = summary["capabilities"] if isinstance(summary["capabilities"], dict) else {}
    origin = [field("asset", "derived_from", key) for key in ("asset_id", "version")]
    rows = {
        "Asset": f"{field('asset', 'name')} ({field('asset', 'id')})",
        "Description": field("asset", "description"),
        "Site": field("asset", "site_url"),
        "Derived from": origin[0] and f"{origin[0]} {origin[1]}",
        "Release": f"{field('release', 'version')}, created {field('release', 'created_at')}",
        "Contents": f"{summary['documents']:,} documents in {summary['files']:,} files, {summary['size']:,} bytes",
        "Capabilities": ", ".join(f"{name} {field('capabilities', name, 'version')}" for name in declared) or "none",
        "Package Digest": f"{field('release', 'package_digest')} (as declared)",
        "Archive Digest": summary["archive_digest"],
    }
    yield from (f"{name + ':':16}{value}" for name, value in rows.items() if value)
    for file in summary.get("file_list", ()):
        yield f"{'missing' if file['size'] is None else format(file['size'], ','):>15} {file['path']}"
    yield "Nothing was validated. `octx validate` does that."


def content(raw: bytes) -> dict[str, str]:
    """A file's bytes for JSON: `text` if they are UTF-8, else `base64`."""
    import base64

    try:
        return {"text": raw.decode()}
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(raw).decode()}


def differences(diff: PackageDiff, paint: Paint) -> Iterator[str]:
    """What `diff` found."""
    yield printable_line(" -> ".join(f"{side['name']} {side['version']}" for side in (diff.old, diff.new)))
    if diff.identical:
        yield "They are the same Package."
    elif diff.release_conflict:
        yield paint("Release Conflict", "red") + ": one Asset and version, but two Package Digests"
    elif not diff.same_asset:
        yield "They are different Assets."
    for label, side in (("old", diff.old), ("new", diff.new)):
        for layer in side["invalid_layers"]:
            yield paint("warning", "yellow") + printable_line(
                f": {layer} is not valid in the {label} Package, and counts as absent"
            )
    for how, entries in diff.documents.items():
        names = [
            f"{entry['old_path']} -> {entry['path']}" if "old_path" in entry else entry["path"] for entry in entries
        ]
        yield from _section(f"documents {how}", names, len(names))
    for heading, changes in (("reserved files", diff.reserved), ("extension files", diff.extensions)):
        for how, files in changes.items():
            yield from _section(f"{heading} {how}", files)
    for name, changes in (diff.records | {f"vectors {target}": rows for target, rows in diff.vectors.items()}).items():
        counts = [f"{len(changes[how]):,} {how}" for how in ("added", "removed", "changed") if changes[how]]
        if changes.get("declaration_changed"):
            counts.append("declaration changed")
        if counts:
            yield f"{name}: {', '.join(counts)}"
    for entry in diff.documents["edited"]:
        for line in printable(entry.get("diff", "")).splitlines():
            yield paint(line, _DIFF_COLOURS[line[0]]) if line[:1] in _DIFF_COLOURS else line


def signed(result: SignResult, paint: Paint) -> Iterator[str]:
    """What `sign` wrote."""
    yield f"{paint('signed', 'green')} with the key {result.signer}: {shown(result.signature)}"
    yield f"Package Digest: {result.package_digest}"


def pushed(result: PushResult, paint: Paint) -> Iterator[str]:
    """What `push` published."""
    release, feed = printable_line(f"{result.release.name} {result.release.version}"), printable_line(result.feed)
    yield from _notes(result.notes, paint)
    if result.added:
        yield f"{paint('pushed', 'green')} {release} to {feed}: {', '.join(result.added)}"
    else:
        yield f"{feed} has {release} already; nothing changed"
    yield f"Package Digest: {result.release.package_digest}"
    if not result.signed:
        yield "It is not signed. To add a signature, run `octx sign` and push again."


def pulled(result: FetchedRelease, paint: Paint) -> Iterator[str]:
    """What `pull` fetched, and how far to trust it."""
    release = printable_line(f"{result.release.name} {result.release.version}")
    yield from _notes(result.notes, paint)
    yield f"{paint('pulled', 'green')} {release} to {shown(result.path)}"
    yield f"Package Digest: {result.release.package_digest}"
    if result.signer is None:
        yield "It is not signed."
    elif result.signer.principal is None:
        yield f"Signed by the key {result.signer}. To check whose key that is, give --signers."
    else:
        yield printable_line(f"Signed by {result.signer}")


def _notes(notes: tuple[str, ...], paint: Paint) -> Iterator[str]:
    return (f"{paint('note', 'yellow')}: {printable_line(note)}" for note in notes)
