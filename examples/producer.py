"""Make a Package with structure and vectors.

    python examples/producer.py FOLDER

A real producer extracts events and entities with a language model, and embeds with a real one.
Here the extraction is written out, and the vectors count letters.
"""

import sys
from pathlib import Path

import octx

# A paragraph, the title of its event, and the entities that it names.
FACTS = [
    ("The Release Train leaves at 10:00 from Monday to Thursday.", "When releases ship", ["Release Train"]),
    (
        "Whoever is on the Pager Rota may stop the Release Train.",
        "Who may stop a release",
        ["Pager Rota", "Release Train"],
    ),
]


def embed(text):
    return [text.lower().count(letter) / len(text) for letter in "abcdefghijklmnopqrstuvwxyz"]


def produce(folder):
    workspace, document_id = folder / "releases.octx-workspace", octx.new_id()
    (workspace / "knowledge").mkdir(parents=True)
    body = "\n\n".join(text for text, _, _ in FACTS)
    page = f"---\noctx:\n  document_id: {document_id}\n---\n# Releases\n\n{body}\n"
    (workspace / "knowledge" / "releases.md").write_bytes(page.encode())

    chunks, events, chunk_events, event_entities, entities = [], [], [], [], {}
    for ordinal, (text, title, names) in enumerate(FACTS):
        chunks.append({"id": octx.new_id(), "document_id": document_id, "ordinal": ordinal, "text": text})
        events.append({"id": octx.new_id(), "title": title, "content": text})
        chunk_events.append({"chunk_id": chunks[-1]["id"], "event_id": events[-1]["id"]})
        for name in names:
            entity = entities.setdefault(name, {"id": octx.new_id(), "name": name, "type": "process"})
            event_entities.append({"event_id": events[-1]["id"], "entity_id": entity["id"]})
    octx.write_structure(
        workspace,
        chunks=chunks,
        events=events,
        entities=entities.values(),
        chunk_events=chunk_events,
        event_entities=event_entities,
    )

    # Embed exactly the text that the role's recipe describes, so that consumers can reuse the vectors.
    recipe = octx.ROLE_RECIPES["chunk.content"]["recipe"]
    vectors = ((chunk["id"], embed(octx.recipe_input(recipe, chunk))) for chunk in chunks)
    model = {"model": "example/letter-counts", "revision": "1", "normalized": False}
    octx.write_vectors(workspace, "chunk.content", vectors, model)

    return octx.create_octx(workspace, output=folder / "releases-1.0.0.octx")


if __name__ == "__main__":
    print(produce(Path(sys.argv[1])).output)
