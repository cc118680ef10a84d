"""After any sequence of edits, exclusions, deletions and Releases, the newest Package has no withdrawn text."""

import itertools
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

import octx
from tests.core.builders import STATE, fresh_checkout, holds, structure, write

WORKSPACE = Path("docs.octx-workspace")
choices = st.integers(0, 99)


class Author(RuleBasedStateMachine):
    """Each page, image, snippet and conversation has a marker. The model is only the set of those taken back."""

    @initialize()
    def start(self):
        self.before, self.folder = Path.cwd(), tempfile.mkdtemp(dir=".")
        os.chdir(self.folder)
        self.numbers = itertools.count()
        self.live, self.withdrawn = {}, set()
        # What a person did in the workspace is on record only once it has been released.
        self.unreleased = set()
        self.exclude, self.conversations = [], []
        write(Path(), {".git/HEAD": "", ".octxignore": "", "docs/home.md": "Welcome.\n"})
        for _ in range(3):
            self.add_page()
        self.release(False, None)

    def teardown(self):
        os.chdir(self.before)
        shutil.rmtree(self.folder)

    def marker(self):
        return f"marker{next(self.numbers)}x"

    def take_back(self, choice):
        name = sorted(self.live)[choice % len(self.live)]
        markers = self.live.pop(name)
        self.withdrawn.update(markers)
        return name, markers

    @rule()
    def add_page(self):
        markers = text, image, snippet = self.marker(), self.marker(), self.marker()
        number = next(self.numbers)
        page = f"# Page {number}\n\n{text}\n\n![]({number}.png)\n\n{{{{#include {number}.txt}}}}\n"
        write(Path("docs"), {f"{number}.md": page, f"{number}.png": image, f"{number}.txt": snippet})
        self.live[f"{number}.md"] = markers

    @precondition(lambda self: self.live)
    @rule(choice=choices, how=st.sampled_from(["redact", "delete", "draft", "exclude", "ignore"]))
    def withdraw_in_the_source(self, choice, how):
        name, _ = self.take_back(choice)
        page = Path("docs", name)
        if how == "redact":
            page.write_text("Nothing to see.\n")
        elif how == "delete":
            page.unlink()
        elif how == "draft":
            page.write_text("---\ndraft: true\n---\n" + page.read_text())
        elif how == "exclude":
            self.exclude.append(f"/{name}")
        else:
            write(Path(), {".octxignore": Path(".octxignore").read_text() + f"docs/{name}\n"})

    @precondition(lambda self: any((WORKSPACE / "knowledge" / name).exists() for name in self.live))
    @rule(choice=choices, deletes=st.booleans())
    def withdraw_by_hand(self, choice, deletes):
        names = sorted(name for name in self.live if (WORKSPACE / "knowledge" / name).exists())
        name, markers = self.take_back(sorted(self.live).index(names[choice % len(names)]))
        self.unreleased.update(markers)
        self.erase(WORKSPACE / "knowledge" / name, deletes)

    @rule()
    def add_conversation(self):
        self.conversations.append(
            {"conversation_id": f"chat{next(self.numbers)}", "messages": [{"content": self.marker()}]}
        )

    @precondition(lambda self: any(WORKSPACE.glob("knowledge/chat*.md")))
    @rule(deletes=st.booleans())
    def withdraw_conversation(self, deletes):
        page = min(WORKSPACE.glob("knowledge/chat*.md"))
        markers = {word for word in page.read_text().split() if word.startswith("marker")}
        self.withdrawn |= markers
        self.unreleased |= markers
        self.erase(page, deletes)

    def erase(self, page, deletes):
        if deletes:
            page.unlink()
        else:
            page.write_text(page.read_text().rpartition("---\n")[0] + "---\nNothing to see.\n")

    @precondition(lambda self: (WORKSPACE / "manifest.json").exists() and not self.unreleased)
    @rule()
    def chunk_the_last_release(self):
        records = {name: [] for name in structure("")}
        with octx.open_octx(WORKSPACE, validate=False) as package:
            for document in package.iter_documents():
                made = structure(document.id, 1)
                made["chunks"][0]["text"] = made["events"][0]["content"] = document.body
                for name in records:
                    records[name] += made[name]
        octx.write_structure(WORKSPACE, **records)

    @precondition(lambda self: not self.unreleased)
    @rule()
    def clone(self):
        fresh_checkout()

    @rule()
    def lose_or_regain_git(self):
        os.rename(*((".git", "git") if Path(".git").exists() else ("git", ".git")))

    @rule(names_source=st.booleans(), capabilities=st.sampled_from([None, None, {}, {"sag-structured": "0.1"}]))
    def release(self, names_source, capabilities):
        # `--from` is the documented way to take back an unreleased deletion in the workspace.
        source = "docs" if not STATE.exists() or (names_source and not self.unreleased) else None
        options = {"exclude": self.exclude, "conversations": self.conversations, "capabilities": capabilities}
        with suppress(octx.OctxValidationError):
            result = octx.create_octx(WORKSPACE, source=source, bump="minor", images=True, **options)
            self.exclude, self.conversations, self.unreleased = [], [], set()
            assert [marker for marker in self.withdrawn if holds(result, marker)] == []
            assert [marker for markers in self.live.values() for marker in markers if not holds(result, marker)] == []


Author.TestCase.settings = settings(
    max_examples=int(os.environ.get("OCTX_TEST_EXAMPLES", 60)), stateful_step_count=25, deadline=None, database=None
)
TestAuthor = Author.TestCase
