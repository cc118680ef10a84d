"""Grades `CMD unpack PACKAGE DESTINATION`."""

import stat
from pathlib import Path

from .implementation import Implementation, WrongAnswer
from .suite import Case
from .trees import DIRECTORY, expect_same, place_package, snapshot, write_tree


def grade_unpack(case: Case, implementation: Implementation, scratch: Path) -> None:
    """Raises `WrongAnswer` or `NoAnswer` unless exactly the expected files were written."""
    package, destination = place_package(case, scratch), scratch / "destination"
    if case.destination is not None:
        write_tree(destination, case.destination)
    before = snapshot(scratch)
    implementation.run("unpack", package, destination).expect(case.expect["valid"])
    if not case.expect["valid"]:
        expect_same(before, snapshot(scratch), "refused, but wrote")
        return

    expected = before | {f"destination/{path}": digest for path, digest in case.expect["files"].items()}
    expect_same(_files(expected), _files(snapshot(scratch)), "unpacked wrongly")
    if "UNPACK-4" in case.rules:
        for path in destination.rglob("*"):
            if path.is_file() and path.stat().st_mode & (stat.S_ISUID | stat.S_IXUSR):
                raise WrongAnswer(f"{path.name} was given its archived permissions")


def _files(tree: dict[str, str]) -> dict[str, str]:
    return {path: state for path, state in tree.items() if state != DIRECTORY}
