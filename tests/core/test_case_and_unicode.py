"""Names that a file system may merge, as those of Windows and macOS do."""

import os
from pathlib import Path

import pytest

from tests.core.builders import PROSE, documents, pack, release


def rename(old, new):
    """In two steps: where both names mean one file, a single rename may do nothing."""
    os.rename(Path("docs", old), "between")
    os.rename("between", Path("docs", new))


@pytest.mark.parametrize(
    ("old", "new", "page"),
    [("guide/readme.md", "guide/README.md", "guide/README.md"), ("guide", "Guide", "Guide/readme.md")],
)
def test_a_name_that_changes_only_in_case_is_followed(old, new, page):
    first = documents(pack({"guide/readme.md": PROSE, "guide/other.md": "# Other\n"}))
    rename(old, new)
    second = release()
    assert documents(second)[page].id == first["guide/readme.md"].id
    assert release(bump=None).package_digest == second.package_digest


def test_a_folder_is_followed_though_a_file_manager_left_a_file_in_the_workspace():
    pack({"guide/a.md": PROSE})
    Path("docs.octx-workspace/knowledge/guide/.DS_Store").write_bytes(b"")
    rename("guide", "Guide")
    second = release()
    assert list(documents(second)) == ["Guide/a.md"]
    assert release(bump=None).package_digest == second.package_digest
    assert list(documents(release())) == ["Guide/a.md"]


def test_a_decomposed_name_is_packed_composed_and_keeps_its_id():
    first = documents(pack({"cafe\u0301.md": PROSE}))
    rename("cafe\u0301.md", "caf\xe9.md")
    assert documents(release())["caf\xe9.md"].id == first["caf\xe9.md"].id
