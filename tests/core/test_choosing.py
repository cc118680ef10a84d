"""Which files of a source are packed, under which names, and what happens to the links between them."""

import os
import tracemalloc
import unicodedata
from pathlib import Path

import pytest

import octx
from tests.core.builders import documents, entries, notes, pack, problems, release, tree, write

LINKS = "# Contents\n\n- [A](a.md) - the first\n"
LOG = "# Log\n\n## 2026-02-01\n- Second.\n\n## 2026-01-01\n- First.\n"


@pytest.mark.parametrize(
    ("name", "text", "stays"),
    [
        ("index.md", LINKS, True),
        ("sub/index.md", LINKS, True),
        ("index.md", f'---\nokf_version: "0.1"\n---\n{LINKS}\nProse.\n', True),
        ("log.md", LOG, True),
        ("index.md", "---\r\n" + "# note\r\n" * 40 + f"---\n{LINKS}", True),
        ("index.md", LINKS.replace("\n", "\r"), False),
        ("index.md", f'---\nokf_version:\t"1"\n---\n{LINKS}', False),
        ("index.md", f"{LINKS}\nProse.\n", False),
        ("index.md", f"---\ntitle: Home\n---\n{LINKS}", False),
        ("sub/index.md", f'---\nokf_version: "0.1"\n---\n{LINKS}', False),
        ("log.md", "# How to log\n\nProse.\n", False),
        ("log.md", f"---\ntype: Log\n---\n{LOG}", False),
    ],
)
def test_a_reserved_name_that_holds_a_page_is_renamed(name, text, stays):
    result = pack({name: text, "a.md": f"[home](/{name}#top)\n"})
    packed_name = name if stays else name.replace(".md", ".page.md")
    assert entries(result.output)[f"knowledge/{packed_name}"].decode().endswith(text.rpartition("---\n")[2])
    assert (f"knowledge/{packed_name}" in result.document_ids) != stays
    assert documents(result)["a.md"].body == f"[home](/{packed_name}#top)\n"


def test_a_new_name_is_free():
    files = {"index.md": "1", "index.page.md": "2", "a.md": "3", "a.mdx": "4", "a.markdown": "5"}
    bodies = {name: document.body for name, document in documents(pack(files)).items()}
    assert bodies == {"index.page-2.md": "1", "index.page.md": "2", "a.md": "3", "a.page.md": "5", "a.page-2.md": "4"}


def test_links_follow_other_suffixes_and_code_is_left_alone():
    page = """[a](b.markdown) [t](<sub/c d.mdx#x> "T") [e](sub/c%20d.mdx?q) [![i](http://x/i.png)](E.MD) [r][ref]
[](b.markdown) [`](x)`](./b.markdown) <a href="b.markdown">h</a> [web](https://example.com/b.markdown)

> [ref]:
> E.MD

`[code](b.markdown)`

    [indented](b.markdown)
"""
    result = pack({"a.md": page, "b.markdown": "[up](sub/../a.md)", "sub/c d.mdx": "", "E.MD": ""})
    prose, code = page.split("`[code]")
    for old in (".markdown", ".mdx", ".MD"):
        prose = prose.replace(old, ".md")
    expected = prose.replace("com/b.md", "com/b.markdown") + "`[code]" + code
    assert set(documents(result)) == {"a.md", "b.md", "sub/c d.md", "E.md"}
    assert documents(result)["a.md"].body == expected
    assert set(result.summary.converted) == {"a.md", "b.markdown", "sub/c d.mdx", "E.MD"}
    assert not notes(result, "LINK_DEAD")


def test_images_and_dead_links_are_counted():
    result = pack(
        {
            "a.md": "---\nx: 1\n---\n![i](img/i.png)\n\n[gone](gone.md) [b](b) ![j](j.png)\n",
            "b.md": "",
            "img/i.png": b"1",
        }
    )
    assert [(note.path, note.line) for note in notes(result, "IMAGE_LEFT_OUT")] == [("a.md", 4)]
    assert [note.line for note in notes(result, "LINK_DEAD")] == [6, 6]
    assert not any("attachments" in name for name in entries(result.output))


