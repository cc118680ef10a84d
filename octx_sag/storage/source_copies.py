"""Every other place in the store that holds a window's text, and erasing it there.

This is the one exception to the rule that revisions are only ever added. A record that is damaged stops the erasure,
since nothing could be promised about it.
"""

import sqlite3

from octx_sag.knowledge.content import Grounding, Span
from octx_sag.knowledge.sources.entities import Analysis, Entity
from octx_sag.knowledge.sources.links import LinkReview, Side
from octx_sag.knowledge.sources.windows import REMOVED_QUOTE
from octx_sag.storage import calls, links, sources
from octx_sag.storage.ids import short_id
from octx_sag.storage.records import decode

_ERASED = "The details were erased with the source."


def erase_excerpts(db: sqlite3.Connection, window_id: str) -> None:
    """Erase the archived calls about a window, what was rejected from them, and the excerpts in link reviews."""
    for extraction in sources.extractions_of(db, window_id):
        calls.erase(db, extraction.extraction_id)
        changes = {
            "rejections": [each.model_copy(update={"about": "", "detail": _ERASED}) for each in extraction.rejections],
            "detail": _ERASED if extraction.state == "failed" else extraction.detail,
        }
        body = extraction.model_copy(update=changes).model_dump_json()
        db.execute("UPDATE extractions SET body = ? WHERE extraction_id = ?", (body, extraction.extraction_id))
    for review in _reviews(db, window_id):
        calls.erase(db, review.review_id)
        sides = {name: side.model_copy(update={"excerpts": []}) for name, side in _sides(review, window_id)}
        # What a model wrote about the excerpts may repeat them.
        suggestion = review.suggestion and review.suggestion.model_copy(update={"rationale": _ERASED})
        journal = [
            each.model_copy(update={"note": _ERASED}) if each.state == "execution_failed" else each
            for each in review.journal
        ]
        _rewrite(db, review.model_copy(update={**sides, "suggestion": suggestion, "journal": journal}))


def quoting_items(db: sqlite3.Connection, window_id: str) -> dict[str, str]:
    """The title of each knowledge item of which some revision quotes a window, by its ID."""
    return {
        row["knowledge_id"]: row["title"]
        for row, grounding in _groundings(db, window_id)
        if any(each.span and each.span.quote != REMOVED_QUOTE for each in grounding.evidence)
    }


def erase_quotes(db: sqlite3.Connection, window_id: str) -> None:
    """Remove a window's quotes, and the model's remarks on them, from every revision. Their places stay."""
    for row, grounding in _groundings(db, window_id):
        evidence = [
            each.model_copy(update={"span": _removed(each.span), "interpretation": ""}) if each.span else each
            for each in grounding.evidence
        ]
        body = grounding.model_copy(update={"evidence": evidence}).model_dump_json(exclude_none=True)
        db.execute("UPDATE knowledge_revisions SET grounding = ? WHERE revision_id = ?", (body, row["revision_id"]))
    if analysis_id := sources.analysis_of_window(db, window_id):
        for number in range(1, sources.load_analysis(db, analysis_id).revision + 1):
            _erase_mentions(db, sources.load_analysis(db, analysis_id, number))
        sources.index_names(db, sources.load_analysis(db, analysis_id))
    for review in _reviews(db, window_id):
        sides = {
            name: side.model_copy(update={"entity": _unquoted(side.entity)}) for name, side in _sides(review, window_id)
        }
        _rewrite(db, review.model_copy(update=sides))


def _erase_mentions(db: sqlite3.Connection, analysis: Analysis) -> None:
    body = analysis.model_copy(update={"entities": [_unquoted(each) for each in analysis.entities]}).model_dump_json()
    query = "UPDATE analysis_revisions SET body = ? WHERE analysis_id = ? AND revision = ?"
    db.execute(query, (body, analysis.analysis_id, analysis.revision))


def _unquoted(entity: Entity) -> Entity:
    mentions = [each.model_copy(update={"span": _removed(each.span), "rationale": ""}) for each in entity.mentions]
    return entity.model_copy(update={"mentions": mentions})


def _removed(span: Span) -> Span:
    return span.model_copy(update={"quote": REMOVED_QUOTE})


def _groundings(db: sqlite3.Connection, window_id: str) -> list[tuple[sqlite3.Row, Grounding]]:
    query = (
        "SELECT revision_id, knowledge_id, title, grounding AS body "
        "FROM knowledge_revisions JOIN knowledge_items USING (knowledge_id) WHERE instr(grounding, ?)"
    )
    return [
        (row, decode(Grounding, row, f"A revision of the knowledge item {short_id(row['knowledge_id'])}"))
        for row in db.execute(query, (window_id,)).fetchall()
    ]


def _reviews(db: sqlite3.Connection, window_id: str) -> list[LinkReview]:
    rows = db.execute("SELECT review_id FROM link_reviews WHERE instr(body, ?)", (window_id,)).fetchall()
    return [links.load_review(db, row[0]) for row in rows]


def _sides(review: LinkReview, window_id: str) -> list[tuple[str, Side]]:
    return [
        (name, side) for name, side in (("left", review.left), ("right", review.right)) if side.window_id == window_id
    ]


def _rewrite(db: sqlite3.Connection, review: LinkReview) -> None:
    db.execute("UPDATE link_reviews SET body = ? WHERE review_id = ?", (review.model_dump_json(), review.review_id))
