"""Extract entities and candidate knowledge from a window.

Three commits, in order: the request, then the whole outcome, then what was admitted. A process that dies between
them leaves an extraction that is `unknown`, and nothing sends its request again.
"""

import sqlite3

from octx import new_id
from octx_sag.errors import ConfirmationRequired, Conflict, Refused
from octx_sag.knowledge.content import AnalysisBinding, Grounding
from octx_sag.knowledge.sources.admission import ANSWER_KEYS, Admission, admit
from octx_sag.knowledge.sources.entities import Analysis
from octx_sag.knowledge.sources.extractions import Extraction
from octx_sag.knowledge.sources.proposals import extraction_request
from octx_sag.knowledge.sources.windows import Window
from octx_sag.providers.chat import ChatRequest, Executor, Outcome
from octx_sag.storage import calls
from octx_sag.storage import sources as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id
from octx_sag.workflows.items import create_item
from octx_sag.workflows.sources.answers import HANDED_IN, decoded, handed_in, patient_executor, send
from octx_sag.workflows.sources.origins import require_source
from octx_sag.workflows.writes import actor_or_user, replayable

NOTHING_FOUND = "Nothing was found in the excerpts."
NOTHING_KEPT = "Nothing in the answer could be kept."


def preview_extraction(home: Home, window: str) -> ChatRequest:
    """Exactly what `extract` would send."""
    with home.read() as db:
        return ChatRequest.from_dict(extraction_request(_undeleted(db, window)))


def extract(
    home: Home,
    window: str,
    executor: Executor | None = None,
    *,
    confirm: bool = False,
    actor: str | None = None,
    request_id: str | None = None,
) -> Extraction:
    """Ask the model once, and admit its answer.

    A refusal, a malformed answer, or one of which nothing can be kept gives a `failed` extraction. The window stays
    open for another answer until something is kept.

    Args:
        executor: The configured model by default.
        confirm: Send although an earlier call for this window has an unknown outcome.

    Raises:
        Refused: The source is unavailable, or the window already has its analysis.
        Conflict: Another extraction of the window is running, or has an outcome that is waiting to be resumed.
        ConfirmationRequired: See `confirm`.
    """
    executor = patient_executor(executor)
    _mark_interrupted(home)
    with calls.runner(home) as runner:
        with home.write() as db:
            extraction = _begin(home, window, executor.model, confirm, actor, request_id=request_id)
            if not calls.spend(db, extraction.extraction_id, executor.model):
                return store.load_extraction(db, extraction.extraction_id)
            store.put_extraction(db, extraction, runner)
        send(home, extraction.extraction_id, executor)
        return _conclude(home, extraction.extraction_id)


def admit_answer(
    home: Home,
    window: str,
    text: str,
    *,
    model: str = HANDED_IN,
    actor: str | None = None,
    request_id: str | None = None,
) -> Extraction:
    """Like `extract`, with an answer that a person got for `preview_extraction` from the assistant named `model`."""
    return extract(home, window, handed_in(text, model), confirm=True, actor=actor, request_id=request_id)


def preview_admission(home: Home, window: str, text: str) -> Admission:
    """What `admit_answer` would admit and reject. Nothing is stored.

    Raises:
        Refused: The answer as a whole is malformed.
    """
    with home.read() as db:
        return admit(_undeleted(db, window).excerpts, decoded(Outcome("completed", text), ANSWER_KEYS))


def resume_extraction(home: Home, extraction: str) -> Extraction:
    """Admit an outcome that was archived before its process died. With none, the extraction stays as it is."""
    return _conclude(home, get_extraction(home, extraction).extraction_id)


def cancel_extraction(home: Home, extraction: str) -> Extraction:
    """Give up on a running or unknown extraction. Its call is not stopped; a late answer is only archived.

    Raises:
        Conflict: It has already ended.
    """
    with home.write() as db:
        found = store.load_extraction(db, extraction)
        if found.state not in ("running", "unknown", "cancelled"):
            raise Conflict("The extraction has already ended, so it cannot be cancelled.")
        return _update(db, found, state="cancelled", detail="Nothing of its answer is kept.")


def get_extraction(home: Home, extraction: str) -> Extraction:
    """An extraction, with what it admitted and rejected."""
    _mark_interrupted(home)
    with home.read() as db:
        return store.load_extraction(db, extraction)


def list_extractions(home: Home, window: str) -> list[Extraction]:
    """Every extraction of a window, oldest first."""
    _mark_interrupted(home)
    with home.read() as db:
        return store.extractions_of(db, store.window_id(db, window))


