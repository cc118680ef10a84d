"""The question sets of the retrieval benchmark, each as a Package and its questions.

The pages come from `OCTX_TEST_DATA`. So do the questions, but for those on the documentation sites: these are in
`questions/`, and are model-labelled.
"""

import json
import re
import tarfile
from pathlib import Path
from typing import NamedTuple

import octx

QUESTIONS = Path(__file__).with_name("questions")


class QuestionSet(NamedTuple):
    name: str
    package: Path
    questions: list[tuple[str, set[str]]]  # with the pages that answer each


def page_name(path):
    """What a page is called both in a Package and in its source folder."""
    return re.sub(r"(\.page)?\.(md|mdx|markdown)$", "", path.removeprefix("knowledge/"))


def archived(data, archive, work):
    """The sets in one of the archives: aws, cookbook or xquad."""
    with tarfile.open(data / "questions" / f"{archive}.tar.xz") as opened:
        opened.extractall(work / archive, filter="data")
    for folder in sorted((work / archive).iterdir()):
        yield _of_folder(folder.name, folder / "pages", folder / "questions.jsonl", work)


def sites(data, work):
    for questions in sorted(QUESTIONS.glob("*.jsonl")):
        yield _of_folder(questions.stem, data / "corpora" / questions.stem, questions, work)


def multi_hop(data, work):
    """Each passage is a page. The last set carries HippoRAG's model-labelled extraction as its structure."""
    for name, prefix, with_extraction in (
        ("HotpotQA", "hotpotqa", False),
        ("MuSiQue", "musique", False),
        ("MuSiQue, extraction", "musique", True),
    ):
        files = {
            kind: data / "retrieval" / f"{prefix}-{kind}.jsonl" for kind in ("passages", "questions", "extraction")
        }
        extraction = _read(files["extraction"]) if with_extraction else None
        yield QuestionSet(
            name, _pack(work / name, _read(files["passages"]), extraction), _questions(files["questions"])
        )


def packed(name, pages, work):
    return octx.create_octx(work / f"{name}-workspace", source=pages, output=work / f"{name}.octx", name=name).output


def _of_folder(name, pages, questions, work):
    return QuestionSet(name, packed(name, pages, work), _questions(questions))


def _questions(path):
    return [(each["question"], set(map(page_name, each["gold"]))) for each in _read(path)]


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
