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
    check_loadable,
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
    Ties,
)
from octx_sag.knowledge.diffs import diff_text
from octx_sag.knowledge.frontmatter import set_keys
from octx_sag.knowledge.items import Item
from octx_sag.knowledge.skill_rules import read_instructions

ADVISED_SKILL_LINES = 500


class Generated(NamedTuple):
    """A version that is ready to store."""

    version: CarrierVersion
    files: list[CarrierFile]
    section_digest: str | None


def pins_for(items: Sequence[Item]) -> list[Pin]:
    """The heads and labels of `items`."""
    return [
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


def generate_version(
    name: str,
    kind: Kind,
    items: Sequence[Item],
    files: Sequence[CarrierFile],
    *,
    ties: Ties,
    description: str | None,
    baseline: CarrierVersion | None = None,
    known_sections: set[str] | None = None,
    actor: str,
    created_at: str,
) -> Generated:
    """The version after `baseline`: `files`, with the managed section made from the heads of `items`.

    A skill with no items is adopted as it is.
    """
    pins = pins_for(items)
    if description:
        description = check_description(description.strip(), name)
    section = None
    if main := main_path(kind, name):
        check_entries(kind, name, [file.entry() for file in files])
        main_file = next(file for file in files if file.path == main)
        if items:
            section = managed.section_for([item.head.content for item in items])
            text = managed.regenerate(
                main_text_of(main_file),
                main,
                kind=kind,
                name=name,
                description=description,
                pins=pins,
                section=section,
                known_sections=known_sections,
            )
            main_file = CarrierFile(path=main, data=text.encode())
            description = check_frontmatter(kind, name, main_file)
        else:
            main_file = _described(main_file, name, description)
            description = check_loadable(name, main_file)
        files = [main_file, *sorted((file for file in files if file.path != main), key=lambda file: file.path)]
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
        ties=ties,
    )
    return Generated(version, list(files), section and managed.section_digest(section))


def preview_of(
    generated: Generated,
    baseline: CarrierVersion | None,
    before: Sequence[CarrierFile],
    ties_before: Ties | None,
    items: Sequence[Item],
    warnings: list[str],
) -> CarrierPreview:
    """How `generated` differs from `baseline`, whose files are `before`. The main file is the first of a version's."""
    version = generated.version
    old_text, text = (main_text_of(files[0]) if files else "" for files in (before, generated.files))
    if version.kind == "skill" and (lines := text.count("\n")) >= ADVISED_SKILL_LINES:
        warnings = [*warnings, f"SKILL.md has {lines} lines, and under {ADVISED_SKILL_LINES} is advised."]
    if version.kind == "skill" and not version.pins:
        problems = read_instructions(generated.files[0].path, generated.files[0].data, version.name).problems
        warnings = [*warnings, *(f"{each.path}:{each.line}: {each.message}." for each in problems)]
    ties = version.ties.to_dict() if version.ties else None
    old = {pin.knowledge_id: pin for pin in (baseline.pins if baseline else ())}
    new = {pin.knowledge_id: pin for pin in version.pins}
    return CarrierPreview(
        name=version.name,
        kind=version.kind,
        baseline=version.baseline,
        token=json_digest([version.baseline, version.digest, ties, [item.version for item in items]])[-16:],
        changed=not baseline or baseline.digest != version.digest or ties_before != version.ties,
        description=version.description,
        added=[pin for key, pin in new.items() if key not in old],
        replaced=[Replacement(old=old[key], new=pin) for key, pin in new.items() if old.get(key, pin) != pin],
        removed=[pin for key, pin in old.items() if key not in new],
        kept=[pin for key, pin in new.items() if old.get(key) == pin],
        retied=[pin for key, pin in new.items() if key in old and _of(ties_before, key) != _of(version.ties, key)],
        files=version.files,
        file_changes=_file_changes(baseline.files if baseline else [], version.files),
        text=text,
        diff=diff_text(old_text, text, f"version {version.number - 1}", f"version {version.number}")
        if baseline
        else "",
        warnings=warnings,
    )


def _described(file: CarrierFile, name: str, description: str | None) -> CarrierFile:
    """An adopted `SKILL.md`, which is changed only if it is given another description."""
    if not description or description == read_instructions(file.path, file.data, name).description:
        return file
    text = set_keys(main_text_of(file), file.path, {"description": description})
    return file.model_copy(update={"data": text.encode()})


def _of(ties: Ties | None, knowledge_id: str) -> object:
    """The part of `ties` that is published with one item."""
    if not ties:
        return None
    return ties.entities.get(knowledge_id), [each for each in ties.relations if each.source_id == knowledge_id]


def _file_changes(before: list[FileEntry], after: list[FileEntry]) -> dict[str, Literal["added", "changed", "removed"]]:
    old, new = ({entry.path: entry for entry in entries} for entries in (before, after))
    changes: dict[str, Literal["added", "changed", "removed"]] = {}
    for path in new | old:
        if path not in old:
            changes[path] = "added"
        elif path not in new:
            changes[path] = "removed"
        elif old[path] != new[path]:
            changes[path] = "changed"
    return changes
