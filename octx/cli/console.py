"""The CLI's output: JSON or text, with colour and a progress bar on a terminal only."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, Self, TextIO

from octx.errors import OctxError, OctxValidationError
from octx.terminal import printable_line

Paint = Callable[[str, str], str]
_COLOURS = {"red": "1;31", "green": "32", "yellow": "33", "dim": "2"}
_SECONDS_BEFORE_BAR = 0.3


def _painter(stream: TextIO) -> Paint:
    # The old console of Windows prints colour codes as text. The terminals that obey them set one of these.
    shows_colour = os.name != "nt" or any(name in os.environ for name in ("WT_SESSION", "TERM_PROGRAM", "TERM"))
    if shows_colour and stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        return lambda text, colour: f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m"
    return lambda text, _: text


def _write(stream: TextIO, text: str) -> None:
    # A console in a legacy encoding shows an escape for what it lacks.
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding) + "\n")


class Console:
    """Prints one command's result. The bar, if one appeared, is removed first."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.progress = self._advance if sys.stderr.isatty() and not as_json else None
        self._bar: Any = None
        self._done, self._total, self._start = 0, 0, time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def show(self, data: Callable[[], object], lines: Callable[[Paint], Iterable[str]]) -> None:
        """Print the result in the form that was asked for. `lines` must make untrusted text printable."""
        self.__exit__()
        _write(sys.stdout, json.dumps(data(), indent=2) if self.as_json else "\n".join(lines(_painter(sys.stdout))))

    def fail(self, error: OctxError) -> None:
        """Print an error, with its report if it has one."""
        report = error.report if isinstance(error, OctxValidationError) else None
        if self.as_json:
            data = {"error": error.to_dict()} | ({"validation": report.to_dict()} if report else {})
            _write(sys.stdout, json.dumps(data, indent=2))
            return
        paint = _painter(sys.stderr)
        _write(sys.stderr, f"{paint('error', 'red')}: {printable_line(str(error))}")
        if report:
            from octx.format.report_text import describe_issues

            _write(sys.stderr, "\n".join(describe_issues(report.issues, paint)))

    def _advance(self, count: int, total: int) -> None:
        if total != self._total:  # the next file of a download
            self._done, self._total = 0, total
            if self._bar is not None:
                self._bar.reset(total)
        self._done += count
        if self._bar is None and time.monotonic() - self._start > _SECONDS_BEFORE_BAR:
            self._start = float("inf")  # another thread may get here while this one imports
            from tqdm import tqdm

            self._bar = tqdm(total=total, unit="B", unit_scale=True, leave=False)
        if self._bar is not None:
            # A command that validates and then writes reads the Package twice.
            self._bar.update(self._done % (total + 1) - self._bar.n)
