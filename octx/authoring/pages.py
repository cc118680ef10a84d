"""Complete one page: splice the missing keys into its frontmatter, and change nothing else unreported."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from octx.authoring import yaml_text
from octx.authoring.fingerprints import Fingerprint
from octx.authoring.header import BOM, Header, no_header, read_header
from octx.authoring.portable_yaml import portable
from octx.authoring.titles import find_title
from octx.authoring.yaml_text import Edit, Node
from octx.container.compression import zlib
from octx.container.loose_files import changed_meanwhile, file_blocks, size_of
from octx.errors import OctxFormatError
from octx.format.catalogue import Code
from octx.format.documents import decode, document_id
from octx.format.frontmatter import line_at, locate
from octx.format.limits import ArchiveLimits
from octx.quoting import yaml_quoted

# Holds the ID's place until it is known. YAML cannot contain this character.
_ID_SLOT = "\0"
_NO_MARK = Fingerprint("")
_DRAFT = {"draft": ("true", "yes", "on", "1"), "published": ("false", "no", "off")}


class PageFile(NamedTuple):
    """The file that holds a page's bytes, and what it held when the page was made.

    Attributes:
        kept: Its bytes, if they are few enough to keep.
    """

    file: str
    size: int
    crc: int
    kept: bytes | None

    def read(self) -> bytes:
        """The same bytes again.

        Raises:
            OctxIntegrityError: The file has changed.
        """
        if self.kept is not None:
            return self.kept
        raw = b"".join(file_blocks(self.file, self.size))
        if zlib.crc32(raw) != self.crc:
            raise changed_meanwhile(self.file)
        return raw


@dataclass(slots=True)
class Page:
    """A page on its way into a Package.

    Attributes:
        name: The file, as its author knows it.
        path: Its path in the Package.
        origin: The bytes that it has in the source, or the file that has them.
        head: Its completed frontmatter. A reserved file has none, and is all body.
        start: Where in `raw` its body starts.
        written_id: The ID that its own frontmatter gives.
        converted: Each change other than an added key.
        is_complete: Its frontmatter needed no change.
        rewritten: Its body, if links in it had to change.
        is_own: It is the workspace's own, and comes from no source.
        mark: The fingerprint of `raw`. Its `packed` is not known yet.
    """

    name: str
    path: str
    origin: bytes | PageFile
    head: bytes = b""
    start: int = 0
    written_id: str | None = None
    is_draft: bool = False
    converted: tuple[str, ...] = ()
    is_complete: bool = True
    rewritten: bytes | None = None
    is_own: bool = False
    mark: Fingerprint = _NO_MARK

    @property
    def raw(self) -> bytes:
        """The bytes that it has in the source."""
        return self.origin if isinstance(self.origin, bytes) else self.origin.read()

    @property
    def body(self) -> bytes:
        """What follows the frontmatter."""
        return self.rewritten or self.raw[self.start :]

    def packed(self, identity: str | None) -> bytes:
        """The bytes to pack, given the page's ID."""
        if self.is_complete and not self.rewritten:
            return self.raw
        head = self.head.replace(_ID_SLOT.encode(), (identity or "").encode())
        return b"".join((head, self.rewritten or memoryview(self.raw)[self.start :]))

    @property
    def is_plain(self) -> bool:
        """Whether it only gains keys and an ID, so that `reused_page` can restore it from its packed form."""
        return bool(self.head) and not (self.converted or self.is_draft or self.written_id or self.is_own)


class PackedPage(NamedTuple):
    """A page with its ID, as the content of a file."""

    page: Page
    identity: str | None

    @property
    def size(self) -> int:
        """That of `read()`."""
        page = self.page
        body = len(page.rewritten) if page.rewritten else size_of(page.origin) - page.start
        return len(page.head.replace(_ID_SLOT.encode(), (self.identity or "").encode())) + body

    def read(self) -> bytes:
        """The bytes to pack."""
        return self.page.packed(self.identity)


def reused_page(name: str, path: str, raw: bytes, packed: bytes, identity: str) -> Page:
    """What `complete_page` gave for a plain page, from the bytes that were then packed. It parses no YAML."""
    _, _, body = locate(packed) or (0, 0, 0)
    head = packed[:body].replace(identity.encode(), _ID_SLOT.encode())
    return Page(name, path, raw, head, len(raw) - len(packed) + body, is_complete=False)


def check_text(raw: bytes, name: str) -> None:
    """Raise `OctxFormatError` unless the page is UTF-8."""
    # UTF-16 without a BOM can pass as UTF-8 with a NUL beside each letter.
    if raw.startswith((b"\xff\xfe", b"\xfe\xff")) or raw.count(0, 0, 64) > len(raw[:64]) // 4:
        raise OctxFormatError(
            "the file is not UTF-8 but UTF-16", code=Code.DOCUMENT_FRONTMATTER.value, path=name, line=1
        )
    if not raw.isascii():
        decode(raw, name)


def complete_page(
    name: str, path: str, raw: bytes, limits: ArchiveLimits, *, convert: bool, salvage: bool = False
) -> Page:
    """Prepare a Concept Document.

    Args:
        convert: Also convert TOML and JSON, and quote what YAML 1.1 readers would refuse.
        salvage: Replace the page's ID, and keep frontmatter that cannot be packed as part of the body.

    Raises:
        OctxError: The page cannot be packed. It names the line.
    """
    check_text(raw, name)
    try:
        header = portable(read_header(raw, name, limits, convert=convert), name, limits)
        return _complete(name, path, raw, header, convert, salvage)
    except OctxFormatError:
        if not salvage:
            raise
    header = no_header(raw)._replace(converted=("unreadable frontmatter kept as text",))
    return _complete(name, path, raw, header, convert, salvage)


