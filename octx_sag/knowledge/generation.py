"""Make a carrier's next version from chosen items and files, and describe how it differs from the last."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from octx import new_id
from octx_sag.knowledge import managed
from octx_sag.knowledge.base import json_digest
from octx_sag.knowledge.carrier_files import (
    check_description,
    check_entries,
    check_frontmatter,
    main_path,
    main_text_of,
)
from octx_sag.knowledge.carriers import (
    CarrierFile,
    CarrierPreview,
    CarrierVersion,
    FileEntry,
    Kind,
    Pin,
    Replacement,
)
from octx_sag.knowledge.diffs import diff_text
from octx_sag.knowledge.items import Item

ADVISED_SKILL_LINES = 500


class Generated(NamedTuple):
    """A version that is ready to store."""

    version: CarrierVersion
    files: list[CarrierFile]
    section_digest: str | None


def generate_version(
    name: str,
    kind: Kind,
    items: Sequence[Item],
    files: Sequence[CarrierFile],
    *,
    description: str | None,
    baseline: CarrierVersion | None = None,
    known_sections: set[str] | None = None,
    actor: str,
    created_at: str,
) -> Generated:
    """The version after `baseline`: `files`, with the managed section made from the heads of `items`."""
    pins = [
        Pin(
            knowledge_id=item.knowledge_id,
            revision_id=item.head.revision_id,
            revision=item.revision,
            title=item.title,
            topic=item.topic,
            tags=item.tags,
        )
        for item in items
    ]
    if description:
        description = check_description(description.strip(), name)
    section = None
    if main := main_path(kind, name):
        check_entries(kind, name, [file.entry() for file in files])
        section = managed.section_for([item.head.content for item in items])
        text = managed.regenerate(
            main_text_of(next(file for file in files if file.path == main)),
            main,
            kind=kind,
            name=name,
            description=description,
            pins=pins,
            section=section,
            known_sections=known_sections,
        )
        regenerated = CarrierFile(path=main, data=text.encode())
        description = check_frontmatter(kind, name, regenerated)
        files = [regenerated, *sorted((file for file in files if file.path != main), key=lambda file: file.path)]
    elif description is None:
        description = baseline.description if baseline else ""
    entries = [file.entry() for file in files]
    check_entries(kind, name, entries)
    version = CarrierVersion(
        carrier_id=baseline.carrier_id if baseline else new_id(),
        name=name,
        kind=kind,
        number=baseline.number + 1 if baseline else 1,
        baseline=baseline.number if baseline else None,
        digest=json_digest([kind, name, description, *(each.to_dict() for each in (*pins, *entries))]),
        description=description,
        pins=pins,
        files=entries,
        actor=actor,
        created_at=created_at,
    )
    return Generated(version, list(files), section and managed.section_digest(section))


def preview_of(
    generated: Generated,
    baseline: CarrierVersion | None,
    before: Sequence[CarrierFile],
    items: Sequence[Item],
    warnings: list[str],
) -> CarrierPreview:
    """How `generated` differs from `baseline`, whose files are `before`. The main file is the first of a version's."""
    version = generated.version
    old_text, text = (main_text_of(files[0]) if files else "" for files in (before, generated.files))
    if version.kind == "skill" and (lines := text.count("\n")) >= ADVISED_SKILL_LINES:
        warnings = [*warnings, f"SKILL.md has {lines} lines, and under {ADVISED_SKILL_LINES} is advised."]
    old = {pin.knowledge_id: pin for pin in (baseline.pins if baseline else ())}
    new = {pin.knowledge_id: pin for pin in version.pins}
    return CarrierPreview(
        name=version.name,
        kind=version.kind,
        baseline=version.baseline,
        token=json_digest([version.baseline, version.digest, [item.version for item in items]])[-16:],
        changed=not baseline or baseline.digest != version.digest,
        description=version.description,
        added=[pin for key, pin in new.items() if key not in old],
        replaced=[Replacement(old=old[key], new=pin) for key, pin in new.items() if old.get(key, pin) != pin],
        removed=[pin for key, pin in old.items() if key not in new],
        kept=[pin for key, pin in new.items() if old.get(key) == pin],
        files=version.files,
        file_changes=_file_changes(baseline.files if baseline else [], version.files),
        text=text,
        diff=diff_text(old_text, text, f"version {version.number - 1}", f"version {version.number}")
        if baseline
        else "",
        warnings=warnings,
    )


def _file_changes(before: list[FileEntry], after: list[FileEntry]) -> dict[str, Literal["added", "changed", "removed"]]:
    old, new = ({entry.path: entry for entry in entries} for entries in (before, after))
    return {
        path: "added" if path not in old else "removed" if path not in new else "changed"
        for path in new | old
        if old.get(path) != new.get(path)
    }
