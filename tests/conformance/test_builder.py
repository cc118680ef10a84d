"""The committed cases are what the builder makes, and its encoders write what real decoders read."""

import io
import re
import subprocess
import sys
import zipfile
import zlib
from collections import defaultdict

import inflate64
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from octx_conformance.suite import load_suite

from conformance.builder.arrow import arrow_file, arrow_stream
from conformance.builder.definitions.archives import FAR_MATCH, LONG_MATCH
from conformance.builder.deflate import deflate
from conformance.builder.outputs import outputs
from conformance.builder.rules import ROOT
from conformance.builder.samples import ENTITY_1, ENTITY_2, NAME_TABLE, PAGE


@pytest.fixture(scope="module")
def built():
    return {directory / name: data for directory, files in outputs().items() for name, data in files.items()}


def test_committed_files_are_the_built_ones(built):
    committed = {path: path.read_bytes() for root in outputs() for path in root.rglob("*") if path.is_file()}
    stale = sorted(str(path) for path in {*built, *committed} if built.get(path) != committed.get(path))
    assert not stale, "run: python -m conformance.builder"


def test_paths_survive_any_file_system(built):
    for path in built:
        relative = path.relative_to(ROOT)
        assert len(relative.as_posix()) <= 140
        for part in relative.parts:
            assert re.fullmatch(r"[a-z0-9][a-z0-9_.-]*", part)
            assert not re.fullmatch(r"(aux|con|nul|prn|com[0-9]|lpt[0-9])(\..*)?", part)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_git_neither_ignores_nor_converts_them(built):
    def git(*arguments):
        paths = "\n".join(path.relative_to(ROOT).as_posix() for path in built).encode()
        return subprocess.run(["git", *arguments, "--stdin"], input=paths, cwd=ROOT, capture_output=True).stdout

    assert git("check-ignore", "--no-index") == b""  # the wheel leaves out what git ignores
    assert git("check-attr", "text").count(b": text: unset\n") == len(built)


@pytest.mark.parametrize("module", ["conformance.builder.outputs", "octx_conformance.cli"])
def test_independent_of_our_implementation(module):
    script = f"import sys, {module}; sys.exit('octx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


def test_no_case_is_a_copy_of_another():
    by_input = defaultdict(list)
    for case in load_suite().cases:
        archives = [path.read_bytes() for path in case.folder.glob("*.octx")]
        key = (case.operation, case.rule_set, archives, case.directory, case.destination, case.steps)
        by_input[repr(key)].append(case.id)
    assert [ids for ids in by_input.values() if len(ids) > 1] == []
    assert len(by_input) >= 400


def test_zipfile_reads_the_valid_archives():
    cases = [case for case in load_suite().named("archive") if case.expect["valid"] and "deflate64" not in case.id]
    assert cases
    for case in cases:
        with zipfile.ZipFile(case.folder / "package.octx") as archive:
            assert archive.testzip() is None, case.id


@settings(deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.binary(max_size=20), st.integers(1, 300)), max_size=5))
def test_deflate_round_trips(runs):
    data = b"".join(text * times for text, times in runs)
    assert zlib.decompress(deflate(data), -15) == data
    assert inflate64.Inflater().inflate(deflate(data, wide=True)) == data


@pytest.mark.parametrize("package", [LONG_MATCH, FAR_MATCH], ids=["long", "far"])
def test_deflate64_cases_need_a_deflate64_decoder(package):
    stream = deflate(package.files[PAGE], wide=True)
    assert inflate64.Inflater().inflate(stream) == package.files[PAGE]
    with pytest.raises(zlib.error):
        zlib.decompress(stream, -15)


@pytest.mark.parametrize(
    ("reader", "data"),
    [
        pytest.param(pa.ipc.open_file, arrow_file(NAME_TABLE, batches=[1, 0, 1]), id="batches"),
        pytest.param(pa.ipc.open_file, arrow_file(NAME_TABLE, codec="lz4"), id="lz4"),
        pytest.param(pa.ipc.open_file, arrow_file(NAME_TABLE, codec="zstd"), id="zstd"),
        pytest.param(pa.ipc.open_stream, arrow_stream(NAME_TABLE), id="stream"),
    ],
)
def test_pyarrow_reads_the_tables(reader, data):
    table = reader(io.BytesIO(data)).read_all()
    table.validate(full=True)
    assert table.schema.field("vector") == pa.field("vector", pa.list_(pa.float32(), 3), nullable=False)
    assert table["record_id"].to_pylist() == [ENTITY_1, ENTITY_2]
    assert table["vector"].to_pylist() == [[1, 0, 0], [0, 1, 0]]
