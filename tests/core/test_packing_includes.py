"""`create` packs what includes bring, and nothing that could not itself be published."""

import pytest

import octx


@pytest.fixture
def repository(tmp_path):
    root = tmp_path / "repository"
    (root / ".git").mkdir(parents=True)
    write(root, {"mkdocs.yml": "site_name: x\n", ".gitignore": "*.key\n", "src/app.py": "one = 1\ntwo = 2\n"})
    return root


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, newline="")


def pack(root, **options):
    output = root.parent / f"{octx.new_id()}.octx"
    result = octx.create_octx(root.parent / "workspace", source=root / "docs", output=output, **options)
    with octx.open_octx(result.output) as package:
        return result, {document.path: document for document in package.iter_documents()}


def test_a_page_that_is_only_an_include_gets_its_text_and_title(repository):
    write(repository, {"docs/about.md": '--8<-- "README.md"\n', "README.md": "# Gateway\n\nIt routes.\n"})
    result, pages = pack(repository)
    assert pages["knowledge/about.md"].body == "# Gateway\n\nIt routes.\n"
    assert pages["knowledge/about.md"].metadata["title"] == "Gateway"
    assert list(result.summary.outside) == ["../README.md"]


def test_a_change_to_an_included_file_changes_the_release(repository):
    write(repository, {"docs/a.md": "{* src/app.py *}\n"})
    pack(repository)
    write(repository, {"src/app.py": "three = 3\n"})
    with pytest.raises(octx.ReleaseVersionError):
        pack(repository)
    assert "three = 3" in pack(repository, bump="minor")[1]["knowledge/a.md"].body


@pytest.mark.parametrize(
    "directive",
    [
        '--8<-- ".env"',
        '--8<-- "a.key"',
        '--8<-- "link.txt"',
        '--8<-- "linked/outside.txt"',
        '--8<-- "../outside.txt"',
        "{{#include private/a.txt}}",
        "![[plan]]",
        "<!--@include: ./plan.md{4,}-->",
    ],
)
def test_what_may_not_be_published_is_not_included(repository, directive):
    secrets = dict.fromkeys([".env", "a.key", "../outside.txt", "docs/private/a.txt"], "SECRET")
    write(repository, secrets | {"docs/plan.md": "---\ndraft: true\n---\nSECRET", "docs/a.md": f"# A\n\n{directive}\n"})
    (repository / "link.txt").symlink_to(".env")
    (repository / "linked").symlink_to("..")
    result, pages = pack(repository, exclude=["private/"])
    assert "SECRET" not in pages["knowledge/a.md"].body
    assert [(note.path, note.line) for note in result.notes if note.code == "OCTX_CONTENT_MISSING"] == [("a.md", 3)]
