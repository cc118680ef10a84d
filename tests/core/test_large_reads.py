"""The paths that only large or many files take."""

import os
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

import octx
from conformance.builder.samples import ENTITIES, EXTENSION_FILE, PLAIN, STRUCTURED
from octx.container.base import BLOCK_SIZE
from tests.core.builders import documents, rezip, structured_workspace, tree, write


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
@pytest.mark.parametrize("overhang", [-1, 0, 1, 2, BLOCK_SIZE + 1])
def test_a_line_may_end_anywhere_near_the_end_of_a_block(ending, overhang):
    first, second = STRUCTURED.files[ENTITIES].splitlines()
    long_line = first.ljust(BLOCK_SIZE + overhang - len(ending)) + ending
    folder = write(Path("package"), STRUCTURED.put(ENTITIES, long_line + second).tree())
    with octx.open_octx(folder) as package:
        assert list(package.iter_entities()) == STRUCTURED.records(ENTITIES)


def test_a_table_is_read_whole_or_not_at_all():
    structured_workspace(count=600, target="chunk.content", dimensions=1024)
    folder = octx.unpack_octx(octx.create_octx("ws").output, "out")
    file = folder / "vectors" / "chunk_content.arrow"
    data = file.read_bytes()
    with octx.open_octx(folder) as package:
        assert package.read_vector_table("chunk_content") == pa.ipc.open_file(data).read_all()
        file.write_bytes(data[:BLOCK_SIZE] + bytes([data[BLOCK_SIZE] ^ 1]) + data[BLOCK_SIZE + 1 :])
        with pytest.raises(octx.OctxIntegrityError):
            package.read_vector_table("chunk_content")


def test_many_files_unpack():
    package = PLAIN
    for number in range(600):
        package = package.put(f"{EXTENSION_FILE}.{number}", str(number))
    archive = rezip("many.octx", package.tree(), zipfile.ZIP_STORED)
    assert tree(octx.unpack_octx(archive, "out")) == package.tree()


def test_a_page_that_changes_during_a_large_build_stops_it():
    """Only so many pages are kept in memory. The others are read again, and must still be what was checked."""
    pages = {f"{number}.md": f"# {number}\n\n{os.urandom(6 * BLOCK_SIZE).hex()}\n" for number in range(3)}
    source = write(Path("docs"), pages)

    def edit(_count, _total):
        with open(source / "2.md", "r+b") as page:
            page.write(b"# X")

    with pytest.raises(octx.OctxIntegrityError, match=r"2\.md: the file changed while it was being read"):
        octx.create_octx(source=source, progress=edit)
    assert os.listdir() == ["docs"]
    assert documents(octx.create_octx(source=source))["2.md"].metadata["title"] == "X"
