"""A small structured Package that uses every optional field, and the means to vary it."""

import shutil
from collections import defaultdict

import octx

TEXTS = {
    "design": "The Heron welding robot was designed by Mara Voss.",
    "payload": "It lifts twelve kilograms.",
    "childhood": "As a child, Mara Voss lived in Tromsø.",
}


class Handbook:
    """One Asset. Change `records`, then call `release`."""

    def __init__(self, folder, name="handbook"):
        self.folder, self.name, self.workspace = folder, name, folder / "workspace"
        self.ids = ids = defaultdict(octx.new_id)
        self.titles = {"heron": "Heron arm", "mara": "Biography"}
        self.chunks = {
            "design": {"document_id": ids["heron"], "ordinal": 0, "heading": "Design"},
            "payload": {"document_id": ids["heron"], "ordinal": 2**40},
            "childhood": {"document_id": ids["mara"], "ordinal": 0, "heading": "Early years"},
        }
        self.events = {
            "design": {"title": "Heron designed", "summary": "A design.", "category": "fact", "keywords": ["robot"]},
            "payload": {"title": "Heron's load", "parent_id": ids["event design"], "level": 1},
            "childhood": {"title": "Childhood", "start_time": "1990-05-01T02:00:00+02:00"},
        }
        for key, text in TEXTS.items():
            self.chunks[key] |= {"id": ids[f"chunk {key}"], "text": text}
            self.events[key] |= {"id": ids[f"event {key}"], "content": text}
        self.entities = {
            "voss": {"id": ids["voss"], "name": "Mara Voss", "type": "person", "description": "An engineer."},
            "arm": {"id": ids["arm"], "name": "Heron", "type": "Robot model"},
        }
        self.chunk_events = [{"chunk_id": ids[f"chunk {key}"], "event_id": ids[f"event {key}"]} for key in TEXTS]
        self.links = [
            {"event_id": ids["event design"], "entity_id": ids["voss"], "weight": 2.5, "description": "the designer"},
            {"event_id": ids["event design"], "entity_id": ids["arm"], "weight": 0.25, "description": "the product"},
            {"event_id": ids["event payload"], "entity_id": ids["arm"]},
            {"event_id": ids["event childhood"], "entity_id": ids["voss"], "weight": 1, "description": "the child"},
        ]

    def release(self, version="1.0.0", *, vectors=None, rules=None):
        """Pack it. `vectors` is a profile's declaration, and a function from a text to its vector."""
        shutil.rmtree(self.workspace / "vectors", ignore_errors=True)
        (self.workspace / "knowledge").mkdir(parents=True, exist_ok=True)
        for key, title in self.titles.items():
            body = "\n\n".join(chunk["text"] for chunk in self.chunks.values() if chunk["document_id"] == self.ids[key])
            header = f"---\ntype: Guide\ntitle: {title}\noctx:\n  document_id: {self.ids[key]}\n---\n"
            (self.workspace / "knowledge" / f"{key}.md").write_bytes((header + body).encode())
        records = {"chunks": self.chunks.values(), "events": self.events.values(), "entities": self.entities.values()}
        octx.write_structure(self.workspace, **records, chunk_events=self.chunk_events, event_entities=self.links)
        if vectors:
            self._write_vectors(*vectors)
        capabilities = dict.fromkeys(["sag-structured", *(["vectors"] if vectors else [])], "0.1")
        options = {"name": self.name, "version": version, "capabilities": capabilities, "rules": rules}
        return octx.create_octx(
            self.workspace, output=self.folder / f"{self.name}-{version}.octx", keep_structure=True, **options
        ).output

    def revised(self, version="1.1.0"):
        """The next Release, in which one chunk differs."""
        self.chunks["payload"]["text"] = f"It lifts twenty kilograms since {version}."
        return self.release(version)

    def _write_vectors(self, declaration, embed):
        links = [link | {"id": f"event_entity:{link['event_id']}:{link['entity_id']}"} for link in self.links]
        records = {"chunk": self.chunks.values(), "event": self.events.values(), "entity": self.entities.values()}
        for role, recipe in octx.ROLE_RECIPES.items():
            chosen = records.get(role.partition(".")[0], links)
            rows = [(record["id"], embed(octx.recipe_input(recipe["recipe"], record))) for record in chosen]
            octx.write_vectors(self.workspace, role, rows, declaration)