def test_images_go_in_on_request_and_come_out_where_links_point():
    write(Path(), {"secret.png": b"outside"})
    page = '![i](../img/i%201.png) <img src="/img/j.svg"> ![s](../../secret.png) ![e](../.env) ![l](../link.png)\n'
    write(Path("docs"), {"img/i 1.png": b"png", "img/j.svg": b"svg", ".env": b"key"})
    os.symlink(Path("secret.png").absolute(), "docs/link.png")
    result = pack({"sub/a.md": page}, images=True)
    unpacked = tree(octx.unpack_octx(result.output, "out", images=True))
    assert (unpacked["knowledge/img/i 1.png"], unpacked["knowledge/img/j.svg"]) == (b"png", b"svg")
    assert not {b"outside", b"key"} & set(unpacked.values())

    write(Path("docs"), {"sub/a.md": "![i](../img/i%201.png)\n", "img/i 1.png": b"new"})
    with octx.open_octx(release().output) as package:
        assert [package.read_payload(entry["path"]) for entry in octx.attachments.extract(package)] == [b"new"]


LEFT_OUT = {
    ".hidden.md": "hidden",
    "sub/.obsidian/a.md": "hidden",
    "node_modules/x/a.md": "node_modules",
    "build/a.md": ".gitignore",
    "sub/private.md": ".octxignore",
    "draft.md": "draft",
    "toml-draft.md": "draft",
}


@pytest.fixture
def cluttered():
    files = dict.fromkeys(LEFT_OUT, "") | {"a.md": "", "keep.tmp.md": "", "private.md": ""}
    files |= {"draft.md": "---\ndraft: true\n---\n", "toml-draft.md": "+++\ndraft = true\n+++\n"}
    return files | {".gitignore": "\ufeffbuild/\r\n*.tmp.md\r\n!keep.tmp.md\r\n", "sub/.octxignore": "/private.md\n"}


def test_clutter_is_left_out_and_reported(cluttered):
    result = pack(cluttered)
    assert set(documents(result)) == {"a.md", "keep.tmp.md", "private.md"}
    for name, reason in LEFT_OUT.items():
        assert [why for path, why in result.summary.left_out.items() if name.startswith(path)] == [reason]


@pytest.mark.parametrize(
    ("pattern", "name"),
    [*((name, name) for name in LEFT_OUT), ("build/", "build/a.md"), (".obsidian", "sub/.obsidian/a.md")],
)
def test_include_brings_a_page_back(cluttered, pattern, name):
    assert set(documents(pack(cluttered, include=[pattern]))) == {"a.md", "keep.tmp.md", "private.md", name}


def test_exclude_is_remembered():
    pack({"a.md": "", "internal/b.md": ""}, exclude=["internal"])
    write(Path("docs"), {"c.md": "", "internal/d.md": ""})
    assert set(documents(release())) == {"a.md", "c.md"}


def test_the_repository_ignores_pages_of_the_source_too():
    write(Path(), {".git/HEAD": "", ".gitignore": "docs/secret.md\n*.local.md\n"})
    assert set(documents(pack({"a.md": "", "secret.md": "", "b.local.md": ""}))) == {"a.md"}


@pytest.mark.parametrize("rule", [".site", ".site/*", "*", "*.md"])
def test_a_source_that_is_itself_hidden_or_ignored_packs(rule):
    write(Path(), {".git/HEAD": "", ".gitignore": rule, ".site/a.md": "", ".site/sub/b.md": ""})
    assert set(documents(octx.create_octx("ws", source=".site"))) == {"a.md", "sub/b.md"}


def test_links_are_never_followed():
    write(Path(), {"outside/secret.md": "secret", "docs/a.md": ""})
    os.symlink("../outside/secret.md", "docs/file.md")
    os.symlink("../outside", "docs/folder")
    result = pack({})
    assert set(documents(result)) == {"a.md"}
    assert result.summary.left_out == {"file.md": "symbolic link", "folder": "symbolic link"}


def test_names_are_stored_as_nfc():
    name = unicodedata.normalize("NFD", "é/café.md")
    result = pack({name: "", "a.md": f"[c]({name}) [d](e%CC%81/cafe%CC%81.md) [e](é/café.md)"})
    assert documents(result)["a.md"].body == "[c](é/café.md) [d](%C3%A9/caf%C3%A9.md) [e](é/café.md)"
    assert set(documents(result)) == {"a.md", "é/café.md"}


def test_unportable_names_get_a_warning():
    result = pack(dict.fromkeys(["a.md", "A.md", "aux.md", "why?.md", "fine.md", "dot./b.md"], ""))
    assert {note.path.lower() for note in notes(result, "NAME_NOT_PORTABLE")} == {
        f"knowledge/{name}" for name in ("a.md", "aux.md", "why?.md", "dot./b.md")
    }


