"""The pages that make a skill's Markdown searchable. The skill itself travels apart from them, byte for byte."""

import re

from octx.quoting import yaml_quoted
from octx_sag.knowledge.skill_files import Skill, text_of
from octx_sag.knowledge.skill_rules import read_instructions

_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
_RESERVED_NAMES = ("index.md", "log.md")
_FRONTMATTER = r"\A---[ \t]*\r?\n(.*?\n)---[ \t]*(?:\r?\n|\Z)"


def skill_pages(skill: Skill, folder: str) -> dict[str, bytes]:
    """A page for each Markdown file of a loadable skill, by its path under `folder` of a Package."""
    pages: dict[str, bytes] = {}
    for path, file in skill.files.items():
        if path == skill.main:
            found = read_instructions(path, file.data, skill.name)
            keys = f"type: Skill\ntitle: {yaml_quoted(skill.name)}\ndescription: {yaml_quoted(found.description)}\n"
            # The description says when the skill applies, which is what people search for.
            body = f"{found.description}\n\n{found.body}"
        elif path.lower().endswith(_MARKDOWN_SUFFIXES):
            keys = "type: Skill Reference\n"
            # A template's frontmatter is part of what it shows, and need not suit a Package.
            body = re.sub(_FRONTMATTER, r"````yaml\n\1````\n", text_of(path, file.data), flags=re.DOTALL)
        else:
            continue
        pages.setdefault(f"{folder}/{_page_name(path)}", f"---\n{keys}---\n\n{body}".encode())
    return pages


def _page_name(path: str) -> str:
    if path.rpartition("/")[2] in _RESERVED_NAMES:
        return path.removesuffix(".md") + ".page.md"
    return path if path.endswith(".md") else f"{path}.md"