def _complete(name: str, path: str, raw: bytes, header: Header, convert: bool, new_id: bool) -> Page:
    text, converted = header.text, list(header.converted)
    root = yaml_text.tree(header.events) if header.events else None
    splice = _Splice(name, header, root)
    splice.add_type()
    if header.data.get("title") in (None, ""):
        stem = name.rpartition("/")[2].rpartition(".")[0]
        splice.set("title", yaml_quoted(find_title(raw[header.body :]) or stem or name))
    written_id = None if new_id else document_id(header.data)
    if not written_id:
        splice.add_id(replace=new_id)
    if convert and root:
        for node in yaml_text.refused_by_old_readers(root):
            splice.quote(node)
        if "\t" in text and (text := yaml_text.tabs_to_spaces(text, header.events)) != header.text:
            converted.append("tabs in frontmatter to spaces")
    if edits := splice.edits():
        text = yaml_text.apply(text, edits)
    if edits or converted:
        # A closing line that was plain keeps its own line end, or its lack of one.
        closing = raw[raw.rfind(b"---", 0, header.body) : header.body] if root and not header.converted else b""
        head = f"---{header.eol}{text}".encode() + (closing or f"---{header.eol}".encode())
        # A lone CR would join the body's first LF as one line end.
        if head.endswith(b"\r") and raw.startswith(b"\n", header.body):
            head += b"\n"
        head = BOM + head if raw.startswith(BOM) else head
    else:
        head = raw[: header.body]
    changes, is_complete = (*converted, *splice.quotings), head == raw[: header.body]
    return Page(name, path, raw, head, header.body, written_id, _is_draft(header.data), changes, is_complete)


def _is_draft(metadata: dict[str, Any]) -> bool:
    """`draft: true`, or Jekyll's `published: false`, in any spelling that a site generator takes."""
    return any(str(value).lower() in words for key, value in metadata.items() if (words := _DRAFT.get(key.lower())))


class _Splice:
    """The edits to one header."""

    def __init__(self, name: str, header: Header, root: Node | None) -> None:
        self.quotings: list[str] = []
        self._name, self._header, self._root = name, header, root
        self._edits: dict[Node, Edit] = {}
        self._added: list[str] = []
        self._is_flow = bool(root and root.event.flow_style)

    def edits(self) -> list[Edit]:
        edits, root, end = list(self._edits.values()), self._root, len(self._header.text)
        if self._added and root and self._is_flow:
            edits.append(yaml_text.insert_first(root, ", ".join(self._added), ""))
        elif self._added:
            indent = " " * root.event.end_mark.column if root else ""
            edits.append((end, end, "".join(indent + line + self._header.eol for line in self._added)))
        return edits

    def set(self, key: str, value: str) -> None:
        if key in self._header.data:
            self._fill(value, key)
        else:
            self._added.append(f"{key}: {value}")

    def quote(self, node: Node) -> None:
        if node not in self._edits:
            self._replace(node, yaml_quoted(node.event.value))
            self.quotings.append(f"quoted `{node.event.value[:40]}` on line {self._line(node)}")

    def add_type(self) -> None:
        kind = self._header.data.get("type")
        if kind in (None, ""):
            self.set("type", "Document")
        elif isinstance(kind, list | dict):
            raise self._error(Code.DOCUMENT_TYPE_REQUIRED, "`type` must be one text value, not several", "type")
        elif not self._node("type").event.style and not _is_text_to_all(kind):
            self.quote(self._node("type"))

    def add_id(self, replace: bool) -> None:
        namespace, entry = self._header.data.get("octx"), f"document_id: {_ID_SLOT}"
        if "octx" not in self._header.data and not self._is_flow:
            self._added += ["octx:", f"  {entry}"]
        elif namespace is None:
            self.set("octx", f"{{{entry}}}")
        elif not isinstance(namespace, dict):
            raise self._error(Code.DOCUMENT_ID_INVALID, "`octx` must be a mapping: OCTX keeps the ID there", "octx")
        elif "document_id" not in namespace:
            self._edits[self._node("octx")] = yaml_text.insert_first(self._node("octx"), entry, self._header.eol)
        elif replace or namespace["document_id"] in (None, ""):
            self._fill(_ID_SLOT, "octx", "document_id")
        else:
            message = "`octx.document_id` is not a lowercase, hyphenated UUIDv7"
            raise self._error(Code.DOCUMENT_ID_INVALID, message, "octx", "document_id")

    def _node(self, *keys: str) -> Node:
        node = self._root
        for key in keys:
            node = node and node.get(key)
        assert node  # the data has these keys
        return node

    def _fill(self, value: str, *keys: str) -> None:
        node = self._node(*keys)
        if node.start == node.end and not self._header.text[: node.start].rstrip().endswith(":"):
            raise self._error(Code.DOCUMENT_FRONTMATTER, f"`{keys[-1]}` needs a colon after it", *keys)
        self._replace(node, value)

    def _replace(self, node: Node, value: str) -> None:
        self._edits[node] = yaml_text.replace(node, self._header.text, value)

    def _line(self, node: Node) -> int:
        return self._header.first_line - 1 + line_at(self._header.text, node.start)

    def _error(self, code: Code, message: str, *keys: str) -> OctxFormatError:
        return OctxFormatError(message, code=code.value, path=self._name, line=self._line(self._node(*keys)))


def _is_text_to_all(value: Any) -> bool:
    """Whether YAML 1.1 and 1.2 both read this plain scalar as a string."""
    try:
        return isinstance(value, str) and isinstance(yaml_text.old_reading(value), str)
    except (ValueError, OverflowError):
        return False
