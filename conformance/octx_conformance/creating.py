"""Grades `CMD create WORKSPACE ... -o FILE`, one step after another on the same workspace."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .created import read_facts
from .implementation import Implementation, NoAnswer, WrongAnswer
from .suite import Case
from .trees import expect_same, snapshot, write_tree


def grade_create(case: Case, implementation: Implementation, scratch: Path) -> None:
    """Raises `WrongAnswer` or `NoAnswer` at the first step that goes wrong."""
    facts: Mapping[str, Any] = {}
    for number, step in enumerate(case.steps, 1):
        write_tree(scratch, step["write"])
        try:
            facts = _grade_step(step, implementation, scratch / step.get("output", f"{number}.octx"), facts)
        except (WrongAnswer, NoAnswer) as error:
            raise type(error)(f"step {number}: {error}") from None


def _grade_step(
    step: Mapping[str, Any], implementation: Implementation, output: Path, previous: Mapping[str, Any]
) -> Mapping[str, Any]:
    """The facts of the latest Package, once this step is done."""
    scratch, expect = output.parent, step["expect"]
    source, outputs = _source(scratch), _outputs(scratch)
    implementation.run("create", *_arguments(step, scratch), "-o", output).expect(expect["valid"])
    expect_same(source, _source(scratch), "changed the source")
    if not expect["valid"]:
        # The workspace may change, since it records the failed Release.
        expect_same(outputs, _outputs(scratch), "refused, but wrote")
        return previous

    facts = read_facts(output)
    for name, wanted in (
        expect.get("facts", {}) | {name: previous.get(name) for name in expect.get("kept", ())}
    ).items():
        if facts.get(name) != wanted:
            raise WrongAnswer(f"{name} is {facts.get(name)!r}, not {wanted!r}")
    for name, unwanted in expect.get("other", {}).items():
        if facts.get(name) == unwanted:
            raise WrongAnswer(f"{name} is still {unwanted!r}")
    return facts


def _arguments(step: Mapping[str, Any], scratch: Path) -> list[str | Path]:
    arguments: list[str | Path] = [scratch / "workspace"]
    if step.get("source"):
        arguments += ["--source", scratch / "source"]
    for option in ("name", "version"):
        if option in step:
            arguments += [f"--{option}", step[option]]
    return [*arguments, "--derive"] if step.get("derive") else arguments


def _source(scratch: Path) -> dict[str, str]:
    return snapshot(scratch / "source")


def _outputs(scratch: Path) -> dict[str, str]:
    return {path: state for path, state in snapshot(scratch).items() if path.endswith(".octx") and "/" not in path}
