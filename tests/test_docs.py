"""The manual holds together: its links lead somewhere, and it names all that is public."""

import re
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
    api, limits = ((ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("api", "limits"))
    assert [name for name in octx.__all__ if getattr(octx, name) and name not in api] == []
    assert sorted(re.findall(r" as (\w+)", (ROOT / "octx/__init__.pyi").read_text("utf-8"))) == octx.__all__
    assert [field.name for field in fields(octx.ArchiveLimits) if f"`{field.name[4:]}`" not in limits] == []
