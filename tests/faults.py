"""Run an operation once for each write that it makes, breaking that write.

An operation is a module-level function of no arguments that works in the current folder. Each run is a forked
process on its own copy of a starting folder. `kill` ends the process at the write, with no cleaning up; `full`
fails that write and every later one, as a full disk would.
"""

import errno
import importlib
import io
import itertools
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

_BROKEN, _WHOLE = 9, 0
_EVENTS = ("os.rename", "os.mkdir", "os.chmod", "os.link", "write")

_needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="breaking each write needs fork")
each_fault = pytest.mark.parametrize("fault", [pytest.param(fault, marks=_needs_fork) for fault in ("kill", "full")])


def broken_runs(start, operation, fault, monkeypatch):
    """Enter and yield the folder that each run left. The last run is the one that nothing broke."""
    runs = start.with_name(f"{start.name}-runs")
    command = [sys.executable, "-B", "-m", __name__, start, runs, operation.__module__, operation.__name__, fault]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[1])
    for folder in sorted(runs.glob("[0-9]*"), key=lambda folder: int(folder.name)):
        monkeypatch.chdir(folder)
        yield folder


def _break_write(operation, fault, number):
    full = []

    def is_full():
        full.append(len(full) >= number)
        if full[-1] and fault == "kill":
            os._exit(_BROKEN)
        return full[-1]

    def on_event(event, arguments):
        creates = event == "open" and arguments[2] & os.O_CREAT
        removes = fault == "kill" and event in ("os.remove", "os.rmdir")  # a full disk still allows these
        if (creates or removes or event in _EVENTS) and is_full():
            raise OSError(errno.ENOSPC, "No space left on device")

    def on_call(_frame, event, function):
        is_write = event == "c_call" and function.__name__ in ("write", "writelines", "fsync")
        if is_write and (function is os.fsync or isinstance(function.__self__, io.BufferedIOBase)):
            sys.audit("write")

    def connect(*arguments, plain=sqlite3.connect, **options):
        def on_statement(action, detail, *_):
            commits = (action, detail) == (sqlite3.SQLITE_TRANSACTION, "COMMIT") and db.total_changes
            return sqlite3.SQLITE_DENY if commits and is_full() else sqlite3.SQLITE_OK

        # A cached statement would not be authorised again.
        db = plain(*arguments, **options | {"cached_statements": 0})
        db.set_authorizer(on_statement)
        return db

    sqlite3.connect = connect
    sys.addaudithook(on_event)
    sys.setprofile(on_call)
    try:
        operation()
    except Exception:
        if not any(full):
            raise
    return _BROKEN if any(full) else _WHOLE


def _main(start, runs, module, name, fault):
    operation = getattr(importlib.import_module(module), name)
    # A first run loads every module, so that the forks do not.
    os.chdir(shutil.copytree(start, Path(runs, "warm")))
    operation()
    for number in itertools.count():
        os.chdir(shutil.copytree(start, Path(runs, str(number))))
        if not (child := os.fork()):
            os._exit(_break_write(operation, fault, number))
        if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != _BROKEN:
            sys.exit(code)


if __name__ == "__main__":
    _main(*sys.argv[1:])
