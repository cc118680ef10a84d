"""Opening, validating and unpacking, beyond the verdicts that the conformance suite holds."""

import json
import os
import pickle
import random
import shutil
import subprocess
import unicodedata
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

import octx
from tests.core.builders import documents, entries, pack, rezip, structured_workspace, tree, write

BIG = "extensions/com.example/1.0/big.bin"


@pytest.fixture
def built():
    return pack({"知识/页面.md": "# 页面\n" + "正文 text " * 20_000, "café.md": "# Café\n"})


@pytest.mark.parametrize(
    "command",
    [
        "zip -qr ../again.zip .",
        "zip -qr -fz ../again.zip .",
        "zip -qr - . | cat > ../again.zip",
        "7z a -tzip ../again.zip .",
        "7z a -tzip -mm=Deflate64 ../again.zip .",
        "jar cfM ../again.zip .",
    ],
)
def test_a_package_survives_other_archivers(built, command):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")
    write(octx.unpack_octx(built.output, "out"), {"__MACOSX/._manifest.json": "x", ".DS_Store": "x"})
    subprocess.run(
        command, shell=True, cwd="out", check=True, capture_output=True, env=os.environ | {"LC_ALL": "C.UTF-8"}
    )
    report = octx.validate_octx("again.zip")
    assert (report.package_digest, report.issue_codes) == (built.package_digest, {"OCTX_FILE_UNLISTED"})
    assert tree(octx.unpack_octx("again.zip", "back")) == entries(built.output)


@pytest.mark.parametrize(
    "respell",
    [
        lambda name: f"pkg/{name}",
        lambda name: f"./{name}",
        lambda name: name.replace("/", "\\"),
        lambda name: unicodedata.normalize("NFD", name),
    ],
)
def test_repack_mends_misspelled_names(built, respell):
    rezip("odd.zip", {respell(name): raw for name, raw in entries(built.output).items()} | {respell("knowledge/"): b""})
    report = octx.validate_octx("odd.zip")
    assert not report.valid and "`octx repack` mends that" in str(report)
    assert octx.repack_octx("odd.zip", "odd.zip") == built.package_digest
    assert Path("odd.zip").read_bytes() == built.output.read_bytes()


def test_repack_refuses_what_is_unsafe_or_invalid(built):
    files = entries(built.output)
    with pytest.raises(octx.OctxSecurityError):
        octx.repack_octx(rezip("a.zip", files | {"../evil": ""}), "out.octx")
    with pytest.raises(octx.OctxValidationError):
        octx.repack_octx(rezip("b.zip", files | {"knowledge/café.md": ""}), "out.octx")
    assert not Path("out.octx").exists()


def test_a_folder_converted_to_crlf_says_so(built):
    folder = octx.unpack_octx(built.output, "out")
    report = octx.validate_octx(
        write(folder, {name: raw.replace(b"\n", b"\r\n") for name, raw in tree(folder).items()})
    )
    assert [issue.code for issue in report.issues] == ["OCTX_FILE_DIGEST_MISMATCH"] * 2
    assert all("only its line endings differ" in issue.message for issue in report.issues)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda raw: raw[:-200], "cut short"),
        (lambda _: b"\n<!DOCTYPE html><h1>404</h1>", "HTML"),
        (lambda _: b"", "empty"),
    ],
)
def test_a_file_that_is_no_package_says_what_it_is(built, damage, words):
    built.output.write_bytes(damage(built.output.read_bytes()))
    assert words in octx.validate_octx(built.output).issues[0].message
    with pytest.raises(octx.OctxFormatError, match=words):
        octx.open_octx(built.output)


def test_the_package_gives_copies_and_only_listed_files(built):
    with octx.open_octx(rezip("more.zip", entries(built.output) | {"stray.txt": "x"})) as package:
        package.manifest["asset"]["name"] = "changed"
        assert (package.source_kind, package.manifest["asset"]["name"]) == ("zip", "docs")
        assert package.available_paths - set(package.files) == {"manifest.json", "stray.txt"}
        for read in (package.read_payload, package.open_payload):
            with pytest.raises(KeyError):
                read("stray.txt")
    with pytest.raises(octx.OctxUsageError, match="closed"):
        package.read_payload("knowledge/café.md")