def test_forty_thousand_pages_pack_with_a_note():
    result = pack({f"{n // 400}/{n}.md": "x" for n in range(40_000)})
    assert len(result.document_ids) == 40_000
    assert "10,000 entries" in notes(result, "SAG_WOULD_REFUSE")[0].message


def test_a_workspace_inside_its_source_is_left_out():
    write(Path(), {"a.md": "# A\n"})
    first = octx.create_octx(source=".")
    again = octx.create_octx(source=".")
    assert (again.package_digest, list(again.document_ids)) == (first.package_digest, ["knowledge/a.md"])
    assert list(octx.create_octx("second", source=".", output="b.octx").document_ids) == ["knowledge/a.md"]


def test_plain_markdown_is_not_taken_for_a_workspace():
    before = tree(write(Path(), {"docs/a.md": "# A\n"}))
    with pytest.raises(octx.OctxUsageError, match="octx create --from docs"):
        octx.create_octx("docs")
    with pytest.raises(octx.OctxUsageError, match="cannot be the source"):
        octx.create_octx("docs", source="docs")
    assert tree(Path()) == before


def test_a_source_with_no_page_says_why():
    assert "draft" in problems({"a.md": "---\ndraft: true\n---\n"})[0].message


def test_an_image_that_is_left_out_stays_out():
    images = dict.fromkeys(["private/a.png", "ignored/b.png", ".hidden/c.png", "d.png"], b"png")
    page = "".join(f"![]({name})\n" for name in images)
    result = pack(images | {"a.md": page, ".octxignore": "ignored/"}, images=True, exclude=["private/"])
    assert [name.rpartition("/")[2] for name in entries(result.output) if name.endswith(".png")] == ["d.png"]


@pytest.mark.parametrize(
    "page",
    ["![[café.png|200]]", '!!! note "N"\n\n    ![](img/café.png)', "<IMG SRC=img/café.png>", r"![](img\café.png)"],
)
def test_images_are_found_as_editors_write_them(page):
    result = pack({"a.md": page, unicodedata.normalize("NFD", "img/café.png"): b"png"}, images=True)
    assert any(name.endswith("/img/café.png") for name in entries(result.output))


def test_an_embedded_image_takes_memory_in_proportion():
    tracemalloc.start()
    pack({"a.md": f"![](data:image/png;base64,{'AbC/' * 500_000})"})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000_000


@pytest.mark.parametrize(
    "ignore",
    [
        {".gitignore": "docs/*\n!docs/a.md\n"},
        {".octxignore": "secret.md"},
        {"docs/.gitignore": "bin\\\n[z-a]\nsecret.md"},
    ],
)
def test_ignore_files_work_as_in_git(ignore):
    write(Path(), {".git/HEAD": ""} | ignore)
    assert set(documents(pack({"a.md": "", "secret.md": ""}))) == {"a.md"}


@pytest.mark.parametrize("pattern", ["./privé", "docs/privé", "./docs/privé/", r"privé\s.md", "privé"])
def test_exclude_takes_a_path_as_it_is_typed(pattern):
    assert set(documents(pack({"a.md": "", unicodedata.normalize("NFD", "privé/s.md"): ""}, exclude=[pattern]))) == {
        "a.md"
    }


def test_an_exclusion_that_cannot_be_read_stops_the_build():
    with pytest.raises(octx.OctxUsageError, match="not a pattern"):
        pack({"a.md": ""}, exclude=["[z-a]"])
    with pytest.raises(octx.OctxUsageError, match=r"\.octxignore: .*not UTF-8"):
        pack({".octxignore": "a.md".encode("utf-16")})


@pytest.mark.parametrize(
    "page",
    [
        *(f"---\n{line}\n---\n" for line in ("draft: Yes", 'draft: "True"', "Draft: true", "published: false")),
        '{\n  "draft": true\n}\n',
        "---yaml\ndraft: true\n---\n",
        "--- # why\ndraft: true\n---\n",
    ],
)
def test_a_draft_is_left_out_however_it_is_marked(page):
    assert pack({"a.md": "---\ndraft: false\npublished: 2026-01-01\n---\n", "b.md": page}).summary.left_out == {
        "b.md": "draft"
    }
