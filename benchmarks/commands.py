"""Every `octx-sag` command as a whole process, in a small home and in a large one.

Each command runs once in each home, in an order that gives the next one its input. The figure is CPU time. A stub on
loopback stands in for the language model, and only the small Package is embedded. The `server` and `engine` areas time
`serve`, `mcp` and `engine`.
"""

import json
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import click

import octx
from benchmarks.knowledge import Stocked
from benchmarks.timing import table
from benchmarks.workloads import generate
from octx_sag.cli import cli
from octx_sag.installation.install import import_octx
from octx_sag.providers.embedder_settings import configured_embedder
from octx_sag.workflows.sources.extraction import admit_answer
from octx_sag.workflows.sources.windows import add_window
from tests.sag.source_support import SAME, answer, entity, knowledge, quote, statement
from tests.sag.stub_server import Reply, StubServer

COMMAND = Path(sys.executable).with_name("octx-sag")
# The share of the docs input, knowledge items, and source windows.
SMALL, LARGE = (0.01, 200, 10), (1, 10_000, 1000)
_ELSEWHERE = {"serve", "mcp", "engine"}


class _Session:
    """A stocked home, and what each command cost in it."""

    def __init__(self, folder, stub, share, items, windows):
        self.folder, self.stub, self.seconds = folder, stub, {}
        self.stocked = Stocked(folder / "home", items)
        self.environment = os.environ | {"OCTX_SAG_HOME": str(folder / "home")}
        for kind, scale in (("docs", share), ("tiny", 1)):
            generate(kind, folder / kind, scale, seed=7)
            octx.create_octx(folder / f"{kind}.workspace", source=folder / kind, output=folder / f"{kind}.octx")
        octx.create_octx(folder / "docs.workspace", bump="minor", output=folder / "next.octx")
        with self.stocked.home as home:
            import_octx(home, folder / "tiny.octx")
            for number in range(windows):
                path, text = self.source(f"w{number}", f"Service{number // 2}")
                admit_answer(home, add_window(home, path).window_id, text)

    def __call__(self, line, *, label=None, input=""):
        """Run a command and keep its first cost. With `--json`, return its data."""
        words = shlex.split(line)
        group = cli.get_command(None, words[0])
        name = label or " ".join(words[: 1 + isinstance(group, click.Group)])
        with self._start(words, stdin=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            process.stdin.write(input.encode())
            process.stdin.close()
            printed = process.stdout.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"octx-sag {line}\n{printed}")
        self.seconds.setdefault(name, usage.ru_utime + usage.ru_stime)
        return json.loads(printed) if "--json" in words else None

    @contextmanager
    def waiting(self, line):
        """Have a command wait for the model's answer."""
        calls = len(self.stub.calls)
        self.stub.script(Reply(hang=True))
        with self._start(shlex.split(line)) as process:
            try:
                self.stub.wait_for_calls(calls + 1)
                yield
            finally:
                process.kill()

    def source(self, name, subject):
        """A file that names `subject` twice and a queue once, and the answer that extracts them."""
        queue = f"Queue-{name}"
        path = self.write(f"{name}.md", f"{subject} is slow, since {subject} waits for {queue}.")
        named = entity(subject, quote(subject, occurrence=0), quote(subject, occurrence=1))
        return path, answer([named, entity(queue)], [knowledge(statement(subject, quote("is slow")))])

    def write(self, name, text):
        (self.folder / name).write_text(text, "utf-8")
        return self.folder / name

    def _start(self, words, **options):
        command = [COMMAND, *words]
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, **options)


def run(work: Path, peer: Path, scale: float) -> None:
    """Print the table. The peer has nothing to compare."""
    for name in [name for name in os.environ if name.startswith("OCTX_SAG_")]:
        del os.environ[name]
    configured_embedder().embed(["The download is not timed."])
    large = [max(small, type(small)(size * scale)) for small, size in zip(SMALL, LARGE, strict=True)]
    costs, headings = [], ["Command"]
    for name, sizes in (("small", SMALL), ("large", large)):
        with StubServer() as stub:
            session = _Session(work / name, stub, *sizes)
            for steps in (_installations, _projects, _drafts, _knowledge, _carriers):
                steps(session)
            # Only now, or installing would have sent every chunk to it.
            session.environment |= stub.llm_environment
            _evaluations(session)
            _sources(session)
        costs.append(session.seconds)
        pages = len(list((work / name / "docs").rglob("*.md")))
        headings.append(f"{pages:,} pages, {sizes[1]:,} items, {sizes[2]:,} windows")
    table(headings, ([f"`{name}`", *(f"{each[name]:.2f} s" for each in costs)] for name in costs[0]))
    if missing := [name for name in _command_names() if name not in costs[0]]:
        raise SystemExit(f"Not timed: {', '.join(missing)}")


