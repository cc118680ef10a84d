"""Evaluations and adoptions in the store."""

import sqlite3
from collections.abc import Iterator

from octx_sag.knowledge.evaluation import Adoption, Evaluation
from octx_sag.storage.ids import resolve_id, short_id
from octx_sag.storage.records import decode


def load_evaluation(db: sqlite3.Connection, given: str) -> Evaluation:
    """The evaluation with this full or short ID."""
    found = resolve_id(db, "evaluations", "evaluation_id", given, "evaluation")
    row = db.execute("SELECT body FROM evaluations WHERE evaluation_id = ?", (found,)).fetchone()
    return decode(Evaluation, row, f"The evaluation {short_id(found)}")


def put_evaluation(db: sqlite3.Connection, evaluation: Evaluation, runner: str | None = None) -> None:
    """Store an evaluation, with its `runner` while it is running."""
    carriers = (evaluation.plan.baseline.carrier_id, evaluation.plan.candidate.carrier_id)
    db.execute(
        "INSERT INTO evaluations VALUES (?1, ?2, ?3, ?4, ?5, ?6) "
        "ON CONFLICT (evaluation_id) DO UPDATE SET state = ?4, runner = ?5, body = ?6",
        (evaluation.evaluation_id, *carriers, evaluation.state, runner, evaluation.model_dump_json()),
    )


def started_ids(db: sqlite3.Connection, carrier_id: str | None, number: int | None) -> Iterator[str]:
    """The evaluations that got past their preview, newest first: all, a carrier's, or one version's."""
    query = """
        SELECT evaluation_id FROM evaluations WHERE state != 'previewed' AND (
            ?1 IS NULL
            OR baseline_carrier = ?1 AND (?2 IS NULL OR json_extract(body, '$.plan.baseline.number') = ?2)
            OR candidate_carrier = ?1 AND (?2 IS NULL OR json_extract(body, '$.plan.candidate.number') = ?2)
        ) ORDER BY rowid DESC
    """
    return (row[0] for row in db.execute(query, (carrier_id, number)))


def add_adoption(db: sqlite3.Connection, adoption: Adoption) -> None:
    """Store a new decision."""
    db.execute("INSERT INTO carrier_adoptions VALUES (NULL, ?, ?)", (adoption.carrier_id, adoption.model_dump_json()))


def adoptions(db: sqlite3.Connection, carrier_id: str) -> list[Adoption]:
    """Every decision on a carrier's versions, oldest first."""
    rows = db.execute("SELECT body FROM carrier_adoptions WHERE carrier_id = ? ORDER BY position", (carrier_id,))
    return [decode(Adoption, row, "An adoption of this carrier") for row in rows]
