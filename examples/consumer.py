"""Stream a Package's structure and vectors, as an importer would.

python examples/consumer.py PACKAGE
"""

import json
import sys

import octx
from octx.terminal import printable

with octx.open_octx(sys.argv[1]) as package:  # raises unless every layer is valid
    for document in package.iter_documents():
        print(printable(f"document: {document.metadata.get('title')}"))

    names = {entity["id"]: entity["name"] for entity in package.iter_entities()}
    titles = {event["id"]: event["title"] for event in package.iter_events()}
    for relation in package.iter_event_entities():
        print(printable(f"event: {titles[relation['event_id']]} -> {names[relation['entity_id']]}"))

    # A vector may be reused only if it embeds the text that the record has now.
    # An importer also compares the profile's fingerprint with that of its own model.
    profiles = json.loads(package.read_payload("vectors/profiles.json"))["profiles"]
    recipe = next(profile["recipe"] for profile in profiles if profile["role"] == "chunk.content")
    inputs = ((chunk["id"], octx.recipe_input(recipe, chunk)) for chunk in package.iter_chunks())
    expected = {identity: octx.input_sha256(text) for identity, text in inputs if text is not None}
    reusable = 0
    for batch in package.iter_vector_batches("chunk_content"):  # one batch in memory at a time
        rows = zip(batch["record_id"].to_pylist(), batch["input_sha256"].to_pylist(), strict=True)
        reusable += sum(expected.get(identity) == sha256 for identity, sha256 in rows)
    print(f"reusable vectors: {reusable}")