def _command_names():
    for name in set(cli.list_commands(None)) - _ELSEWHERE:
        command = cli.get_command(None, name)
        yield from (f"{name} {each}" for each in command.commands) if isinstance(command, click.Group) else [name]


def _installations(sag):
    sag("--version")
    sag("--help")
    sag("install docs.octx --no-embed")
    sag("install docs.octx --no-embed", label="install, unchanged")
    sag("install next.octx --no-embed", label="install, upgrade")
    for line in ("list", "show docs", "history docs", "label docs --tag ours", "rollback docs --no-embed"):
        sag(line)
    page = max((sag.folder / "docs").rglob("*.md")).read_text("utf-8")
    sag(shlex.join(["search", "--", *page.split()[-8:]]))
    sag(shlex.join(["grep", "--", page.split()[-1]]))
    sag("reindex tiny")
    sag("export docs -o copy.octx")
    sag("export docs -o derived.octx --derive", label="export --derive")
    for line in ("chunks docs", "prune docs", "embed tiny.octx", "completion bash", "uninstall docs"):
        sag(line)


def _projects(sag):
    (sag.folder / "own-skill").mkdir()
    sag.write("own-skill/SKILL.md", "---\nname: own-skill\ndescription: A skill. Use it.\n---\nDo this.\n")
    sag("skills pack own-skill -o own-skill.octx")
    octx.push_octx(sag.folder / "own-skill.octx", sag.folder / "feed")
    sag("add feed --skills .claude/skills", label="add, a skill")
    octx.push_octx(sag.folder / "docs.octx", sag.folder / "docs-feed")
    for line in ("add docs-feed --no-embed", "sync --no-embed"):
        sag(line)
    octx.push_octx(sag.folder / "next.octx", sag.folder / "docs-feed")
    for line in ("outdated", "update --no-embed", "remove docs"):
        sag(line)
    sag("prune", label="prune, a project's Releases")
    # The other commands are timed outside a project.
    (sag.folder / "octx.toml").unlink()


def _drafts(sag):
    sag.write("request.json", json.dumps(sag.stocked.request(5)))
    batch = sag("draft submit request.json --json")
    first, second, third, fourth, _ = (draft["draft_id"] for draft in batch["drafts"])
    item = sag.stocked.items[0].knowledge_id
    for line in ("schema", "list", f"status {batch['batch_id']}", f"show {first}", f"approve {first}"):
        sag(f"draft {line}")
    for line in (f"merge {second} {item}", f"update {third} {item}", f"ignore {fourth}", f"reopen {fourth}"):
        sag(f"draft {line}")
    sag(f"draft review --batch {batch['batch_id']}", input="s\ns\n")


def _knowledge(sag):
    item, other = (each.knowledge_id for each in sag.stocked.items[:2])
    sag.write("content.json", sag.stocked.items[2].head.content.model_dump_json(exclude_none=True))
    for line in (
        *("list", f"search {sag.stocked.words[50]}", "labels", "context 'Topic 1'", "add --file content.json"),
        *(f"edit {item} --file content.json", f"discard {item}", f"undo {item}", f"retain {item}"),
        f"tag {item} ours",
        *(f"relate {item} related {other}", f"show {item}", f"history {item}", f"diff {item}"),
    ):
        sag(f"knowledge {line}")


