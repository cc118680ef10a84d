"""The manual holds together: its links lead somewhere, and it names all that is public."""

import re
import tomllib
from dataclasses import fields

import pytest

import octx
from octx.links import LinkResolver, find_links, parse_target
from tests.core.builders import ROOT

MANUAL = sorted(ROOT.glob("docs/**/*.md"))
OTHER_PAGES = ["README.md", "CHANGELOG.md", "conformance/README.md", "examples/packages/README.md"]


def anchors(page):
    resolver = LinkResolver(["knowledge/page.md"], lambda _: page.read_bytes())
    return {heading.anchor for heading in resolver.outline("knowledge/page.md")}


def linked_places(page):
    """The file and the anchor of each link that stays in the repository."""
    for link in find_links(page.read_bytes()):
        target = parse_target(link.target)
        if target and not link.is_wiki:
            yield (page.parent / target.path).resolve() if target.path else page, target.fragment


@pytest.mark.parametrize("page", MANUAL + [ROOT / name for name in OTHER_PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    places = set(linked_places(page))
    assert [path for path, _ in places if not path.exists()] == []
    assert [(path.name, anchor) for path, anchor in places if anchor and anchor not in anchors(path)] == []


def test_the_readme_links_every_page():
    assert set(MANUAL) - {path for path, _ in linked_places(ROOT / "README.md")} == set()


def test_every_public_name_and_limit_is_documented_and_typed():
    api, limits = ((ROOT / f"docs/reference/{name}.md").read_text("utf-8") for name in ("api", "limits"))
    assert [name for name in octx.__all__ if getattr(octx, name) and name not in api] == []
    assert sorted(re.findall(r" as (\w+)", (ROOT / "octx/__init__.pyi").read_text("utf-8"))) == octx.__all__
    assert [field.name for field in fields(octx.ArchiveLimits) if f"`{field.name[4:]}`" not in limits] == []


@pytest.mark.parametrize("package", ["octx", "octx_sag"])
def test_the_architecture_leads_to_files_that_exist(package):
    table = (ROOT / "docs/architecture.md").read_text("utf-8").split(f"In `{package}/`:\n\n")[1].split("\n\n")[0]
    paths = []
    for row in table.splitlines()[2:]:
        _, _, files, tests, _ = row.split("|")
        paths += [ROOT / package / name for name in re.findall(r"`([\w/]+(?:/|\.py))`", files)]
        paths += [ROOT / "tests" / name for name in re.findall(r"`(.+?)`", tests)]
    assert paths
    assert [path for path in paths if not path.exists()] == []


def test_the_architecture_gives_a_reason_for_each_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = project["dependencies"]
    for extra, more in project["optional-dependencies"].items():
        if extra != "dev":
            requirements += more
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    names = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    assert [name for name in names if name not in page] == []
