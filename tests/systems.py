"""A pytest plug-in that skips a test where the system lacks what it needs, and says what that is.

Most tests need no mark: one is skipped at the moment it makes a symbolic link that the system cannot make, or starts
a program that is not installed. Linux is expected to lack nothing, so no test is skipped there.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

_PROGRAMS = ("bash", "git", "openssl", "sh", "ssh-keygen")
_IS_WINDOWS = os.name == "nt"
_IS_WINE = _IS_WINDOWS and "WINEPREFIX" in os.environ

# Whether it applies, why, and how the names of the tests start.
SKIPPED = [
    (
        sys.platform != "linux",
        "it writes names that this file system refuses or merges",
        ["test_unportable_names_get_a_warning"],
    ),
    (
        _IS_WINDOWS,
        "it writes a name that Windows refuses",
        ["test_a_name_that_windows_refuses_gets_a_warning", "test_text_from_a_package_cannot_drive_the_terminal"],
    ),
    (
        _IS_WINDOWS,
        "Windows has no executable bits",
        ["test_an_edited_folder_is_never_touched[<lambda>-made executable"],
    ),
    (_IS_WINDOWS, "Windows cannot replace a file that is open", ["test_a_swapped_archive_still_reads_as_validated"]),
    (_IS_WINE, "it takes minutes under Wine", ["test_forty_thousand_pages_pack_with_a_note"]),
]


def pytest_collection_modifyitems(items):
    for applies, reason, names in SKIPPED:
        for item in items if applies else ():
            if item.name.startswith(tuple(names)):
                item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture(scope="session", autouse=True)
def _skip_for_what_is_lacking():
    with pytest.MonkeyPatch.context() as patch:
        # The tests read and write UTF-8, but the commands that they start get the system's code page, as a user's do.
        patch.delenv("PYTHONUTF8", raising=False)
        if sys.platform != "linux":
            patch.setattr(subprocess, "run", _run_or_skip)
            if not _has_symbolic_links():
                patch.setattr(os, "symlink", _skip_for_a_link)
        yield


def _run_or_skip(command, *more, run=subprocess.run, **options):
    if command[0] in _PROGRAMS and not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return run(command, *more, **options)


def _skip_for_a_link(_target, link, *_, **__):
    # pytest links the name `…current` to each folder that it makes, and does as well without.
    if not os.fspath(link).endswith("current"):
        pytest.skip("this system makes no symbolic links")


def _has_symbolic_links():
    with TemporaryDirectory() as folder:
        try:
            os.symlink(".", Path(folder, "link"))
        except OSError:  # Windows allows it only to administrators, or in Developer Mode
            return False
        return Path(folder, "link").is_symlink()  # Wine reports success, and makes nothing
