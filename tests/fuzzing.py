"""Fuzz targets for the parsers that we wrote. A target may refuse its input, but only with one of our errors.

    pip install atheris && python -m tests.fuzzing TARGET CORPUS_FOLDER -max_total_time=600

`tests/test_fuzzing.py` runs every target on seeded mutations, and on each input that once broke it.
"""

import hashlib
import io
import json
import re
import sys
import tempfile
from contextlib import nullcontext, suppress
from pathlib import Path

import pyromark

if __name__ == "__main__":
    import atheris

with atheris.instrument_imports(include=["octx", "octx_sag"]) if __name__ == "__main__" else nullcontext():
    import octx
    from octx.authoring.conversion import convert_page, make_pages, settle_paths
    from octx.authoring.links import follow_links
    from octx.authoring.state import parse_state
    from octx.container.loose_files import open_contents
    from octx.container.zip_reader import ZipContainer
    from octx.container.zip_writer import write_zip
    from octx.format.documents import read_document
    from octx.format.report import Findings
    from octx.format.sag_limits import SagLimits
    from octx.payloads import Payloads
    from octx.validation import run, structure_layer, vector_layer  # noqa: F401 - imported here to be instrumented
    from octx_sag.indexing.chunking import chunk_markdown
    from octx_sag.indexing.names import find_names
    from octx_sag.knowledge import managed, markdown
    from octx_sag.knowledge.base import load_json
    from octx_sag.knowledge.draft_rules import admit_request
    from octx_sag.knowledge.sources.admission import admit
    from octx_sag.providers.replies import json_answer
    from octx_sag.storage.home import Home
    from octx_sag.workflows.sources.windows import Upload, preview_windows

from tests.core import log_builders as logs

LIMITS = octx.ArchiveLimits()
EXAMPLES = Path(__file__).parents[1] / "examples"


def _files(name):
    folder = EXAMPLES / "packages" / name
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in sorted(folder.rglob("*")) if file.is_file()
    }


MINIMAL, ROLES = _files("minimal"), _files("vector-roles")
PAGE, ARROW = (next(path for path in ROLES if path.endswith(suffix)) for suffix in (".md", ".arrow"))


def _validate(files):
    report = run.validate_payloads(Payloads(open_contents(files, LIMITS), LIMITS), sag=SagLimits(Findings(10)))
    json.dumps(report.to_dict(), allow_nan=False)
    str(report).encode()


def _replacing(path):
    """A target that puts its input in place of one file, with the right hash, so that it reaches the parser."""

    def target(data):
        old, new = (hashlib.sha256(raw).hexdigest().encode() for raw in (ROLES[path], data))
        _validate(ROLES | {path: data, "manifest.json": ROLES["manifest.json"].replace(old, new)})

    return target, [ROLES[path]]


def archive(data):
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(data)
        for mend in (True, False):
            container = ZipContainer(file, "fuzz", LIMITS, mend=mend)
            for name, size in container.sizes.items():
                assert len(container.read(name)) == size


def _archives():
    file = io.BytesIO()
    write_zip(file, {path: len(raw) for path, raw in MINIMAL.items()}, lambda path: [MINIMAL[path]])
    cases = sorted((EXAMPLES.parent / "conformance").rglob("package.octx"))
    return [
        file.getvalue(),
        *(case.read_bytes() for case in cases if any(word in str(case) for word in ("64", "descriptor"))),
    ]


def source_page(data):
    """A page that `create` accepts, and then validates, has its body, its keys and the ID that it was given."""
    files = {"a.md": data, "index.md": data, "b.mdx": b""}
    pages = make_pages(files, lambda *file: convert_page(*file, LIMITS), Findings(10))
    settle_paths(pages)
    pages = follow_links(pages).pages
    for page in (page for page in pages if page.head):
        identity = page.written_id or octx.new_id()
        document = read_document(page.packed(identity), page.path, LIMITS)
        assert (document.id, document.body.encode()) == (identity, page.body)
        assert isinstance(document.metadata["type"], str) and document.metadata["title"] not in (None, "")