def test_a_swapped_archive_still_reads_as_validated(built):
    with octx.open_octx(built.output) as package:
        os.replace(rezip("other.zip", {"manifest.json": "{}"}), built.output)
        assert package.read_payload("knowledge/café.md").endswith("# Café\n".encode())


@pytest.mark.parametrize("validate", [True, False])
def test_no_changed_byte_of_a_large_file_is_ever_returned(validate):
    data = random.Random(1).randbytes(7_000_000)
    folder = write(Path("ws"), {"knowledge/a.md": "", BIG: data})
    octx.create_octx(folder)
    with octx.open_octx(folder, validate=validate) as package:
        write(folder, {BIG: data[:5_000_000] + b"!" + data[5_000_001:], "knowledge/a.md": "swapped"})
        seen = b""
        with pytest.raises(octx.OctxIntegrityError):
            stream = package.open_payload(BIG)
            while block := stream.read(500_000):
                seen += block
        assert data.startswith(seen)
        with pytest.raises(octx.OctxIntegrityError):
            list(package.iter_documents())


def test_one_run_reports_every_layer_and_the_cap_keeps_the_verdict():
    records = structured_workspace(5, "chunk.content")
    for chunk in records["chunks"][:3]:
        chunk["text"] = ""
    octx.write_structure("ws", **records)
    write(Path("ws"), {"knowledge/index.md": "no heading"})
    with pytest.raises(octx.OctxValidationError) as caught:
        octx.create_octx("ws")
    report = caught.value.report
    assert [(issue.path, issue.line) for issue in report.issues if "DEPENDENCY" not in issue.code] == [
        ("knowledge/index.md", 1),
        *(("data/chunks.jsonl", line) for line in (1, 2, 3)),
    ]
    assert all(issue.remedy for issue in report.issues)
    with pytest.raises(octx.OctxValidationError) as caught:
        octx.create_octx("ws", limits=octx.ArchiveLimits(max_issues=1))
    capped = caught.value.report
    assert (len(capped.issues), capped.truncated) == (1, True)
    assert [layer.valid for _, layer in capped.layers] == [False] * 3


def test_nothing_is_said_about_the_content_of_a_file_that_fails_its_hash():
    structured_workspace()
    files = entries(octx.create_octx("ws").output)
    report = octx.validate_octx(rezip("bad.zip", files | {"data/chunks.jsonl": "not json\n\n"}))
    assert report.issue_codes == {"OCTX_FILE_DIGEST_MISMATCH", "OCTX_CAPABILITY_DEPENDENCY_INVALID"}


def test_the_rule_set_comes_from_the_caller_the_environment_or_the_package(monkeypatch):
    records = structured_workspace()
    records["chunks"].append(records["chunks"][0] | {"id": octx.new_id(), "ordinal": 7})
    octx.write_structure("ws", **records)
    output = octx.create_octx("ws", rules="sag").output
    report = octx.validate_octx(output)
    assert report.rules == "core"
    assert report.format.valid is True
    assert report.valid is False
    assert "the `sag` rules accept this Package" in report.issues[0].message
    monkeypatch.setenv("OCTX_RULES", "sag")
    assert (octx.validate_octx(output).valid, octx.validate_octx(output, rules="core").valid) == (True, False)
    monkeypatch.setenv("OCTX_RULES", "lax")
    with pytest.raises(octx.OctxUsageError, match="core or sag"):
        octx.validate_octx(output)


def test_unpack_writes_everything_or_nothing(built):
    write(Path(), {"full/mine.txt": "mine"})
    rezip("bad.zip", entries(built.output) | {"knowledge/café.md": "changed"})
    before = sorted(Path().rglob("*"))
    with pytest.raises(FileExistsError):
        octx.unpack_octx(built.output, "full")
    with pytest.raises(octx.OctxValidationError):
        octx.unpack_octx("bad.zip", "deep/er/out")
    assert sorted(Path().rglob("*")) == before


def test_unpack_into_the_current_folder_keeps_that_folder(built, monkeypatch):
    os.mkdir("here")
    monkeypatch.chdir("here")
    octx.unpack_octx(built.output, ".")
    assert tree(Path()) == entries(built.output)


