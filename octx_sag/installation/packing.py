"""What every Package that the adapter writes shares: its rule set, its scratch workspace and its output."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import octx
from octx.staging import staged_file
from octx_sag.errors import SagError

_STATE = ".octx/state.json"


def asked_rules(rules: str | None) -> str | None:
    """The rule set that the user asked for: `rules`, else `OCTX_RULES`, else None.

    Raises:
        SagError: It is neither `core` nor `sag`.
    """
    asked = rules or os.environ.get("OCTX_RULES") or None
    if asked not in (None, "core", "sag"):
        raise SagError(f"{asked!r} is not a rule set: --rules and OCTX_RULES take core or sag.")
    return asked


@dataclass(frozen=True)
class Workspace:
    """A scratch workspace. Structure and vectors are written to its `path`."""

    path: Path

    def add(self, files: Mapping[str, bytes]) -> None:
        """Write files, given by their paths in the Package."""
        for name, data in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            # "x" refuses two names that this file system takes for one.
            with open(self.path / name, "xb") as file:
                file.write(data)

    def set_origin(self, *, state: bytes | None = None, source_manifest: str | None = None) -> None:
        """Go on from an Asset's `state`, else derive from a Package's manifest. With neither, the Asset is new."""
        if state:
            self.add({_STATE: state})
        elif source_manifest:
            self.add({"manifest.json": source_manifest.encode()})

    def build(
        self,
        *,
        rules: str,
        name: str | None = None,
        version: str | None = None,
        bump: str | None = None,
        previous: Path | None = None,
    ) -> "octx.CreateResult":
        """Make the Release, with each layer that was written. Its file lasts as long as the workspace."""
        layers = {"sag-structured": "data", "vectors": "vectors"}
        return octx.create_octx(
            self.path,
            output=self.path.with_name("release.octx"),
            name=name,
            version=version,
            bump=bump,
            previous=previous,
            derive=(self.path / "manifest.json").exists() and not (self.path / _STATE).exists(),
            capabilities={layer: "0.1" for layer, folder in layers.items() if (self.path / folder).exists()},
            rules=rules,
            # Everything here was made just now from the same content, and nothing is carried from an earlier build.
            keep_structure=True,
            discard=["extensions/"],
        )

    def state(self) -> bytes:
        """The Asset's state after `build`, from which its next Release goes on."""
        return (self.path / _STATE).read_bytes()


@contextmanager
def scratch_workspace(inside: Path | None = None) -> Iterator[Workspace]:
    """An empty workspace for the block, in the folder `inside`, else in the system's temporary one."""
    if inside:
        inside.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="octx-", dir=inside) as folder:
        yield Workspace(Path(folder, "workspace"))


def output_path(output: str | os.PathLike[str] | None, name: str, version: str) -> Path:
    """The file that `-o` names. A folder, a path that ends in a slash, or None gets `<name>-<version>.octx`."""
    given = os.fspath(output or ".")
    path = Path(os.path.expanduser(given)).absolute()
    if path.is_dir() or given.endswith(("/", os.sep)):
        # The name is the publisher's text, and must not lead out of the folder.
        safe_name = re.sub(r"[^\w.]+", "-", name)[:60].strip("-.") or "package"
        return path / f"{safe_name}-{version}.octx"
    return path


def is_delivered(target: Path, package_digest: str | None) -> bool:
    """Whether `target` holds that Package already. Pass None for one that is yet to be built.

    Raises:
        OutputExistsError: It holds anything else.
    """
    if not os.path.lexists(target):
        return False
    if package_digest is None or octx.validate_octx(target).package_digest != package_digest:
        raise octx.OutputExistsError(
            f"{target} exists, and is not this Package. Choose another output.", path=str(target)
        )
    return True


def deliver(package: Path, package_digest: str, target: Path) -> None:
    """Copy a Package's file to `target`, which appears whole or not at all.

    Raises:
        OutputExistsError: `target` holds something else.
    """
    if not is_delivered(target, package_digest):
        with staged_file(target) as copy, open(package, "rb") as original:
            shutil.copyfileobj(original, copy, 1 << 20)
