"""Recall@5 on public multi-hop questions, with the default settings and no language model.

Each passage is a page. Recall is the share of a question's gold passages among the pages of its five results.
The ranking's weights were chosen on the even-numbered questions, so the odd-numbered ones are the fair test.
"""

import json
import os
from pathlib import Path
from statistics import mean

import octx
from benchmarks.timing import table
from octx_sag.installation.install import import_octx
from octx_sag.search.pipeline import search
from octx_sag.storage.home import Home

# name, file prefix, whether the Package carries the model-labelled extraction, target
SETS = [
    ("HotpotQA", "hotpotqa", False, 93),
    ("MuSiQue", "musique", False, 70),
    ("MuSiQue, extraction", "musique", True, 76),
]


def run(work: Path, peer: Path, scale: float) -> None:
    if not os.environ.get("OCTX_TEST_DATA"):
        print("\nskipped: OCTX_TEST_DATA is not set")
        return
    for name in [name for name in os.environ if name.startswith("OCTX_SAG_")]:
        del os.environ[name]
    data = Path(os.environ["OCTX_TEST_DATA"], "data", "retrieval")
    headings = ["Recall@5", "Keyword only", "Vector only", "Search", "Search, held-out half", "Target"]
    table(headings, (_row(work / str(number), data, *each) for number, each in enumerate(SETS)))


def _row(work, data, name, prefix, with_extraction, target):
    passages, questions = (_read(data / f"{prefix}-{kind}.jsonl") for kind in ("passages", "questions"))
    extraction = _read(data / f"{prefix}-extraction.jsonl") if with_extraction else None
    with Home(work / "home") as home:
        result = import_octx(home, _pack(work, passages, extraction), rules="sag")
        if result.state != "ready":
            raise SystemExit(result.reason)
        keyword, vector, full = (
            [_recall(home, each, mode) for each in questions] for mode in ("keyword", "vector", "full")
        )
    return [name, *(f"{100 * mean(recalls):.1f}" for recalls in (keyword, vector, full, full[1::2])), target]


def _recall(home, question, mode):
    pages = {Path(hit.path).stem for hit in search(home, question["question"], mode=mode).results}
    return len(pages.intersection(question["gold"])) / len(question["gold"])


def _read(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _pack(work, passages, extraction):
    workspace, documents = work / "workspace", {passage["id"]: octx.new_id() for passage in passages}
    (workspace / "knowledge").mkdir(parents=True)
    for passage in passages:
        header = {"type": "Document", "title": passage["title"], "octx": {"document_id": documents[passage["id"]]}}
        page = f"---\n{json.dumps(header, ensure_ascii=False)}\n---\n# {passage['title']}\n\n{passage['text']}\n"
        (workspace / "knowledge" / f"{passage['id']}.md").write_text(page, "utf-8")
    if extraction:
        octx.write_structure(workspace, **_structure(passages, documents, extraction))
    return octx.create_octx(workspace, output=work / "passages.octx", name="passages", rules="sag").output


def _structure(passages, documents, extraction):
    """A chunk for each passage, and an event of its triples with the entities that were labelled in it."""
    labels = {each["id"]: each for each in extraction}
    chunks, events, entities, chunk_events, event_entities = [], [], {}, [], []
    for passage in passages:
        chunk = {"id": octx.new_id(), "document_id": documents[passage["id"]], "ordinal": 0, "text": passage["text"]}
        chunks.append(chunk)
        found = labels[passage["id"]]
        names = {name.casefold(): name for name in map(str, found["entities"]) if name}
        content = "\n".join(" ".join(map(str, triple)) for triple in found["triples"])
        if names and content:
            events.append({"id": octx.new_id(), "title": passage["title"], "content": content})
            chunk_events.append({"chunk_id": chunk["id"], "event_id": events[-1]["id"]})
            for key, name in names.items():
                entity = entities.setdefault(key, {"id": octx.new_id(), "name": name, "type": "entity"})
                event_entities.append({"event_id": events[-1]["id"], "entity_id": entity["id"]})
    return {
        "chunks": chunks,
        "events": events,
        "entities": entities.values(),
        "chunk_events": chunk_events,
        "event_entities": event_entities,
    }
