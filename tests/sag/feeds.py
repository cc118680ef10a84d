"""Keys, a signed feed and a loopback web server, for the tests of sources and projects."""

import functools
import http.server
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from pathlib import Path

import octx
from tests.sag.packages import Publisher


class Key:
    """An SSH key, with an `allowed_signers` file that lists only it."""

    def __init__(self, folder, name):
        self.path, self.signers = folder / name, folder / f"{name}.signers"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.path], check=True)
        self.signers.write_text(f"{name}@example.com {Path(f'{self.path}.pub').read_text()}")
        listed = subprocess.run(["ssh-keygen", "-lf", self.path], check=True, capture_output=True, text=True)
        self.fingerprint = listed.stdout.split()[1]


class Feed:
    """One Asset's feed, in `folder/feeds/NAME`."""

    def __init__(self, folder, name="handbook", *, folder_name=None):
        self.path = folder / "feeds" / (folder_name or name)
        self.publisher = Publisher(folder / "publishers" / self.path.name, name)

    def push(self, version, text, key=None, **more_pages):
        """Release a Package whose page `leave.md` says `text`, and return its file."""
        pages = {"leave.md": f"# Leave\n\n{text}\n", "heron.md": "# Heron\n\nThe robot welds.\n"}
        package = self.publisher.release(pages | {f"{name}.md": page for name, page in more_pages.items()}, version)
        if key:
            octx.sign_octx(package, key.path)
        octx.push_octx(package, self.path)
        return package


@contextmanager
def served(folder):
    """Serve a folder on loopback. Yields its URL, and the list of the paths that are asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def files_holding(home, text):
    """The names of the home's files that hold `text`, in any case. Packages are looked into."""
    holding = []
    for path in (each for each in home.path.rglob("*") if each.is_file()):
        contents = [path.read_bytes()]
        if path.suffix == ".octx":
            with zipfile.ZipFile(path) as archive:
                contents += [archive.read(name) for name in archive.namelist()]
        if any(text.lower().encode() in content.lower() for content in contents):
            holding.append(path.name)
    return holding
