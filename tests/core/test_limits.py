"""Input past each limit is refused, by a process that has 1 GiB of address space."""

import hashlib
import json
import sys
import zipfile
from pathlib import Path

import pytest

import octx
from tests.core.builders import entries, pack, rezip, run_json, structured_workspace

MIB = 2**20
CHUNKS = "data/chunks.jsonl"


def _cap_address_space():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))


# Only Linux enforces this cap. Elsewhere the refusals are checked, but not the memory that they take.
CAP = _cap_address_space if sys.platform == "linux" else None


def refusal(package, *limits):
    code, report = run_json("validate", package, *(f"--limit={limit}" for limit in limits), preexec_fn=CAP)
    assert code == 1
    return next(issue["message"] for issue in report["issues"] if issue["code"] == "OCTX_RESOURCE_LIMIT")


def with_file(files, path, blocks):
    """A sealed Package in which `path` holds `blocks`, which are never all in memory."""
    manifest, running = json.loads(files["manifest.json"]), hashlib.sha256()
    with zipfile.ZipFile("big.octx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(path, "w", force_zip64=True) as entry:
            for block in blocks:
                running.update(block)
                entry.write(block)
        next(entry for entry in manifest["files"] if entry["path"] == path)["sha256"] = running.hexdigest()
        manifest["release"]["package_digest"] = octx.package_digest(manifest)
        for name, raw in (files | {"manifest.json": json.dumps(manifest)}).items():
            if name != path:
                archive.writestr(name, raw)
    return "big.octx"


@pytest.fixture
def package():
    structured_workspace(1500, "chunk.content", dimensions=8)
    return octx.create_octx("ws").output


def test_a_package_with_vectors_validates_under_the_cap(package):
    assert run_json("validate", package, preexec_fn=CAP)[1]["valid"]


@pytest.mark.parametrize(
    ("name", "enough"),
    [
        ("entries", 9),
        ("jsonl_records", 1500),
        ("arrow_dimension", 8),
        ("arrow_batches", 2),
        ("arrow_rows", 1500),
        ("arrow_values", 12_000),
        ("json_depth", 5),
        ("yaml_depth", 2),
    ],
)
def test_a_count_may_reach_its_limit_but_not_pass_it(package, name, enough):
    assert octx.validate_octx(package, limits=octx.ArchiveLimits(**{f"max_{name}": enough})).valid
    assert f"max_{name} of {enough - 1:,}; raise it with --limit {name}=N" in refusal(package, f"{name}={enough - 1}")


@pytest.mark.parametrize(
    "name",
    [
        "file_size",
        "total_uncompressed",
        "jsonl_line_size",
        "manifest_size",
        "document_size",
        "frontmatter_size",
        "declaration_size",
    ],
)
def test_each_size_has_a_limit(package, name):
    assert f"max_{name} of 50;" in refusal(package, f"{name}=50")


def test_an_entry_larger_than_the_memory_is_refused_by_ratio_or_by_line_length(package):
    bomb = with_file(entries(package), CHUNKS, (b"a" * MIB for _ in range(1100)))
    assert "max_compression_ratio" in refusal(bomb)
    assert "max_jsonl_line_size" in refusal(bomb, "compression_ratio=100000")


@pytest.mark.parametrize(
    ("path", "content", "name"),
    [
        (CHUNKS, b'{"a":' * 1_000_000, "json_depth"),
        ("knowledge/a.md", b"---\na: " + b"[" * 900_000 + b"\n---\n", "yaml_depth"),
        ("knowledge/a.md", b"---\n" + b"- " * 400_000 + b"\n---\n", "yaml_depth"),
    ],
    ids=["json", "flow", "block"],
)
def test_deep_nesting_is_refused(package, path, content, name):
    assert f"max_{name}" in refusal(with_file(entries(package), path, [content]), "compression_ratio=100000")


def test_an_entry_that_inflates_past_its_declared_size_is_cut_off():
    files = entries(pack({"a.md": ""}).output)
    raw = Path(with_file(files, "knowledge/a.md", (bytes(MIB) for _ in range(300)))).read_bytes()
    Path("liar.octx").write_bytes(raw.replace((300 * MIB).to_bytes(4, "little"), (100).to_bytes(4, "little")))
    _, report = run_json("validate", "liar.octx", preexec_fn=CAP)
    assert "longer than its declared size" in report["issues"][0]["message"]


def test_very_deep_names_cost_little_memory():
    deep = {f"{letter}/" * 32_000 + "x": "" for letter in "ab"}
    assert run_json("validate", rezip("deep.zip", entries(pack({"a.md": ""}).output) | deep), preexec_fn=CAP)[1][
        "valid"
    ]
