"""Put a data source's vectors in a workspace: only those of which a profile can tell the truth."""

import asyncio
from pathlib import Path
from typing import Any

import numpy as np

from octx import recipe_input, write_vectors
from octx_sag.engines.declarations import RECIPES
from octx_sag.engines.entries import SLOTS, entries_of
from octx_sag.engines.records import Content
from octx_sag.engines.rows import Rows
from octx_sag.engines.zleap.access import Engine
from octx_sag.engines.zleap.embedding import Model
from octx_sag.engines.zleap.vectors import read_vectors
from octx_sag.providers.embedders import SAME_MODEL, unit_length

_SAMPLES = 3


async def export_vectors(engine: Engine, rows: Rows, content: Content, workspace: Path) -> list[str]:
    """Write each role that has vectors. Returns a note on each that is left out or incomplete."""
    model, notes = await Model.of(engine), []
    # In `lite` mode the other vectors are absent, or cut short.
    for role in SLOTS if engine.storage_mode == "normal" else ["event.content"]:
        texts, record_ids, total = _declarable(role, rows, content, model)
        vectors = {
            key: unit_length(np.array(vector)) async for key, vector in read_vectors(engine, role, sorted(texts))
        }
        # The engine does not record its model, and its settings may have changed since it stored these.
        samples = list(vectors)[:: -(-len(vectors) // _SAMPLES) or 1]
        again = await model.embed(texts[key] for key in samples)
        if not all(_is_same(vectors[key], unit_length(np.array(again[texts[key]]))) for key in samples):
            notes.append(f"The {role} vectors are left out: {model.declaration['model']} does not give them now.")
            continue
        if vectors:
            pairs: list[tuple[str, Any]] = [(record_ids[key], vector) for key, vector in vectors.items()]
            await asyncio.to_thread(write_vectors, workspace, role, pairs, model.declaration | RECIPES[role])
        if len(vectors) < total:
            notes.append(f"The {role} vectors cover {len(vectors):,} of {total:,} records.")
    return notes


def _declarable(role: str, rows: Rows, content: Content, model: Model) -> tuple[dict[str, str], dict[str, str], int]:
    """By row: the embedded text, where the recipe gives just that, and the record's ID. Then how many have a text."""
    kind = role.partition(".")[0]
    records = {"chunk": content.chunks, "event": content.events, "entity": content.entities}.get(kind, content.links)
    entries = [
        each for each in entries_of(rows)[SLOTS[role].collection] if each.id in records and each.inputs.get(role)
    ]
    texts, record_ids = {}, {}
    for entry in entries:
        record, text = records[entry.id], entry.inputs[role]
        if entry.is_portable and model.reads(text) == recipe_input(RECIPES[role]["recipe"], record):
            texts[entry.id] = text
            record_ids[entry.id] = record.get("id") or f"event_entity:{record['event_id']}:{record['entity_id']}"
    return texts, record_ids, len(entries)


def _is_same(stored: np.ndarray, fresh: np.ndarray) -> bool:
    return stored.shape == fresh.shape and bool(np.array_equal(stored, fresh) or stored @ fresh >= SAME_MODEL)
