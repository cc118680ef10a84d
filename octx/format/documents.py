"""Concept Documents: UTF-8 Markdown whose frontmatter has a type and an ID."""

from dataclasses import dataclass
from typing import Any

from octx.errors import OctxFormatError
from octx.format import frontmatter
from octx.format.catalogue import Code
from octx.format.ids import is_id
from octx.format.limits import ArchiveLimits
from octx.format.report import Findings


@dataclass(frozen=True)
class Document:
    """A Concept Document: its frontmatter as JSON data, the text after it, and the bytes of the whole file."""

    path: str
    metadata: dict[str, Any]
    body: str
    raw: bytes

    @property
    def id(self) -> str | None:
        """`octx.document_id`. None only in a Package that was not validated."""
        return document_id(self.metadata)


def decode(raw: bytes, path: str) -> str:
    """Decode Markdown.

    Raises:
        OctxFormatError: It is not UTF-8.
    """
    try:
        return raw.decode()
    except UnicodeDecodeError as error:
        before = raw[: error.start].decode()
        raise OctxFormatError(
            f"the file is not UTF-8 (byte 0x{raw[error.start]:02x})",
            code=Code.DOCUMENT_FRONTMATTER.value,
            path=path,
            line=frontmatter.line_at(before, len(before)),
        ) from None


def read_metadata(raw: bytes, path: str, limits: ArchiveLimits) -> tuple[dict[str, Any], int]:
    """Parse a document's frontmatter, and give the offset of its body.

    Raises:
        OctxFormatError: It is not UTF-8, or does not open with a YAML mapping.
        OctxResourceLimitError: The frontmatter passes a limit.
    """
    if not raw.isascii():
        decode(raw, path)
    if span := frontmatter.locate(raw):
        start, end, body = span
        text = raw[start:end].decode()
        metadata = frontmatter.load(text, path, limits)
        if not text.isascii() and not _is_complete(metadata):
            # In YAML 1.1, a required key may follow a U+2028 or end at one.
            older = frontmatter.load_as_yaml_1_1(text, limits)
            metadata = older if _is_complete(older) else metadata
        if isinstance(metadata, dict):
            return metadata, body
    message = "the document does not open with a YAML mapping between two --- lines"
    raise OctxFormatError(message, code=Code.DOCUMENT_FRONTMATTER.value, path=path, line=1)


def read_document(raw: bytes, path: str, limits: ArchiveLimits) -> Document:
    """Parse a whole document. Raises what `read_metadata` does."""
    metadata, body = read_metadata(raw, path, limits)
    return Document(path, metadata, raw[body:].decode(), raw)


def document_id(metadata: dict[str, Any]) -> str | None:
    """The document's ID, if it has a valid one."""
    namespace = metadata.get("octx")
    value = namespace.get("document_id") if isinstance(namespace, dict) else None
    return value if is_id(value) else None


def _has_type(metadata: dict[str, Any]) -> bool:
    kind = metadata.get("type")
    return isinstance(kind, str) and kind != ""


def _is_complete(metadata: Any) -> bool:
    return isinstance(metadata, dict) and _has_type(metadata) and document_id(metadata) is not None


def check_metadata(metadata: dict[str, Any], path: str, found: Findings) -> str | None:
    """Check the two required keys, and return the document's ID if it is valid."""
    if not _has_type(metadata):
        found.error(Code.DOCUMENT_TYPE_REQUIRED, "`type` is not a non-empty string", path, 1)
    if not (identity := document_id(metadata)):
        found.error(Code.DOCUMENT_ID_INVALID, "`octx.document_id` is not a lowercase, hyphenated UUIDv7", path, 1)
    return identity
