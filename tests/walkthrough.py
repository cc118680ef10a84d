"""Follows a page of the manual as a reader would: runs each `sh` block, and looks for the output that it shows.

A `text` block shows lines that the `sh` block before it prints, and `…` in one stands for any text. A short ID in such
a line stands for the real one in later commands. A `bash` block needs something from outside, and is not run.
"""

import re
import subprocess
from pathlib import Path

SHORT_ID = re.compile(r"\b[0-9a-f]{8}\b")
# No assistant is installed here, so note what it would be told to start.
CLAUDE = 'claude() { printf "%s\\n" "$@" > "$READER/claude"; }'


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


class Reader:
    """A shell that keeps its folder and its variables from one block to the next."""

    def __init__(self, notes: Path):
        self.notes = notes
        self.real_ids = {}
        (notes / "state").write_text("")

    def follow(self, page):
        output = ""
        for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text("utf-8")):
            if language == "sh":
                output = self.run(block)
            elif language == "text":
                for line in block.splitlines():
                    self._find(line, output)

    def run(self, commands):
        commands = SHORT_ID.sub(lambda shown: self.real_ids[shown[0]], commands)
        restore = f'READER="{self.notes.as_posix()}"; . "$READER/state"'
        save = '{ export -p; printf "cd %q" "$PWD"; } > "$READER/state"'
        done = subprocess.run(
            ["bash", "-ec", "\n".join([restore, CLAUDE, commands, save])],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{commands}\n{done.stdout}"
        return done.stdout

    def assistant_command(self):
        """The command that the last `claude mcp add` named."""
        arguments = (self.notes / "claude").read_text().splitlines()
        return arguments[arguments.index("--") + 1 :]

    def _find(self, line, output):
        pattern = SHORT_ID.sub("([0-9a-f]{8})", re.escape(line)).replace("…", ".*")
        found = re.search(f"(?m)^{pattern}$", output)
        assert found, f"the page shows\n{line}\nbut the commands print\n{output}"
        self.real_ids.update(zip(SHORT_ID.findall(line), found.groups(), strict=True))
