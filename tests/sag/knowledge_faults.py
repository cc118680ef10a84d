"""Run `publish` or `materialize` once for each write that it makes, breaking that write.

    python -m tests.sag.knowledge_faults FOLDER publish|materialize kill|full

Each run is a forked process, on its own copy of FOLDER/home, in FOLDER/runs/<number>. The last one is not broken.
"""

import errno
import itertools
import os
import shutil
import sqlite3
import sys
from pathlib import Path

from octx_sag.storage.home import Home
from octx_sag.workflows.materializing import materialize_carrier
from octx_sag.workflows.publishing import publish_carrier

OPERATIONS = {
    "publish": lambda home, folder: publish_carrier(home, "retries", output=folder / "out/r.octx", bump="minor"),
    "materialize": lambda home, folder: materialize_carrier(home, "retries", folder / "out"),
}
BROKEN, WHOLE = 9, 0


def break_write(folder, operation, fault, number):
    """Kill the process at the write, or fail it and every later one as a full disk would."""
    full = []

    def is_full():
        full.append(len(full) >= number)
        if full[-1] and fault == "kill":
            os._exit(BROKEN)
        return full[-1]

    def on_file(event, arguments):
        writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writing or event in ("os.rename", "os.mkdir", "os.chmod", "fsync")) and is_full():
            raise OSError(errno.ENOSPC, "No space left on device")

    def on_statement(action, detail, *_):
        committing = (action, detail) == (sqlite3.SQLITE_TRANSACTION, "COMMIT") and db.total_changes
        return sqlite3.SQLITE_DENY if committing and is_full() else sqlite3.SQLITE_OK

    home = Home(folder / "home")
    with home.read() as db:
        pass
    db.set_authorizer(on_statement)
    os.fsync = lambda _: sys.audit("fsync")
    sys.addaudithook(on_file)
    try:
        OPERATIONS[operation](home, folder)
    except Exception:
        if not any(full):
            raise
    return BROKEN if any(full) else WHOLE


def main(root, operation, fault):
    # A first run loads every module, so that the forks do not.
    with Home(shutil.copytree(root / "home", root / "warm/home")) as home:
        OPERATIONS[operation](home, root / "warm")
    for number in itertools.count():
        folder = root / "runs" / str(number)
        shutil.copytree(root / "home", folder / "home")
        if not (child := os.fork()):
            os._exit(break_write(folder, operation, fault, number))
        if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != BROKEN:
            sys.exit(code)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
