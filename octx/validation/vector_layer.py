"""The vectors layer: its declaration, then each Arrow file. Only coverage has to wait for the structure."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from octx.errors import OctxError
from octx.format.catalogue import Code
from octx.format.paths import CAPABILITY_FILES, VECTOR_CONFIG, VECTOR_PROFILES, VECTORS
from octx.format.report import Findings
from octx.format.sag_limits import SagLimits
from octx.format.strict_json import parse_json
from octx.format.structure import Structure
from octx.format.vector_declarations import VectorFile, check_config, check_coverage, check_profiles
from octx.payloads import Payloads
from octx.validation.format_layer import check_hashes
from octx.validation.reading import check_file

_LAYOUTS = {VECTOR_CONFIG: check_config, VECTOR_PROFILES: check_profiles}


class VectorScan(NamedTuple):
    """What the files of the capability gave. It can come from another process, and needs no pyarrow.

    Attributes:
        found: The issues of this layer.
        integrity: Missing and damaged files, which count against the format layer.
        rows: The record IDs in each Arrow file that could be read.
    """

    found: Findings
    integrity: Findings
    rows: dict[VectorFile, set[str]]

    def finish(self, structure: Structure | None, sag: SagLimits | None) -> None:
        """Compare the rows with the records, where those could all be read."""
        for declared, rows in self.rows.items():
            if sag:
                sag.vectors(declared.path, len(rows) * declared.dimensions)
            if structure and structure.is_whole:
                check_coverage(rows, structure.vector_ids(declared.kind), declared, self.found)


class VectorReader:
    """Reads every file of the capability. It shares nothing with the other layers, so it can run beside them."""

    def __init__(self, payloads: Payloads, limit: int) -> None:
        self._found, self._integrity = Findings(limit), Findings(limit)
        self._payloads = payloads
        self._unread = [path for path in CAPABILITY_FILES[VECTORS] if path in payloads.manifest.hashes]

    def read(self) -> VectorScan:
        """Check the declaration, each Arrow file that it names, and the hashes of the remaining files."""
        # Importing pyarrow is slow, so it happens beside the other layers too.
        from octx.format.arrow_framing import ArrowFile
        from octx.format.vector_tables import check_table

        def check_arrow(declared: VectorFile, blocks: Iterator[bytes], found: Findings) -> set[str] | None:
            payloads, path = self._payloads, declared.path
            reread = partial(payloads.container.blocks, path)
            return check_table(ArrowFile(blocks, payloads.size(path), path, payloads.limits, reread), declared, found)

        scan = VectorScan(self._found, self._integrity, {})
        for declared in self._declared_files():
            self._unread.remove(declared.path)
            check = partial(check_arrow, declared)
            rows = check_file(self._payloads, declared.path, check, self._found, self._integrity)
            if rows is not None:
                scan.rows[declared] = rows
        check_hashes(self._payloads, self._unread, self._integrity)
        return scan

    def _declared_files(self) -> list[VectorFile]:
        declarations = [path for path in _LAYOUTS if path in self._unread]
        if not declarations:
            self._found.error(Code.CAPABILITY_FILE_REQUIRED, f"vectors needs {VECTOR_CONFIG} or {VECTOR_PROFILES}")
        elif len(declarations) > 1:
            message = f"a Package holds one vector layout, and this one also has {VECTOR_PROFILES}"
            self._found.error(Code.VECTOR_CONFIG_INVALID, message, VECTOR_CONFIG)
        else:
            self._unread.remove(path := declarations[0])
            check = partial(self._check_declaration, path)
            return check_file(self._payloads, path, check, self._found, self._integrity) or []
        return []

    def _check_declaration(self, path: str, blocks: Iterator[bytes], found: Findings) -> list[VectorFile]:
        limits = self._payloads.limits
        if self._payloads.size(path) > limits.max_declaration_size:
            raise limits.exceeded("declaration_size", path)
        try:
            declaration = parse_json(b"".join(blocks), path, limits)
        except OctxError as error:
            if error.code != Code.RESOURCE_LIMIT:
                found.error(Code.VECTOR_CONFIG_INVALID, "the declaration cannot be read", path)
            raise
        files = _LAYOUTS[path](declaration, self._payloads.manifest.hashes, found)
        if any(file.dimensions > limits.max_arrow_dimension for file in files):
            raise limits.exceeded("arrow_dimension", path)
        return files
