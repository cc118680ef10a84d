"""Batches and their drafts in the store."""

import json
import sqlite3
from collections.abc import Sequence

from pydantic import ValidationError

from octx import new_id
from octx_sag.errors import Unreadable
from octx_sag.knowledge.drafts import Draft, DraftRequest, DraftStatus, DraftSummary
from octx_sag.storage.ids import resolve_id, short_id

_SUMMARY = ", ".join(DraftSummary.model_fields)


def find_batch(db: sqlite3.Connection, request: DraftRequest) -> tuple[str, str] | None:
    """The ID and the digest of the batch that has this request's provider and request ID."""
    query = "SELECT batch_id, digest FROM draft_batches WHERE provider = ? AND request_id = ?"
    row = db.execute(query, (request.provider, request.request_id)).fetchone()
    return (row[0], row[1]) if row else None


def load_batch(db: sqlite3.Connection, given: str) -> tuple[str, str]:
    """The full ID and the creation time of the batch with this full or short ID."""
    batch_id = resolve_id(db, "draft_batches", "batch_id", given, "draft batch")
    return batch_id, db.execute("SELECT created_at FROM draft_batches WHERE batch_id = ?", (batch_id,)).fetchone()[0]


def add_batch(db: sqlite3.Connection, request: DraftRequest, digest: str, warnings: list[list[str]], at: str) -> str:
    """Store a request as pending drafts, each with its warnings, and return the batch's ID."""
    batch_id = new_id()
    provenance = request.provenance.model_dump_json(exclude_none=True)
    row = (batch_id, request.provider, request.request_id, digest, provenance, at)
    db.execute("INSERT INTO draft_batches VALUES (?, ?, ?, ?, ?, ?)", row)
    for bundle_id, bundle, notes in zip(request.bundle_ids, request.bundles, warnings, strict=True):
        listed = (bundle.title, bundle.knowledge_type, bundle.topic, json.dumps(notes))
        db.execute(
            "INSERT INTO drafts (draft_id, batch_id, client_bundle_id, title, knowledge_type, topic, warnings, bundle, "
            "version, status) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1, 'pending')",
            (new_id(), batch_id, bundle_id, *listed, bundle.model_dump_json(exclude_none=True)),
        )
    return batch_id


def summaries(
    db: sqlite3.Connection, status: DraftStatus | None, batch_id: str | None, limit: int = -1, offset: int = 0
) -> list[DraftSummary]:
    """Drafts in the order of their arrival."""
    # The plus sign keeps SQLite on the batch's index, which has at most 50 rows to read.
    filters = {"batch_id = ?": batch_id, "+status = ?" if batch_id else "status = ?": status}
    filters = {clause: value for clause, value in filters.items() if value}
    rows = db.execute(
        f"SELECT {_SUMMARY} FROM drafts WHERE {' AND '.join(filters) or 1} ORDER BY position LIMIT ? OFFSET ?",
        (*filters.values(), limit, offset),
    )
    return [DraftSummary.model_validate({**row, "warnings": json.loads(row["warnings"])}) for row in rows]


def load_draft(db: sqlite3.Connection, given: str) -> Draft:
    """The draft with this full or short ID."""
    draft_id = resolve_id(db, "drafts", "draft_id", given, "draft")
    columns = ", ".join(Draft.model_fields)
    query = f"SELECT {columns} FROM drafts JOIN draft_batches USING (batch_id) WHERE draft_id = ?"
    row = db.execute(query, (draft_id,)).fetchone()
    try:
        decoded = {key: json.loads(row[key]) for key in ("warnings", "bundle", "provenance", "kept_relations")}
        return Draft.model_validate({**row, **decoded})
    except (json.JSONDecodeError, ValidationError) as error:
        raise Unreadable(f"The draft {short_id(draft_id)} is damaged.") from error


def sibling(db: sqlite3.Connection, draft: Draft, client_bundle_id: str) -> Draft:
    """Another draft of the same batch."""
    query = "SELECT draft_id FROM drafts WHERE batch_id = ? AND client_bundle_id = ?"
    return load_draft(db, db.execute(query, (draft.batch_id, client_bundle_id)).fetchone()[0])


def approved_with_relations(db: sqlite3.Connection, batch_id: str) -> list[Draft]:
    """The approved drafts of a batch whose reviewer let a relation stand."""
    query = "SELECT draft_id FROM drafts WHERE batch_id = ? AND kept_relations != '[]'"
    return [load_draft(db, row[0]) for row in db.execute(query, (batch_id,)).fetchall()]


def resolve(
    db: sqlite3.Connection,
    draft_id: str,
    status: DraftStatus,
    *,
    knowledge_id: str | None = None,
    kept_relations: Sequence[int] = (),
    actor: str,
    reason: str,
    at: str,
) -> Draft:
    """Record how a pending draft ended."""
    db.execute(
        "UPDATE drafts SET version = version + 1, status = ?, knowledge_id = ?, kept_relations = ?, actor = ?, "
        "reason = ?, resolved_at = ? WHERE draft_id = ?",
        (status, knowledge_id, json.dumps(list(kept_relations)), actor, reason, at, draft_id),
    )
    return load_draft(db, draft_id)


def reopen(db: sqlite3.Connection, draft_id: str, actor: str, reason: str, at: str) -> Draft:
    """Make an ignored draft pending, and keep who had ignored it, when and why."""
    db.execute(
        "INSERT INTO draft_reopenings SELECT draft_id, actor, reason, resolved_at, ?, ?, ? FROM drafts "
        "WHERE draft_id = ?",
        (actor, reason, at, draft_id),
    )
    db.execute(
        "UPDATE drafts SET version = version + 1, status = 'pending', actor = NULL, reason = NULL, resolved_at = NULL "
        "WHERE draft_id = ?",
        (draft_id,),
    )
    return load_draft(db, draft_id)
