"""Which names are safe, and which paths a Package may list."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

MANIFEST = "manifest.json"
KNOWLEDGE = "knowledge/"
RESERVED_NAMES = ("index.md", "log.md")

STRUCTURED = "sag-structured"
VECTORS = "vectors"

# In reading order: a file names only records of the files before it, or its own.
STRUCTURE_FILES = {
    "chunk": "data/chunks.jsonl",
    "event": "data/events.jsonl",
    "entity": "data/entities.jsonl",
    "chunk-event": "relations/chunk-events.jsonl",
    "event-entity": "relations/event-entities.jsonl",
}
VECTOR_CONFIG = "vectors/config.json"
VECTOR_PROFILES = "vectors/profiles.json"
# Each vector target, with the kind of record that it covers.
SHARED_TARGETS = {"chunks": "chunk", "events": "event", "entities": "entity"}
ROLES = {
    "chunk.heading": "chunk",
    "chunk.content": "chunk",
    "event.title": "event",
    "event.content": "event",
    "entity.name": "entity",
    "event_entity.relation": "event-entity",
}


def vector_path(target: str) -> str:
    """The Arrow file of a shared target or a role."""
    return f"vectors/{target.replace('.', '_')}.arrow"


ARROW_FILES = tuple(map(vector_path, [*SHARED_TARGETS, *ROLES]))
CAPABILITY_FILES = {
    STRUCTURED: tuple(STRUCTURE_FILES.values()),
    VECTORS: (VECTOR_CONFIG, VECTOR_PROFILES, *ARROW_FILES),
}
CAPABILITY_OF = {path: name for name, files in CAPABILITY_FILES.items() for path in files}

_LABEL = "[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
_EXTENSION = rf"(?s)extensions/{_LABEL}(?:\.{_LABEL})+/(?:0|[1-9][0-9]*)\.(?:0|[1-9][0-9]*)/.+"
_DEVICE = r"(?i)(?:^|/)(?:con|prn|aux|nul|conin\$|conout\$|com[0-9¹²³]|lpt[0-9¹²³]) *(?:[./]|$)"


def nfc(name: str) -> str:
    """The form in which a Package spells its names."""
    return unicodedata.normalize("NFC", name)


def unsafe_reason(name: str) -> str | None:
    """Why `name` could lead out of a folder or mean two things, or None if it cannot."""
    if "\\" in name:
        return "has a backslash"
    if "\0" in name:
        return "has a NUL"
    padded = f"/{name}/"
    if "//" in padded:
        return "is absolute" if name.startswith("/") else "has an empty segment"
    if "/." in padded and ("/../" in padded or "/./" in padded):
        return "has a '..' segment" if "/../" in padded else "has a '.' segment"
    if name[1:2] == ":" and name[0].isascii() and name[0].isalpha():
        return "has a drive prefix"
    if not name.isascii() and re.search("[\ud800-\udfff]", name):
        return "is not UTF-8"
    return None


def folders_of(names: Iterable[str]) -> set[str]:
    """Every folder above any of `names`."""
    folders: set[str] = set()
    for name in names:
        while (name := name.rpartition("/")[0]) and name not in folders:
            folders.add(name)
    return folders


def parents_among(names: Iterable[str]) -> list[str]:
    """The safe names that are also a folder above another. Unlike `folders_of`, it copes with any depth."""
    # NUL sorts first and is in no safe name, so a parent comes right before its children.
    ordered = sorted(name.replace("/", "\0") for name in names)
    return [name.replace("\0", "/") for name, after in pairwise(ordered) if after.startswith(f"{name}\0")]


def is_markdown(path: str) -> bool:
    """Whether `path` is a Concept Document or a reserved file."""
    return path.startswith(KNOWLEDGE) and path.endswith(".md")


def is_reserved(path: str) -> bool:
    """Whether a Markdown file is OKF's navigation or log, which has no ID."""
    return path.rpartition("/")[2] in RESERVED_NAMES


def is_concept(path: str) -> bool:
    """Whether `path` is a Concept Document."""
    return is_markdown(path) and not is_reserved(path)


def is_extension(path: str) -> bool:
    """Whether `path` lies under extensions/<reverse.domain>/<major.minor>/."""
    return path.startswith("extensions/") and re.fullmatch(_EXTENSION, path) is not None


def is_payload(path: str) -> bool:
    """Whether a manifest may list `path`."""
    return is_markdown(path) or path in CAPABILITY_OF or is_extension(path)


def windows_reason(path: str) -> str | None:
    """Why Windows cannot create `path` as a plain file, or None if it can."""
    if match := re.search(r'[<>:"|?*\x00-\x1f]', path):
        return f"Windows does not allow {match[0]!r} in a name"
    if re.search("[. ](?:/|$)", path):
        return "Windows drops a dot or a space that ends a name"
    return "Windows takes this name for a device" if re.search(_DEVICE, path) else None


def unportable(paths: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each path that Windows or macOS would refuse or merge with another, and why."""
    seen: dict[str, str] = {}
    for path in [*sorted(folders_of(paths)), *paths]:
        if (twin := seen.setdefault(path.casefold(), path)) != path:
            yield path, f"differs only in case from {twin}, and Windows and macOS would merge the two"
    # One search over all names is much cheaper than three over each.
    if windows_reason("/".join(paths)):
        yield from ((path, reason) for path in paths if (reason := windows_reason(path)))
