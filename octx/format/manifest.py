"""The manifest: what it lists and declares."""

from typing import Any

from octx.errors import OctxFormatError
from octx.format import paths
from octx.format.catalogue import Code
from octx.format.limits import ArchiveLimits
from octx.format.paths import MANIFEST
from octx.format.strict_json import parse_json

FORMAT = {"format": "octx", "format_version": "0.1"}
KNOWN_CAPABILITIES = {paths.STRUCTURED: "0.1", paths.VECTORS: "0.1"}


class Manifest:
    """A parsed manifest that may not be valid: every accessor copes with any shape.

    Attributes:
        data: The JSON object, unknown fields included.
        hashes: The SHA-256 of each listed path.
    """

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        files = data.get("files")
        self.entries: list[tuple[str, Any]] = [
            (entry["path"], entry.get("sha256"))
            for entry in (files if isinstance(files, list) else ())
            if isinstance(entry, dict) and isinstance(entry.get("path"), str)
        ]
        self.hashes: dict[str, str] = dict(self.entries)

    def text(self, *keys: str) -> str | None:
        """The string at that place, if there is one."""
        value: Any = self.data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else None

    @property
    def capabilities(self) -> dict[str, str | None]:
        """Each declared capability with its version."""
        declared = self.data.get("capabilities")
        names = declared if isinstance(declared, dict) else ()
        return {name: self.text("capabilities", name, "version") for name in names}

    @property
    def is_other_format(self) -> bool:
        """Whether it names a format or a version whose rules we do not know."""
        return any(self.data.get(key, value) != value for key, value in FORMAT.items())


def parse_manifest(raw: bytes, limits: ArchiveLimits) -> Manifest:
    """Raises `OctxOpenError` unless `raw` is a JSON object."""
    data = parse_json(raw, MANIFEST, limits, Code.MANIFEST_JSON_INVALID)
    if not isinstance(data, dict):
        raise OctxFormatError("it is not a JSON object", path=MANIFEST)
    return Manifest(data)