def extraction_call(home: Home, extraction: str) -> calls.Call:
    """The archived request and outcome."""
    with home.read() as db:
        return calls.load_call(db, store.load_extraction(db, extraction).extraction_id)


def _mark_interrupted(home: Home) -> None:
    def mark(db: sqlite3.Connection, extraction_id: str) -> None:
        detail = (
            "Its process ended after the outcome was archived. Resume it."
            if calls.load_call(db, extraction_id).outcome
            else "Its process ended with no outcome. The model may have run the request."
        )
        _update(db, store.load_extraction(db, extraction_id), state="unknown", detail=detail)

    calls.settle(home, "extractions", mark)


@replayable("_begin")
def _begin(
    home: Home, window: str, model: str, confirm: bool, actor: str | None, *, request_id: str | None = None
) -> Extraction:
    with home.write() as db:
        found = store.load_window(db, window)
        _require_no_analysis(db, found)
        require_source(home, found)
        earlier = store.extractions_of(db, found.window_id)
        if earlier:
            _require_closed(db, earlier[-1], confirm)
        extraction = Extraction(
            extraction_id=new_id(),
            window_id=found.window_id,
            state="running",
            model=model,
            retry_of=earlier[-1].extraction_id if earlier else None,
            actor=actor_or_user(actor),
            created_at=now(),
        )
        calls.add_request(db, extraction.extraction_id, extraction_request(found))
        return extraction


def _require_closed(db: sqlite3.Connection, last: Extraction, confirm: bool) -> None:
    name = f"The extraction {short_id(last.extraction_id)} of this window"
    if last.state == "running":
        raise Conflict(f"{name} is still running.")
    if last.state == "unknown" and calls.load_call(db, last.extraction_id).outcome:
        raise Conflict(f"{name} has an archived outcome. Resume it, which needs no call.")
    if last.state == "unknown" and not confirm:
        message = f"{name} has no outcome, and the model may have run it. A retry is a new call."
        raise ConfirmationRequired(message, {"retry_of": last.extraction_id, "calls": 1})


def _require_no_analysis(db: sqlite3.Connection, window: Window) -> None:
    if store.analysis_of_window(db, window.window_id):
        raise Refused("The window was already extracted. Correct its entities, or add the source as a new window.")


def _undeleted(db: sqlite3.Connection, window: str) -> Window:
    found = store.load_window(db, window)
    if found.deleted_at:
        raise Refused(f"The window was deleted at {found.deleted_at}.")
    return found


def _conclude(home: Home, extraction_id: str) -> Extraction:
    with home.write() as db:
        extraction = store.load_extraction(db, extraction_id)
        outcome = calls.load_call(db, extraction_id).outcome
        if not outcome or extraction.state not in ("running", "unknown"):
            return extraction
        try:
            admission = admit(_undeleted(db, extraction.window_id).excerpts, decoded(outcome, ANSWER_KEYS))
        except Refused as error:
            return _update(db, extraction, state="failed", detail=error.message)
        if admission.is_empty and admission.rejections:
            return _update(db, extraction, state="failed", detail=NOTHING_KEPT, rejections=admission.rejections)
        if admission.is_empty:
            return _update(db, extraction, state="admitted", detail=NOTHING_FOUND)
        analysis = Analysis(
            analysis_id=new_id(),
            window_id=extraction.window_id,
            revision=1,
            entities=admission.entities,
            reason="Extracted.",
            actor=extraction.actor,
            created_at=now(),
        )
        store.add_analysis(db, analysis)
        return _update(
            db,
            extraction,
            state="admitted",
            detail="",
            analysis_id=analysis.analysis_id,
            entity_ids=[entity.entity_id for entity in admission.entities],
            knowledge_ids=_create_candidates(home, extraction, analysis, admission),
            rejections=admission.rejections,
        )


def _create_candidates(home: Home, extraction: Extraction, analysis: Analysis, admission: Admission) -> list[str]:
    binding = AnalysisBinding(window_id=analysis.window_id, analysis_id=analysis.analysis_id, revision=1)
    provenance = {"extraction_id": extraction.extraction_id, "model": extraction.model}
    created = []
    for candidate in admission.knowledge:
        grounding = Grounding(provenance=provenance, analysis=binding, evidence=candidate.evidence)
        reason = "Extracted in part: admission rejected some of it." if candidate.partial else "Extracted."
        item = create_item(home, candidate.content, grounding, reason=reason, actor=extraction.actor)
        created.append(item.knowledge_id)
    return created


def _update(db: sqlite3.Connection, extraction: Extraction, **changes: object) -> Extraction:
    updated = extraction.model_copy(update=changes)
    store.put_extraction(db, updated)
    return updated
