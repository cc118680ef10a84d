"""Files from other producers' libraries. `make writer-fixtures` writes them with the scripts in `writers/`."""

import math
import struct

import pyarrow as pa
import pytest

import octx
from conformance.builder.rules import ROOT
from conformance.builder.samples import CHUNK_1, CHUNK_2, CHUNK_VECTORS, EXAMPLES, SHARED
from tests.core.builders import rezip, tree, write

WRITTEN = ROOT / "tests" / "fixtures" / "writers"
ONE_BATCH = (WRITTEN / "apache-arrow-one-batch.arrow").read_bytes()


@pytest.fixture
def package_with(tmp_path):
    return lambda data: rezip(tmp_path / "a.octx", SHARED.put(CHUNK_VECTORS, data).tree())


@pytest.mark.parametrize(
    "name", ["apache-arrow-one-batch", "apache-arrow-two-batches", "apache-arrow-dictionary", "flechette"]
)
def test_files_from_javascript_read_as_in_pyarrow(package_with, name):
    data = (WRITTEN / f"{name}.arrow").read_bytes()
    with octx.open_octx(package_with(data)) as package:
        table = package.read_vector_table("chunks")
    assert table == pa.ipc.open_file(data).read_all()
    assert table["record_id"].to_pylist() == [CHUNK_1, CHUNK_2]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ((WRITTEN / "apache-arrow-no-rows.arrow").read_bytes(), "VECTOR_COVERAGE"),
        (ONE_BATCH.replace(struct.pack("<f", 1), struct.pack("<f", math.nan)), "VECTOR_VALUE_INVALID"),
        (ONE_BATCH[:-20], "VECTOR_ARROW_INVALID"),
        # The batch once more, which the footer does not name.
        (ONE_BATCH[:360] + ONE_BATCH[8:], "VECTOR_ARROW_INVALID"),
    ],
    ids=["no rows", "NaN", "cut short", "hidden batch"],
)
def test_apache_arrow_files_get_every_check(package_with, data, code):
    assert f"OCTX_{code}" in octx.validate_octx(package_with(data)).issue_codes


def test_limits_hold_for_a_schema_in_the_footer(package_with):
    report = octx.validate_octx(package_with(ONE_BATCH), limits=octx.ArchiveLimits(max_arrow_values=5))
    assert report.issue_codes == {"OCTX_RESOURCE_LIMIT"}


def test_no_damage_to_an_apache_arrow_file_escapes_as_an_exception(package_with):
    for place in range(len(ONE_BATCH)):
        report = octx.validate_octx(package_with(ONE_BATCH[:place] + b"\xf7" + ONE_BATCH[place + 1 :]))
        assert report.format.valid
        assert not [issue for issue in report.issues if "unpack" in issue.message]


@pytest.mark.parametrize("name", ["default", "oldest", "zstd", "sink"])
def test_a_polars_file_gets_the_rules_that_it_breaks(package_with, name):
    report = octx.validate_octx(package_with((WRITTEN / f"polars-{name}.arrow").read_bytes()))
    assert report.issue_codes == {"OCTX_VECTOR_RECORD_ID_SCHEMA", "OCTX_VECTOR_NULL"}


def test_a_polars_file_can_be_read_without_validation(package_with):
    data = (WRITTEN / "polars-default.arrow").read_bytes()
    with octx.open_octx(package_with(data), validate=False) as package:
        assert package.read_vector_table("chunks") == pa.ipc.open_file(data).read_all()


@pytest.mark.parametrize("name", ["whole", "streamed-deflate", "streamed-store"])
def test_fflate_archives_unpack(tmp_path, name):
    assert tree(octx.unpack_octx(WRITTEN / f"fflate-{name}.octx", tmp_path / "out")) == EXAMPLES["vectors"].tree()


def test_create_packs_an_apache_arrow_file(tmp_path):
    workspace = write(tmp_path / "workspace", SHARED.put(CHUNK_VECTORS, ONE_BATCH).files)
    with octx.open_octx(octx.create_octx(workspace, output=tmp_path / "a.octx").output) as package:
        assert package.read_payload(CHUNK_VECTORS) == ONE_BATCH
