"""Keys, Releases and feeds in the current folder, for a test to break one thing in."""

import hashlib
import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

import octx
from tests.core.builders import write


@dataclass
class Key:
    private: Path
    public: str
    signers: Path

    @classmethod
    def make(cls, name, *options):
        if not shutil.which("ssh-keygen"):
            pytest.skip("ssh-keygen is not installed")
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", *options, "-f", name], check=True)
        public = Path(f"{name}.pub").read_text().strip()
        signers = Path(f"{name}.signers").absolute()
        signers.write_text(f"{name}@example.com {public}\n")
        return cls(Path(name).absolute(), public, signers)


def build(version, text=None, asset="docs", key=None):
    """A Release of the Asset whose workspace is named `asset`."""
    source = write(Path(f"{asset}-pages"), {"page.md": f"# Page\n\n{text or version}\n"})
    output = Path(f"built/{asset}-{version}.octx")
    octx.create_octx(f"{asset}-workspace", source=source, name="docs", version=version, output=output)
    if key:
        octx.sign_octx(output, key.private)
    return output


def rivals(version, count):
    """Packages of one Asset and one version, each with other content."""
    build("0.0.1")
    for number in range(count):
        shutil.copytree("docs-workspace", f"rival{number}-workspace")
    return [build(version, f"Rival {number}", f"rival{number}") for number in range(count)]


def publish(*versions, key=None, feed="feed"):
    for version in versions:
        octx.push_octx(build(version, key=key), feed)
    return Path(feed)


def edit_index(change, feed="feed"):
    index = json.loads(Path(feed, "index.json").read_text())
    change(index)
    Path(feed, "index.json").write_text(json.dumps(index))


def replace_file(kind, content, feed="feed"):
    """Swap a file of the newest Release, and make the index agree."""

    def change(index):
        file = index["releases"][-1]["files"][kind]
        Path(feed, file["name"]).write_bytes(content)
        file.update(size=len(content), digest=f"sha256:{hashlib.sha256(content).hexdigest()}")

    edit_index(change, feed)