def test_text_is_deflated_within_the_ratio_that_sag_accepts_and_arrow_is_aligned():
    structured_workspace(300, "chunk.content")
    write(
        Path("ws"),
        {"extensions/com.example/1.0/zeros": bytes(5_000_000), "extensions/com.example/1.0/few": bytes(90_000)},
    )
    output = octx.create_octx("ws").output
    with zipfile.ZipFile(output) as archive:
        assert archive.testzip() is None
        assert archive.getinfo("data/chunks.jsonl").compress_type == zipfile.ZIP_DEFLATED
        assert max(info.file_size / info.compress_size for info in archive.infolist()) <= 100
    assert output.read_bytes().index(b"ARROW1") % 64 == 0


def test_recover_saves_the_readable_pages_under_new_ids():
    built = pack({"a.md": "# A\n", "b.md": "# B\n", "c.md": "# C\n", "d.md": "# D\n", "index.md": "# I\n- [a](a.md)\n"})
    files = entries(built.output) | {"knowledge/b.md": "---\nbad: yaml: here\n---\nText.\n", "knowledge/c.md": b"\xff"}
    files |= {"../evil.md": "evil", "knowledge/unlisted.md": "evil"}
    with zipfile.ZipFile(
        rezip("bad.zip", {name: raw for name, raw in files.items() if name != "knowledge/d.md"}), "a"
    ) as archive:
        link = zipfile.ZipInfo("knowledge/d.md")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, "evil")
    result = octx.recover_octx("bad.zip", "rescued", output="rescued.octx")
    assert {name: doc.body for name, doc in documents(result).items()} == {
        "a.md": "# A\n",
        "b.md": files["knowledge/b.md"],
    }
    assert set(result.summary.left_out) == {"../evil.md", "knowledge/unlisted.md", "knowledge/c.md", "knowledge/d.md"}
    assert not set(result.document_ids.values()) & set(built.document_ids.values())
    assert (
        json.loads(entries(result.output)["manifest.json"])["asset"]["derived_from"]["package_digest"]
        == built.package_digest
    )
    assert not any(b"evil" in raw for raw in tree(Path("rescued")).values())


def test_recover_leaves_nothing_when_it_fails(built):
    with pytest.raises(octx.OutputExistsError):
        octx.recover_octx(built.output, "rescued", output=built.output)
    with pytest.raises(octx.OctxValidationError):
        octx.recover_octx(rezip("none.zip", {"a.txt": ""}), "rescued", output="new.octx")
    assert not Path("rescued").exists()


def test_every_error_survives_pickling(built):
    report = octx.validate_octx("no such file")
    kinds = [kind for kind in vars(octx.errors).values() if isinstance(kind, type) and issubclass(kind, octx.OctxError)]
    for kind in kinds:
        error = kind("why", report, path="p") if kind is octx.OctxValidationError else kind("why", path="p")
        copy = pickle.loads(pickle.dumps(error))
        assert type(copy) is kind
        assert str(copy) == str(error)
        assert copy.code == error.code
        assert vars(copy) == vars(error)
        assert getattr(octx, kind.__name__) is kind
    assert len(kinds) > 10


def test_a_payload_stream_can_seek():
    structured_workspace(1500, "chunk.content", dimensions=1024)
    with (
        octx.open_octx(octx.create_octx("ws").output) as package,
        package.open_payload("vectors/chunk_content.arrow") as stream,
    ):
        assert pa.ipc.open_file(stream).read_all().equals(package.read_vector_table("chunk_content"))


def test_arrow_files_from_before_the_continuation_marker_are_read():
    structured_workspace(target="chunks")
    table = pa.ipc.open_file(Path("ws/vectors/chunks.arrow").read_bytes()).read_all()
    with pa.ipc.new_file(
        "ws/vectors/chunks.arrow", table.schema, options=pa.ipc.IpcWriteOptions(use_legacy_format=True)
    ) as writer:
        writer.write_table(table)
    with octx.open_octx(octx.create_octx("ws").output) as package:
        assert package.read_vector_table("chunks").equals(table)
