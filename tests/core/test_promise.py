"""After any sequence of edits, exclusions, deletions and Releases, the newest Package has no withdrawn text."""

import itertools
import os
import tempfile
from contextlib import chdir
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import octx
from tests.core.builders import fresh_checkout, holds, structure, write

WORKSPACE = Path("docs.octx-workspace")
KNOWLEDGE = WORKSPACE / "knowledge"


class Author:
    """Each page, image, snippet and conversation has a marker. The model is only which markers were taken back."""

    def __init__(self):
        self.numbers = itertools.count()
        self.live, self.withdrawn = {}, set()
        self.erased_by_hand = []
        # What a person did in the workspace is on record only once it has been released.
        self.has_unreleased_edits = False
        self.exclude, self.conversations = [], []

    def marker(self):
        return f"marker{next(self.numbers)}x"

    def take_back(self):
        name = min(self.live)
        self.withdrawn.update(self.live.pop(name))
        return name

    def add_page(self):
        markers = text, image, snippet = self.marker(), self.marker(), self.marker()
        name = f"{next(self.numbers):04}"
        page = f"# Page {name}\n\n{text}\n\n![]({name}.png)\n\n{{{{#include {name}.txt}}}}\n"
        write(Path("docs"), {f"{name}.md": page, f"{name}.png": image, f"{name}.txt": snippet})
        self.live[f"{name}.md"] = markers

    def redact(self):
        Path("docs", self.take_back()).write_text("Nothing to see.\n")

    def delete(self):
        Path("docs", self.take_back()).unlink()

    def make_draft(self):
        page = Path("docs", self.take_back())
        page.write_text("---\ndraft: true\n---\n" + page.read_text())

    def exclude_page(self):
        self.exclude.append(f"/{self.take_back()}")

    def ignore(self):
        write(Path(), {".octxignore": Path(".octxignore").read_text() + f"docs/{self.take_back()}\n"})

    def redact_by_hand(self):
        if (KNOWLEDGE / min(self.live)).exists():
            self.erase(self.take_back(), deletes=False)

    def delete_by_hand(self):
        if (KNOWLEDGE / min(self.live)).exists():
            self.erase(self.take_back(), deletes=True)

    def add_conversation(self):
        marker = self.marker()
        self.conversations.append(
            {"conversation_id": marker.replace("marker", "chat"), "messages": [{"content": marker}]}
        )

    def redact_conversation(self, deletes=False):
        if page := min(KNOWLEDGE.glob("chat*.md"), default=None):
            self.withdrawn.add(page.stem.replace("chat", "marker"))
            self.erase(page.name, deletes)

    def delete_conversation(self):
        self.redact_conversation(deletes=True)

    def erase(self, name, deletes):
        self.erased_by_hand.append(name)
        self.has_unreleased_edits = True
        page = KNOWLEDGE / name
        if deletes:
            page.unlink()
        else:
            page.write_text(page.read_text().rpartition("---\n")[0] + "---\nNothing to see.\n")

    def chunk(self):
        if self.has_unreleased_edits or not WORKSPACE.joinpath("manifest.json").exists():
            return
        records = {name: [] for name in structure("")}
        with octx.open_octx(WORKSPACE, validate=False) as package:
            for document in package.iter_documents():
                made = structure(document.id, 1)
                made["chunks"][0]["text"] = made["events"][0]["content"] = document.body
                for name in records:
                    records[name] += made[name]
        octx.write_structure(WORKSPACE, **records)
        self.release({"capabilities": {"sag-structured": "0.1"}})

    def clone(self):
        if not self.has_unreleased_edits:
            fresh_checkout()

    def lose_git(self):
        if Path(".git").exists():
            os.rename(".git", "git")

    def release(self, options):
        # `--from` is the documented way to take back a deletion that has not been released.
        if self.has_unreleased_edits:
            options = options | {"source": None}
        try:
            result = self.create(**options)
        except octx.OctxValidationError:
            result = self.mend_and_create()
        self.exclude, self.conversations, self.has_unreleased_edits = [], [], False
        assert [marker for marker in self.withdrawn if holds(result, marker)] == []
        assert [marker for markers in self.live.values() for marker in markers if not holds(result, marker)] == []

    def mend_and_create(self):
        """Do what the errors advise. After that, a build must succeed."""
        if Path("git").exists():
            os.rename("git", ".git")
        for name in self.erased_by_hand:
            Path("docs", name).unlink(missing_ok=True)
            Path(KNOWLEDGE, name).unlink(missing_ok=True)
        return self.create(source="docs", capabilities={}, discard=["extensions/", *self.erased_by_hand])

    def create(self, **options):
        pending = {"exclude": self.exclude, "conversations": self.conversations}
        return octx.create_octx(WORKSPACE, bump="minor", images=True, **pending, **options)


STEPS = [
    *("add_page", "redact", "delete", "make_draft", "exclude_page", "ignore", "redact_by_hand", "delete_by_hand"),
    *("add_conversation", "redact_conversation", "delete_conversation", "chunk", "clone", "lose_git"),
]
RELEASES = [None, {}, {}, {}, {"source": "docs"}, {"capabilities": {}}, {"capabilities": {"sag-structured": "0.1"}}]


@settings(
    max_examples=int(os.environ.get("OCTX_TEST_EXAMPLES", 25)), deadline=None, database=None, phases=[Phase.generate]
)
@given(st.randoms(use_true_random=True))
def test_no_withdrawn_marker_is_in_the_newest_package(chance):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write(Path(), {".git/HEAD": "", ".octxignore": "", "docs/home.md": "Welcome.\n"})
        author = Author()
        for _ in range(30):
            if len(author.live) < 2:
                for _ in range(6):
                    author.add_page()
                author.release({"source": "docs"})
            getattr(author, chance.choice(STEPS))()
            if (options := chance.choice(RELEASES)) is not None:
                author.release(options)
        author.release({})