def _carriers(sag):
    first, *others = (f"--item {each.knowledge_id}" for each in sag.stocked.items[:100])
    for line in (
        f"create skill {first} --description 'A skill. Use it.'",
        *(f"{verb} skill {' '.join(others)}" for verb in ("preview", "save")),
        *("list", "show skill", "history skill", "reminders", "materialize skill skills"),
        *("publish skill -o skill.octx", "releases skill", "used skill", "uses skill"),
    ):
        sag(f"carrier {line}")
    sag("install skill.octx --no-embed --home colleague", label="install, a carrier")
    sag("carrier inspect skill --home colleague")
    sag("carrier derive skill --home colleague")
    sag("carrier create all --kind collection --topic 'Topic 1'", label="carrier create, a fifth of the items")
    sag("carrier publish all", label="carrier publish, a fifth of the items")


def _evaluations(sag):
    sag.write("samples.jsonl", "".join(f'{{"input": "Question {number}", "exact": "OK"}}\n' for number in range(10)))
    first, second = (
        sag("evaluation preview skill@1 skill@2 --samples samples.jsonl --json")["evaluation_id"] for _ in range(2)
    )
    for line in (f"run {first} --yes", f"show {first}", f"outputs {first}", "adopt skill --reason Good"):
        sag(f"evaluation {line}")
    with sag.waiting(f"evaluation run {second} --yes"):
        sag(f"evaluation cancel {second}")
    sag("evaluation list")
    sag("evaluation status skill")


def _sources(sag):
    left, right = (sag.source(name, "Tern") for name in ("left", "right"))
    windows = [sag(f"source add {path.name} --json")["window_id"] for path, _ in (left, right)]
    sag(f"source prompt {windows[0]}")
    one = sag(f"source admit {windows[0]} - --json", input=left[1])
    sag.stub.script(right[1])
    other = sag(f"source extract {windows[1]} --json")
    for line in (
        *("list", f"show {windows[0]}", f"relocate {windows[0]} left.md", f"evidence {one['knowledge_ids'][0]}"),
        *(f"{verb} {one['extraction_id']}" for verb in ("extraction", "resume")),
    ):
        sag(f"source {line}")
    sag.write("log.jsonl", '{"role": "user", "content": "Tern is slow."}\n')
    sag("source conversations log.jsonl")
    path, reply = sag.source("learned", "Gull")
    sag.stub.script(reply)
    sag(f"source learn {path.name}")
    window = sag(f"source add {sag.source('cancelled', 'Skua')[0].name} --json")["window_id"]
    with sag.waiting(f"source extract {window}"):
        (running,) = sag(f"source show {window} --json")["extractions"]
        sag(f"source cancel {running['extraction_id']}")
    library_object = _links(sag, one["entity_ids"], other["entity_ids"])
    _corrections(sag, one["entity_ids"][0], one["knowledge_ids"][0], library_object)
    sag(f"source delete {windows[0]} --yes")


def _links(sag, lefts, rights):
    def prepared(index):
        return sag(f"link prepare {lefts[index]} {rights[index]} --yes --json")["review_id"]

    sag("link recall")
    sag(f"link preview {lefts[0]} {rights[0]}")
    sag(f"link cancel {prepared(1)}")
    with sag.waiting(f"link run {(review := prepared(1))}"):
        sag(f"link terminate {review}")
    sag.stub.script(SAME)
    sag(f"link run {(review := prepared(1))}")
    sag(f"link reject {review} --reason Two")
    sag(f"link prompt {(review := prepared(0))}")
    sag(f"link answer {review} -", input=json.dumps(SAME))
    accepted = sag(f"link accept {review} --reason One --yes --json")
    for line in (f"resume {review}", f"show {review}", "list"):
        sag(f"link {line}")
    return accepted["object_id"]


def _corrections(sag, tern, item, library_object):
    mention = sag(f"entity show {tern} --json")["entity"]["mentions"][0]["mention_id"]
    part = sag(f"entity split {tern} {mention} --label Part --json")["entity"]["entity_id"]
    for line in (f"merge {part} {tern}", f"correct {tern} --label Broker", "stale", f"apply {item}", f"history {tern}"):
        sag(f"entity {line}")
    sag("entity list service")
    sag("library list")
    for verb, rest in (
        ("confirm", tern),
        ("describe", "--label Tern2"),
        ("show", ""),
        ("unlink", tern),
        ("history", ""),
    ):
        sag(f"library {verb} {library_object} {rest}")