SOURCE_PAGES = [
    b"---\ntitle:\ntype: 1\non: 2026-02-30\nyes: [=, a?b, {k: !!str v}]\noctx: {a: 1}\nt: |+\n  x\n...\n# T {#t}\n",
    b"\xef\xbb\xbf+++\r\na = 'x' # c\r\n[t]\r\nd = 2020-01-01\r\nl = [1.5, {b = inf}]\r\n+++\r\nT\r\n==\r\n",
    b'# I\n- [a](b.mdx#x "t") ![i](<i 1.png>) <img src="x.png"> [r][] [^1]\n\n[r]: ./b%2Emdx\n',
    b"--- \n  octx:\n    document_id:\n  ? k\n  a:\t'b'\n---\n",
]
STATE = {
    "asset": {"id": "i", "name": "n"},
    "releases": {"1.0.0": {"status": "ready", "created_at": "c", "package_digest": "d"}},
    "documents": {"knowledge/a.md": "i"},
    "files": {"knowledge/a.md": "a b 1 AAAA 0"},
    "source": {"path": "p", "exclude": [], "include": []},
}


def _excerpts(data, form="chat"):
    windows = preview_windows(Home(), Upload("n", data), format=form, size=1024)
    return [excerpt for window in windows for excerpt in window.excerpts]


def source_window(data):
    for form in ("chat", "text"):
        assert all(excerpt.text.strip() for excerpt in _excerpts(data, form))


def _logs():
    return [
        logs.lines(
            logs.claude("user", "<ide_selection>a</ide_selection>Why?"), *logs.claude_tool("Bash", {"a": 1}, "b")
        ),
        logs.lines(logs.codex_message("user", "Why?"), logs.codex("event_msg", type="agent_message", message="So.")),
        json.dumps([logs.chatgpt("Title", logs.chatgpt_message("user", "Why?"))]).encode(),
        json.dumps(logs.SLACK_EXPORT["builds/2026-05-01.json"]).encode(),
        logs.zipped(logs.SLACK_EXPORT),
    ]


def prose(data):
    """Chunking keeps all of a text, and escaping leaves no markup in it."""
    text = data.decode(errors="ignore")
    kept = "".join(passage.text for passage in chunk_markdown(text))
    # Encoded data is shortened, and so is a comment that is too long for a chunk.
    if "…" not in kept and "<!--" not in text:
        assert "".join(kept.split()) == "".join(text.split())
    find_names(text)
    for escaped in (markdown.block(text), f"Label: {markdown.inline(text)}"):
        tags = set(re.findall("<([a-z!?][a-z0-9]*)", pyromark.html(escaped)))
        assert tags <= {"p", "br", "pre", "code"}, tags


def carrier_file(data):
    for kind in ("skill", "prompt"):
        options = {"kind": kind, "name": "n", "description": "d", "pins": [], "section": "S", "known_sections": None}
        assert managed.END in managed.regenerate(data.decode(errors="ignore"), "SKILL.md", **options)


LOG = (EXAMPLES / "sources/incident.jsonl").read_bytes()


def model_output(data):
    with suppress(ValueError):
        json_answer(data.decode(errors="replace"), ["entities"])
    value = load_json(data)
    with suppress(octx.OctxError):
        admit_request(value).to_dict()
    admit(_excerpts(LOG), value).to_dict()


# Each target, and the inputs that mutation starts from.
TARGETS = {
    "archive": (archive, _archives()),
    "manifest": (lambda data: _validate(MINIMAL | {"manifest.json": data}), [MINIMAL["manifest.json"]]),
    "document": _replacing(PAGE),
    "records": _replacing("data/events.jsonl"),
    "profiles": _replacing("vectors/profiles.json"),
    "arrow": _replacing(ARROW),
    "source-page": (source_page, SOURCE_PAGES),
    "state": (lambda data: parse_state(data, "state.json").dumps(), [json.dumps(STATE).encode()]),
    "source-window": (source_window, [LOG, *_logs()]),
    "prose": (prose, [*SOURCE_PAGES, (EXAMPLES / "handbook/engineering/deployments.md").read_bytes()]),
    "carrier-file": (
        carrier_file,
        [f"---\nname: n\nmetadata:\n  a: b # c\nx: {{y: [1]}}\n---\n{managed.START}\n{managed.END}\n".encode()],
    ),
    "model-output": (
        model_output,
        [(EXAMPLES / name).read_bytes() for name in ("sources/incident.scripted.json", "draft_request.json")],
    ),
}


def check(name, data):
    with suppress(octx.OctxError):
        TARGETS[name][0](data)


if __name__ == "__main__":
    name, corpus = sys.argv[1], Path(sys.argv[2])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[name][1]):
        (corpus / f"seed-{number}").write_bytes(seed)
    atheris.Setup([sys.argv[0], *sys.argv[2:]], lambda data: check(name, data))
    atheris.Fuzz()
