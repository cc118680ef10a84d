"""A workspace on disk: its state, its last manifest and its files."""

import hashlib
import os
import stat
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path

from octx.authoring.state import STATE_FILE, State, parse_state, salvage_state
from octx.background import Task
from octx.container.loose_files import Content, content_blocks, read_file, walk
from octx.errors import OctxFormatError, OctxSecurityError
from octx.forking import in_shares
from octx.format import paths
from octx.format.limits import ArchiveLimits
from octx.format.manifest import Manifest, parse_manifest
from octx.format.strict_json import Record, parse_jsonl
from octx.staging import staged_directory, staged_file

_FOLDERS = ("knowledge", "data", "relations", "vectors", "extensions")
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


class Overtaken(Exception):
    """Another process gave the workspace its first state while this one was planning."""


def sha256_of(content: Content) -> str:
    """The SHA-256 of any content."""
    return _sha256(content_blocks(content))


def _sha256(blocks: Iterable[bytes]) -> str:
    running = hashlib.sha256()
    for block in blocks:
        running.update(block)
    return running.hexdigest()


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Wait until no other process builds in this workspace."""
    from filelock import FileLock

    (root / STATE_FILE).parent.mkdir(parents=True, exist_ok=True)
    with FileLock((root / STATE_FILE).with_name("lock")):
        yield


@dataclass(frozen=True)
class Workspace:
    """A snapshot of a workspace, which need not exist yet. Each file is hashed at most once.

    Attributes:
        state: None for a new workspace or an unpacked Package.
        manifest: That of the last build, or of the unpacked Package.
        files: The place on disk of each file that a Package could list.
        strays: The other files in the Package's folders.
    """

    root: Path
    limits: ArchiveLimits
    existed: bool
    state: State | None
    manifest: Manifest | None
    files: dict[str, str]
    strays: list[str]
    _hashes: dict[str, str] = field(default_factory=dict)
    _hashing: dict[str, Task[str]] = field(default_factory=dict)

    @property
    def listed(self) -> Mapping[str, str]:
        """The SHA-256 of each file, as the last build here wrote it."""
        return self.manifest.hashes if self.manifest else {}

    def records(self, path: str) -> Iterator[Record]:
        """The records of a JSON Lines file; none if it is absent."""
        for records, _ in parse_jsonl(content_blocks(self.files.get(path, b"")), path, self.limits):
            yield from records

    def page(self, path: str) -> bytes:
        """The bytes that a Markdown file has now."""
        return read_page(self.files[path], path, self.limits)

    def sha256(self, path: str) -> str:
        """The SHA-256 of a file."""
        if path in self._hashing:
            return self._hashing[path].result()
        if path not in self._hashes:
            self._hashes[path] = sha256_of(self.page(path) if paths.is_markdown(path) else self.files[path])
        return self._hashes[path]

    @contextmanager
    def hashing_data(self) -> Iterator[None]:
        """Structure and vectors can be large, so during the block each file is hashed in a thread of its own."""
        is_needed = True

        def hash_while_needed(file: str) -> str:
            return _sha256(takewhile(lambda _: is_needed, content_blocks(file)))

        with ExitStack() as threads:
            for path in self.files.keys() & paths.CAPABILITY_OF.keys():
                self._hashing[path] = threads.enter_context(Task(partial(hash_while_needed, self.files[path])))
            try:
                yield
            finally:
                # A build that has stopped, or that left a file out, does not wait for its hash.
                self._hashing.clear()
                is_needed = False

    def hash_pages(self) -> None:
        """Hash all the Markdown files in one go, which is quicker than one by one."""
        pages = [path for path in self.files if paths.is_markdown(path) and path not in self._hashes]
        for hashes in in_shares(lambda share: {path: self.sha256(path) for path in share}, pages):
            self.note_hashes(hashes)

    def note_hashes(self, hashes: Mapping[str, str]) -> None:
        """Take the SHA-256 of files that were read elsewhere."""
        self._hashes.update(hashes)

    def save(self, state: State) -> None:
        """Replace the state file."""
        with staged_file(self.root / STATE_FILE) as file:
            file.write(state.dumps())

    def create(self, contents: Mapping[str, Content], state: State) -> None:
        """Write a new workspace, whole or not at all.

        Raises:
            Overtaken: Another process was first.
        """
        try:
            with staged_directory(self.root) as stage:
                for folder in sorted(paths.folders_of([*contents, STATE_FILE])):
                    (stage / folder).mkdir()
                in_shares(partial(_write_all, stage), list(contents.items()))
                _write(f"{stage}/{STATE_FILE}", state.dumps(), durable=True)
        except OSError:
            if (self.root / STATE_FILE).exists():
                raise Overtaken from None
            raise

    def update(self, writes: Mapping[str, Content], removals: Iterable[str], *, durable: bool) -> None:
        """Remove and write files, each of which is then whole or absent. Call it with the lock held.

        Args:
            durable: Sync each file first, because it replaces the author's only copy.
        """
        emptied = set()
        for path in removals:
            os.unlink(self.files[path])
            emptied.add(Path(self.files[path]).parent)
        for place in emptied:
            with suppress(OSError):
                self._remove_empty_folders(place)
        for folder in paths.folders_of(writes):
            (self.root / folder).mkdir(parents=True, exist_ok=True)
        stage = str((self.root / STATE_FILE).with_name("stage"))
        try:
            for path, content in writes.items():
                _write(stage, content, durable=durable)
                if durable and path in self.files:
                    os.chmod(stage, stat.S_IMODE(os.stat(self.files[path]).st_mode))
                os.replace(stage, self.files.get(path) or f"{self.root}/{path}")
        finally:
            with suppress(FileNotFoundError):
                os.unlink(stage)

    def _remove_empty_folders(self, folder: Path) -> None:
        """Remove `folder` and those above it, as far as they hold only what a file manager left.

        Where case is ignored, one that stayed would force its spelling on a folder that the author has renamed.
        """
        while folder != self.root:
            left = list(folder.iterdir())
            if any(file.name not in _LITTER or file in map(Path, self.files.values()) for file in left):
                return
            for file in left:
                file.unlink()
            folder.rmdir()
            folder = folder.parent


def open_workspace(root: Path, limits: ArchiveLimits, *, salvage: bool = False) -> Workspace:
    """Take the snapshot.

    Args:
        salvage: The Asset's identity will come from elsewhere, so take what can be read of a damaged state.
    """
    existed, state, manifest = root.exists(), None, None
    with suppress(FileNotFoundError):
        read_state = salvage_state if salvage else parse_state
        state = read_state((root / STATE_FILE).read_bytes(), str(root / STATE_FILE))
    try:
        manifest = parse_manifest((root / paths.MANIFEST).read_bytes(), limits)
    except FileNotFoundError:
        pass
    except OctxFormatError:
        # With a state, the manifest is only a by-product, and a damaged one is written again.
        if not state and not salvage:
            raise
    files, strays = _scan(root, manifest.hashes if manifest else {})
    return Workspace(root, limits, existed, state, manifest, files, strays)


def _scan(root: Path, listed: Container[str]) -> tuple[dict[str, str], list[str]]:
    files, strays = {}, []
    for folder in _FOLDERS:
        if (root / folder).is_symlink():
            raise OctxSecurityError(
                "a workspace's folder must not be a link; pass it as --from", path=str(root / folder)
            )
        if not (root / folder).is_dir():
            continue
        for name, entry in walk(str(root / folder), f"{folder}/"):
            path = paths.nfc(name)
            if not entry.is_file(follow_symlinks=False):
                message = "a workspace holds only regular files, and this is a link or a device"
                raise OctxSecurityError(message, path=entry.path)
            if not paths.is_payload(path) or (entry.name in _LITTER and path not in listed):
                strays.append(path)
            elif reason := paths.unsafe_reason(path):
                raise OctxSecurityError(f"the name {reason}; rename the file", path=entry.path)
            elif path in files:
                raise OctxSecurityError("the name has a twin in another Unicode form; rename the file", path=entry.path)
            else:
                files[path] = entry.path
    return files, strays


def _write_all(folder: Path, files: Iterable[tuple[str, Content]]) -> None:
    for path, content in files:
        _write(f"{folder}/{path}", content, durable=False)


def _write(path: str, content: Content, *, durable: bool) -> None:
    with open(path, "wb", buffering=2**13) as file:
        file.writelines(content_blocks(content))
        if durable:
            file.flush()
            os.fsync(file.fileno())


def read_page(file: str, name: str, limits: ArchiveLimits) -> bytes:
    """Read a Markdown file that is within the size limit."""
    if len(raw := read_file(file, limits.max_document_size)) > limits.max_document_size:
        raise limits.exceeded("document_size", name)
    return raw
