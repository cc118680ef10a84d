"""The program under test, and the line between its answers and its accidents."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

# Python, Node.js and Java exit with 1 on an uncaught exception, and Go with 2, just as a refusal does.
CRASH = re.compile(
    rb"^(Traceback \(most recent call last\)|Node\.js v[0-9]|Exception in thread |panic: )", re.MULTILINE
)
EXCERPT_LENGTH = 500


class WrongAnswer(Exception):
    """The implementation answered, and not as the case expects."""


class NoAnswer(Exception):
    """The implementation crashed, hung or broke the protocol. This never counts as a rejection."""


@dataclass(frozen=True)
class Answer:
    """What one run of the command said."""

    accepted: bool
    stdout: bytes
    stderr: bytes

    def expect(self, accepted: bool) -> None:
        """Raises `WrongAnswer` if the exit status says otherwise."""
        if self.accepted and not accepted:
            raise WrongAnswer("accepted, but must be refused")
        if accepted and not self.accepted:
            raise WrongAnswer(f"refused, but must be accepted: {excerpt(self.stderr or self.stdout)}")


@dataclass(frozen=True)
class Implementation:
    """A command that speaks the protocol. `rules` is the rule set that it is told to use, if any."""

    command: Sequence[str]
    timeout: float
    rules: str | None = None

    def run(self, *arguments: str | Path, refusals: Sequence[int] = (1, 2)) -> Answer:
        """Run the command once.

        Raises:
            NoAnswer: It did not start, did not end in time, or crashed.
        """
        environment = {name: value for name, value in os.environ.items() if name != "OCTX_RULES"}
        if self.rules:
            environment["OCTX_RULES"] = self.rules
        try:
            done = subprocess.run(
                [*self.command, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=environment,
                timeout=self.timeout,
            )
        except subprocess.TimeoutExpired:
            raise NoAnswer(f"no answer in {self.timeout:g} seconds") from None
        except OSError as error:
            raise NoAnswer(f"cannot be started: {error}") from None
        if CRASH.search(done.stderr):
            raise NoAnswer(f"crashed: {excerpt(done.stderr)}")
        if done.returncode not in (0, *refusals):
            raise NoAnswer(f"exit status {done.returncode}: {excerpt(done.stderr or done.stdout)}")
        return Answer(done.returncode == 0, done.stdout, done.stderr)


def excerpt(output: bytes) -> str:
    """A program's output on one line. Node.js, Java and Go name an error at the start, and Python at the end."""
    text = " ".join(output.decode(errors="replace").split())
    if len(text) > 2 * EXCERPT_LENGTH:
        return f"{text[:EXCERPT_LENGTH]} ... {text[-EXCERPT_LENGTH:]}"
    return text or "no output"
