"""Build small Packages for the adapter's tests, break them, and run the command line on them."""

import hashlib
import json
import shutil
import subprocess
import sys
import zipfile
from types import SimpleNamespace

from click.testing import CliRunner

import octx
from octx_sag.cli import cli
from octx_sag.search.pipeline import search

PAGES = {
    "heron.md": "# Heron arm\n\nThe welding robot was designed by Mara Voss.\n",
    "mara.md": "# Biography\n\nAs a child, Mara Voss lived in Tromsø.\n",
    "leave.md": "# Leave\n\nEveryone gets thirty days of holiday.\n\n## Sick days\n\nTell your lead by ten.\n",
}
COMMAND = [sys.executable, "-c", "from octx_sag.cli import main; main()"]


class Publisher:
    """One Asset's workspace."""

    def __init__(self, folder, name="handbook"):
        self.folder, self.name, self.workspace = folder, name, folder / "workspace"
        self.document_ids = {}

    def release(self, pages=PAGES, version="1.0.0", facts=None, rules=None):
        """Pack the pages. `facts` adds structure: for each page, its event's entities as (identity, name) pairs."""
        shutil.rmtree(self.workspace / "knowledge", ignore_errors=True)
        (self.workspace / "knowledge").mkdir(parents=True)
        for name, text in pages.items():
            identity = self.document_ids.setdefault(name, octx.new_id())
            header = f"---\ntype: Document\noctx:\n  document_id: {identity}\n---\n"
            (self.workspace / "knowledge" / name).write_bytes((header + text).encode())
        if facts is not None:
            octx.write_structure(self.workspace, **self._structure(pages, facts))
        capabilities = {} if facts is None else {"sag-structured": "0.1"}
        if facts is None:
            for layer in ("data", "relations"):
                shutil.rmtree(self.workspace / layer, ignore_errors=True)
        output = self.folder / f"{self.name}-{version}.octx"
        options = {"name": self.name, "version": version, "capabilities": capabilities, "rules": rules}
        return octx.create_octx(self.workspace, output=output, **options).output

    def id(self, key):
        return self.document_ids.setdefault(key, octx.new_id())

    def _structure(self, pages, facts):
        entities = {key: name for pairs in facts.values() for key, name in pairs}
        return {
            "chunks": [
                {"id": self.id(("chunk", page)), "document_id": self.id(page), "ordinal": 0, "text": text}
                for page, text in pages.items()
            ],
            "events": [
                {"id": self.id(("event", page)), "title": "Fact", "content": f"about{page[:-3]}"} for page in facts
            ],
            "entities": [{"id": self.id(key), "name": name, "type": "thing"} for key, name in entities.items()],
            "chunk_events": [
                {"chunk_id": self.id(("chunk", page)), "event_id": self.id(("event", page))} for page in facts
            ],
            "event_entities": [
                {"event_id": self.id(("event", page)), "entity_id": self.id(key)}
                for page, pairs in facts.items()
                for key, _ in pairs
            ],
        }


FACTS = {"heron.md": [(1, "M. Voss"), (2, "Heron")], "mara.md": [(1, "M. Voss")], "leave.md": [(3, "Holiday")]}


def files_of(package):
    with zipfile.ZipFile(package) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def altered(package, path, change, *, reseal=True):
    """A copy with one file changed. Resealed, its hashes and digest are right again, and its version is the same."""
    files = files_of(package)
    files[path] = change(files[path])
    if reseal:
        manifest = json.loads(files["manifest.json"])
        for entry in manifest["files"]:
            entry["sha256"] = hashlib.sha256(files[entry["path"]]).hexdigest()
        manifest["release"]["package_digest"] = octx.package_digest(manifest)
        files["manifest.json"] = json.dumps(manifest).encode()
    output = package.with_name(f"{hashlib.sha256(files[path]).hexdigest()[:8]}-{reseal}.octx")
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return output


def found(home, query, **options):
    """The file names of the hits, best first."""
    return [hit.path.removeprefix("knowledge/") for hit in search(home, query, **options).results]


def run(home, *arguments, input=None):
    """Run a command in this process. `data` is its last line of JSON, if it was given `--json`."""
    result = CliRunner().invoke(cli, ["--home", str(home.path), *map(str, arguments)], input, catch_exceptions=False)
    data = json.loads(result.stdout.splitlines()[-1]) if "--json" in arguments else None
    return SimpleNamespace(code=result.exit_code, out=result.stdout, err=result.stderr, both=result.output, data=data)


def sag(home, *arguments, exit_code=0, input=None):
    """What a command prints, or with `--json` its data. It must end with `exit_code`."""
    result = run(home, *arguments, input=input)
    assert result.code == exit_code, result.both
    return result.data if "--json" in arguments else result.both


def start(home, *arguments, **options):
    """Start a command as a process of its own."""
    command = [*COMMAND, "--home", str(home.path), *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def extraction(call):
    """A scripted extraction: one event, twice, with its heading, a name in two spellings, and an invention."""
    heading = call.prompt.partition("\n")[0]
    entities = [
        {"name": heading, "type": "Topic"},
        {"name": "Mara Voss", "type": "person"},
        {"name": "MARA VOSS", "type": "Person"},
        {"name": "Invented", "type": "person"},
    ]
    return {"events": [{"title": heading, "content": f"Something about {heading}.", "entities": entities}] * 2}
