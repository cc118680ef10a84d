"""Knowledge and the window that it is bound to: its evidence in place, and applying entity corrections to it."""

import sqlite3
from collections.abc import Mapping

from octx_sag.errors import Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.content import AnalysisBinding, Evidence, Span
from octx_sag.knowledge.items import Item, Revision, Status
from octx_sag.knowledge.sources.entities import Analysis, Entity
from octx_sag.knowledge.sources.windows import Passage, SourceState, passage
from octx_sag.storage import library
from octx_sag.storage import sources as store
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.workflows.items import get_item, get_revision, list_items, revise_item
from octx_sag.workflows.sources.lookup import stale_entities
from octx_sag.workflows.sources.origins import source_state
from octx_sag.workflows.sources.pages import Page, read_page
from octx_sag.workflows.writes import replayable


class BoundItem(Model):
    """An item's head revision. It is stale if it names entities that have since changed, here or in the library."""

    knowledge_id: str
    version: int
    revision_id: str
    title: str
    status: Status
    stale_entity_ids: list[str]


class PlacedEvidence(Evidence):
    """Evidence with its quote. `passage` is None if the window was deleted."""

    interpretation: str
    span: Span
    passage: Passage | None


class UnconfirmedMember(Model):
    """An entity that was corrected after it joined a library object. `object_version` is what confirming expects."""

    entity_id: str
    label: str
    object_id: str
    object_label: str
    object_version: int


class ItemSource(Model):
    """What one revision rests on. `entities` are as the revision is bound to them.

    Attributes:
        stale_entity_ids: Those that have changed. It takes one or both of the next two steps to clear them.
        has_correction: Whether `apply_correction` has something to apply.
        needs_confirm: The corrections that the library has yet to take in, with `library.confirm_member`.
    """

    knowledge_id: str
    revision: int
    binding: AnalysisBinding
    source_name: str
    source: SourceState
    limitations: list[str]
    entities: list[Entity]
    stale_entity_ids: list[str]
    has_correction: bool
    needs_confirm: list[UnconfirmedMember]
    evidence: list[PlacedEvidence]


def item_source(home: Home, item: str, revision: int | None = None) -> ItemSource:
    """The evidence of a revision, or of the head, in its source.

    Raises:
        Refused: The revision does not come from a window.
    """
    with home.read() as db:
        found = get_item(home, item).head if revision is None else get_revision(home, item, revision)
        binding = _binding(found)
        window = store.load_window(db, binding.window_id)
        analysis = store.load_analysis(db, binding.analysis_id, binding.revision)
        latest = store.load_analysis(db, binding.analysis_id)
        classes = {entry.evidence_id: dict(entry) for entry in found.content.evidence}
        return ItemSource(
            knowledge_id=found.knowledge_id,
            revision=found.number,
            binding=binding,
            source_name=window.origin.label,
            source=source_state(home, window),
            limitations=window.limitations,
            entities=list(filter(None, map(analysis.find, found.content.entity_ids))),
            stale_entity_ids=_stale(home, found),
            has_correction=any(analysis.find(each) != latest.find(each) for each in found.content.entity_ids),
            needs_confirm=_unconfirmed(db, latest, found.content.entity_ids),
            evidence=[
                PlacedEvidence(
                    **classes[each.evidence_id],
                    interpretation=each.interpretation,
                    span=each.span,
                    passage=passage(window.excerpts, each.span),
                )
                for each in found.grounding.evidence
                if each.span and each.evidence_id in classes
            ],
        )


def knowledge_about(home: Home, *entities: str) -> Page[BoundItem]:
    """The items whose head revisions name any of these entities."""
    with home.read() as db:
        ids = [store.locate_entity(db, entity)[0] for entity in entities]
        found = [item.knowledge_id for each in ids for item in list_items(home, entity_id=each, limit=None).items]
        return read_page(dict.fromkeys(found), lambda item: _bound(home, item))


