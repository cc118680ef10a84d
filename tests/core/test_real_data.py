"""Real documentation sites, Packages that SAG exported, and PyPI octx as a black box."""

import json
import shutil
from pathlib import Path

import pytest

import octx
from tests.core.builders import PROSE, documents, entries, pack, release, run_json, structured_workspace, tree, write
from tests.core.test_producing import CHAT

CORPORA = ["docusaurus", "hugo", "jekyll", "mdbook", "vitepress-zh", "zola"]
CORPORA += [f"okf/{name}" for name in ("acme_retail", "crypto_bitcoin", "ga4", "stackoverflow")]
SAG_PACKAGES = ["sag-rebuild-required", "sag-source-1.0.0", "sag-source-1.0.1"]


def assert_accepted(peer, result):
    code, report = run_json("validate", result.output, command=[peer])
    assert (code, report["fully_validated"]) == (0, True), report["issues"]


def undone(text):
    """Text without the differences that renaming makes in links."""
    for old, new in ((b".page.md", b".md"), (b".markdown", b".md"), (b".mdx", b".md")):
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize("name", CORPORA)
def test_a_real_site_packs_whole_and_its_release_follows_it(shared, peer, name):
    source = tree(shared / "data/corpora" / name)
    first = pack(source)
    assert tree(Path("docs")) == source
    assert_accepted(peer, first)
    assert tree(octx.unpack_octx(first.output, "out")) == entries(first.output)
    packed = {undone(path.encode()): undone(raw) for path, raw in entries(first.output).items()}
    pages = {path: raw for path, raw in source.items() if path.endswith((".md", ".mdx", ".markdown"))}
    assert len(packed) - 1 == len(pages)
    for path, raw in pages.items():
        if "TOML frontmatter to YAML" in first.summary.converted.get(path, ()):
            raw = raw.split(b"+++", 2)[2]
        lines = iter(packed[undone(f"knowledge/{path}".encode())].split())
        assert all(word in lines for word in undone(raw).split()), path

    plain = [path for path in sorted(pages) if f"knowledge/{path}" in first.document_ids]
    edited, moved, deleted = plain[0], plain[len(plain) // 2], plain[-1]
    Path("docs", moved).unlink()
    Path("docs", deleted).unlink()
    write(Path("docs"), {edited: pages[edited] + b"\nEdited.\n", "elsewhere/renamed.md": pages[moved] + b"\nMoved.\n"})
    second = release()
    assert (second.summary.added, second.summary.removed) == ([], [f"knowledge/{deleted}"])
    assert second.summary.moved == {"knowledge/elsewhere/renamed.md": f"knowledge/{moved}"}
    assert f"knowledge/{edited}" in second.summary.changed
    assert set(second.document_ids.values()) == set(first.document_ids.values()) - {
        first.document_ids[f"knowledge/{deleted}"]
    }


@pytest.mark.parametrize("name", SAG_PACKAGES)
def test_what_sag_exports_is_valid_and_repacks_to_its_digest(shared, name):
    source = shared / f"data/sag-packages/{name}.octx"
    report = octx.validate_octx(source)
    assert report.valid is True
    assert report.fully_validated is True
    assert report.issues == ()
    assert octx.sag_refusals(source) == ()
    assert octx.create_octx(octx.unpack_octx(source, "out")).package_digest == report.package_digest


def test_our_recipes_give_the_input_hashes_that_sag_wrote(shared):
    with octx.open_octx(shared / "data/sag-packages/sag-source-1.0.0.octx") as package:
        profiles = json.loads(package.read_payload("vectors/profiles.json"))["profiles"]
        tables = {profile["role"]: package.read_vector_table(profile["role"]) for profile in profiles}
        octx.unpack_octx(package, "ws")
    shutil.rmtree("ws/vectors")
    for profile in profiles:
        rows = tables[profile["role"]].to_pylist()
        model = {key: profile[key] for key in ("model", "model_fingerprint", "normalized", "provider")}
        octx.write_vectors("ws", profile["role"], [(row["record_id"], row["vector"]) for row in rows], model)
    with octx.open_octx(octx.create_octx("ws", derive=True).output) as package:
        ours = {
            profile["role"]: profile
            for profile in json.loads(package.read_payload("vectors/profiles.json"))["profiles"]
        }
        assert ours == {profile["role"]: profile for profile in profiles}
        assert all(package.read_vector_table(role).equals(table) for role, table in tables.items())


def test_the_peer_accepts_awkward_pages_and_both_extensions(peer):
    headers = ["date: 2026-02-30", "op: =", "on: 1\nyes: 2", "a:\tb", "a: [x?y]", "type: 1.0", "<<: {a: 1}", "n: 0x_"]
    pages = {f"{n}.md": f"---\n{header}\n---\n" for n, header in enumerate(headers)}
    pages |= {
        "cr.md": "# A\r\rB\r",
        "bom.md": "\ufeff# A\r\n![i](i.png)",
        "知识.md": "+++\nyes = 1\non = 2\n+++\n",
        "i.png": "png",
    }
    result = pack(pages, images=True, conversations=[CHAT], attachments=[{"source": "docs/cr.md", "document": "0.md"}])
    assert_accepted(peer, result)
    assert run_json("decode", result.output, "--conversations", command=[peer]) == (0, [CHAT])


def test_the_peers_accept_each_vector_layout(peer, old_peer):
    for command, target in ((peer, "chunk.content"), (old_peer, "chunks")):
        structured_workspace(1500, target)
        assert_accepted(command, octx.create_octx("ws", output=f"{target}.octx"))
        shutil.rmtree("ws")


@pytest.mark.parametrize("target", ["chunk.content", "chunks"])
def test_we_accept_what_the_peers_make_and_get_their_digest(peer, old_peer, target):
    structured_workspace(3, target)
    arguments = [
        "--name",
        "N",
        "-o",
        "theirs.octx",
        "--capability",
        "sag-structured=0.1",
        "--capability",
        "vectors=0.1",
    ]
    _, made = run_json("create", "ws", *arguments, command=[old_peer if target == "chunks" else peer])
    report = octx.validate_octx("theirs.octx")
    assert report.valid is True
    assert report.fully_validated is True
    assert report.package_digest == made["package_digest"]
    assert octx.create_octx("ws", output="ours.octx").package_digest == made["package_digest"]


def test_a_workspace_that_the_peer_wrote_keeps_its_ids(peer):
    write(Path("docs"), {"a.md": f"# A\n\n{PROSE}", "b.md": "---\nv: 1.10\n---\nB\n", "gone.md": "# Gone\n"})
    _, theirs = run_json("create", "ws", "--source", "docs", "--name", "N", "-o", "theirs.octx", command=[peer])
    Path("docs/gone.md").unlink()
    Path("docs/a.md").rename("docs/moved.md")
    shutil.copytree("ws", "edited")
    assert octx.create_octx("ws", output="rebuilt.octx").package_digest == theirs["package_digest"]
    ours = octx.create_octx("ws", source="docs", bump="minor")
    ids = theirs["document_ids"]
    assert ours.asset_id == theirs["asset_id"]
    assert ours.document_ids == {"knowledge/moved.md": ids["knowledge/a.md"], "knowledge/b.md": ids["knowledge/b.md"]}
    assert b"v: 1.10" in documents(ours)["b.md"].raw
    write(Path("edited"), {"knowledge/b.md": "by hand"})
    with pytest.raises(octx.OctxValidationError, match=r"b\.md: edited by hand"):
        octx.create_octx("edited", source="docs", bump="minor", output="other.octx")
