"""A PostgreSQL server of the tests' own, on loopback."""

import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

USER = "sag"
_NOBODY = 65534


class Postgres:
    def __init__(self, binaries, folder):
        self._binaries, self._folder, self._count = binaries, folder, 0
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def run(self, program, *arguments):
        # PostgreSQL refuses to run as root.
        account = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if _is_root() else {}
        command = [self._binaries / program, *map(str, arguments)]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        done = subprocess.run(command, cwd=self._folder, env=environment, capture_output=True, text=True, **account)
        log = self._folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")

    def new_database(self):
        self._count += 1
        self.run("createdb", "-h", "127.0.0.1", "-p", self.port, "-U", USER, f"engine{self._count}")
        return f"engine{self._count}"


@contextmanager
def running_postgres(binaries):
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="octx-postgres-") as name:
        folder = Path(name)
        if _is_root():
            os.chown(folder, _NOBODY, _NOBODY)
        server = Postgres(binaries, folder)
        server.run("initdb", "-D", "data", "-U", USER, "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {server.port} -c unix_socket_directories= -c fsync=off"
        server.run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "--wait", "start")
        try:
            yield server
        finally:
            server.run("pg_ctl", "-D", "data", "-m", "immediate", "--wait", "stop")


def _is_root():
    return hasattr(os, "geteuid") and os.geteuid() == 0