def stale_knowledge(home: Home, window: str | None = None) -> Page[BoundItem]:
    """The items, of one window or of all, whose bindings are stale. Discarded ones are left out."""
    with home.read() as db:
        analyses = (
            [store.analysis_of_window(db, store.window_id(db, window))] if window else store.corrected_analyses(db)
        )
        items = [item for each in analyses if each for item in list_items(home, analysis_id=each, limit=None).items]
        ids = [item.knowledge_id for item in items if item.status != "discarded"]
        page = read_page(ids, lambda item: _bound(home, item))
    return page.model_copy(update={"items": [item for item in page.items if item.stale_entity_ids]})


@replayable("apply_correction")
def apply_correction(
    home: Home,
    item: str,
    analysis_revision: int | None = None,
    *,
    expected_version: int,
    replace: Mapping[str, str] | None = None,
    reason: str = "",
    actor: str | None = None,
    request_id: str | None = None,
) -> Item:
    """Bind an item to a revision of its window's analysis, the head by default. The new revision is a candidate.

    A merged entity gives way to the one that took its mentions. The statements' text stays as it is.

    Args:
        replace: Entities that the statements should name instead, as after a split: old ID to new ID.

    Raises:
        Refused: There is nothing to apply, or an entity is gone and has no single successor.
    """
    with home.write() as db:
        head = get_item(home, item).head
        binding = _binding(head)
        bound = store.load_analysis(db, binding.analysis_id, binding.revision)
        target = store.load_analysis(db, binding.analysis_id, analysis_revision)
        chosen = {
            store.locate_entity(db, old)[0]: store.locate_entity(db, new)[0] for old, new in (replace or {}).items()
        }
        ids = _successors(head.content.entity_ids, bound, target, chosen)
        if all(bound.find(old) == target.find(new) for old, new in ids.items()):
            steps = [
                f" The library has yet to confirm that {each.label!r} is still {each.object_label!r}."
                for each in _unconfirmed(db, target, list(ids.values()))
            ]
            done = f"The item already names its entities as revision {target.revision} of the analysis has them."
            raise Refused("".join([done, *steps]))
        statements = [
            each.model_copy(update={"subject": ids.get(each.subject or ""), "object": ids.get(each.object or "")})
            for each in head.content.statements
        ]
        return revise_item(
            home,
            head.knowledge_id,
            head.content.model_copy(update={"statements": statements}),
            head.grounding.model_copy(update={"analysis": binding.model_copy(update={"revision": target.revision})}),
            expected_version=expected_version,
            reason=reason or f"Applied revision {target.revision} of the entity analysis.",
            actor=actor,
        )


def _successors(named: list[str], bound: Analysis, target: Analysis, chosen: dict[str, str]) -> dict[str, str]:
    if unused := chosen.keys() - set(named):
        raise Refused(f"No statement of the item names the entity {short_id(min(unused))}.")
    ids = {}
    for old in named:
        new = chosen.get(old) or target.successor(bound.entity(old))
        if not new:
            raise Refused(f"No single entity took the place of {short_id(old)}. Choose the one to replace it with.")
        ids[old] = target.entity(new).entity_id
    return ids


def _unconfirmed(db: sqlite3.Connection, analysis: Analysis, entity_ids: list[str]) -> list[UnconfirmedMember]:
    found = []
    for entity in filter(None, map(analysis.find, entity_ids)):
        owner = library.owner_of(db, entity.entity_id)
        if owner and owner.entity_revision != entity.revision:
            member = UnconfirmedMember(
                entity_id=entity.entity_id,
                label=entity.label,
                object_id=owner.object_id,
                object_label=owner.label,
                object_version=owner.revision,
            )
            found.append(member)
    return found


def _binding(revision: Revision) -> AnalysisBinding:
    if not revision.grounding.analysis:
        raise Refused(f"The knowledge item {short_id(revision.knowledge_id)} does not come from a source window.")
    return revision.grounding.analysis


def _stale(home: Home, revision: Revision) -> list[str]:
    binding = _binding(revision)
    return stale_entities(home, binding.analysis_id, binding.revision, revision.content.entity_ids)


def _bound(home: Home, knowledge_id: str) -> BoundItem:
    item = get_item(home, knowledge_id)
    facts = item.model_dump(include={"knowledge_id", "version", "title", "status"})
    return BoundItem(**facts, revision_id=item.head.revision_id, stale_entity_ids=_stale(home, item.head))
