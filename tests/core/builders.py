"""Build valid input in code, so that a test can break one thing."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import octx

ROOT = Path(__file__).parents[2]
STATE = Path("docs.octx-workspace/.octx/state.json")
MODEL = {"model": "test/model", "revision": "1", "normalized": False}
PROSE = "".join(
    f"Paragraph {n} explains step {n * 37 % 11} of the {word} routine in some detail.\n\n"
    for n, word in enumerate(["morning", "backup", "review", "release", "audit", "closing"])
)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def tree(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def entries(archive):
    with zipfile.ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def rezip(archive, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(archive, "w", method) as opened:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.filename = name  # on Windows, ZipInfo turns each backslash into a slash
            opened.writestr(entry, content, method)
    return archive


def documents(result):
    """The documents of a build, by their path below knowledge/."""
    with octx.open_octx(result.output) as package:
        return {document.path.removeprefix("knowledge/"): document for document in package.iter_documents()}


def pack(files, **options):
    """Write `docs/` in the current folder and build a Release from it."""
    return octx.create_octx(source=write(Path("docs"), files), **options)


def release(**options):
    return octx.create_octx("docs.octx-workspace", **{"bump": "minor"} | options)


def fresh_checkout():
    state = STATE.read_bytes()
    shutil.rmtree("docs.octx-workspace")
    for output in Path().glob("*.octx"):
        output.unlink()
    write(Path(), {STATE: state})


def holds(result, text):
    """Whether any file of a build's Package has this text."""
    return any(text.encode() in content for content in entries(result.output).values())


def problems(files, **options):
    with pytest.raises(octx.OctxValidationError) as caught:
        pack(files, **options)
    return caught.value.report.issues


def notes(result, code):
    return [note for note in result.notes if note.code == f"OCTX_{code}"]


def structure(document_id, count=2):
    chunks = [
        {"id": octx.new_id(), "document_id": document_id, "ordinal": n, "text": f"Text {n}"} for n in range(count)
    ]
    events = [{"id": octx.new_id(), "title": f"Event {n}", "content": "It happened."} for n in range(count)]
    entities = [{"id": octx.new_id(), "name": f"Thing {n}", "type": "thing"} for n in range(count)]
    return {
        "chunks": chunks,
        "events": events,
        "entities": entities,
        "chunk_events": [{"chunk_id": c["id"], "event_id": e["id"]} for c, e in zip(chunks, events, strict=True)],
        "event_entities": [{"event_id": e["id"], "entity_id": n["id"]} for e, n in zip(events, entities, strict=True)],
    }


def structured_workspace(count=2, target=None, dimensions=3):
    """Fill `ws/` in the current folder, and return its records."""
    records = structure(document_id := octx.new_id(), count)
    write(Path("ws"), {"knowledge/a.md": f"---\noctx:\n  document_id: {document_id}\n---\n# A\n"})
    octx.write_structure("ws", **records)
    if target:
        rows = ((chunk["id"], [n + 0.5] * dimensions) for n, chunk in enumerate(records["chunks"]))
        octx.write_vectors("ws", target, rows, MODEL)
    return records


def run(*arguments, command=(sys.executable, "-m", "octx"), **options):
    """Run the CLI in its own process. It must never show a traceback."""
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def run_json(*arguments, **options):
    done = run(*arguments, "--json", **options)
    return done.returncode, json.loads(done.stdout)
