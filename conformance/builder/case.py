"""The words in which cases are defined, and the files that each becomes.

A case's rules are IDs separated by spaces. The first is its point, and gives its code, level and rule set.
"""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .archive import archive
from .package import ABSENT, Package, merged, pretty, sha256
from .rules import RULES

FORMAT, STRUCTURE, VECTORS = "format", "sag-structured", "vectors"
KNOWN_LAYERS = (FORMAT, STRUCTURE, VECTORS)  # each rests on the one before
LAYER_OF_RULES = {
    **dict.fromkeys(["REC", "SAG", "SET"], STRUCTURE),
    **dict.fromkeys(["VEC", "CONFIG", "ROLE"], VECTORS),
}

# To break the first rule is always to break the others too.
ALSO_BROKEN = {
    "JSON-6": "JSON-1 JSON-5",
    "MAN-2": "MAN-3",
    "MAN-5": "MAN-3",
    "FILE-1": "FILE-4 FILE-5",
    "CAP-2": "MAN-3",
    "SAG-6": "SAG-5",
    "VEC-13": "CONFIG-2",
}


@dataclass(frozen=True)
class Case:
    """`body` holds the fields of `case.json` that depend on the operation."""

    rules: str
    title: str
    body: Mapping[str, Any]
    package: Package | None = None
    rule_set: str | None = None

    @property
    def slug(self) -> str:
        return "-".join(re.findall("[a-z0-9]+", self.title.lower().replace("'", "")))

    def files(self, area: str) -> dict[str, bytes]:
        rules = [RULES[name] for name in self.rules.split()]
        description = {
            "id": f"{area}/{self.slug}",
            "title": self.title,
            "rules": self.rules.split(),
            "level": "optional" if rules[0].optional else "required",
            "rule_set": self.rule_set or rules[0].rule_set,
            **self.body,
        }
        files = {}
        if self.package:
            stored = archive(self.package.entries()) if self.package.stored is None else self.package.stored
            if isinstance(stored, bytes):
                files["package.octx"] = stored
            else:
                description["directory"] = inline(stored)
        return {"case.json": _escaped(pretty(description)).encode(), **files}


def _escaped(text: str) -> str:
    """Spell out combining marks, which an editor might hide or compose."""
    return re.sub("[\u0300-\u036f]", lambda mark: f"\\u{ord(mark[0]):04x}", text)


def inline(tree: Mapping[str, Any]) -> dict[str, Any]:
    """A tree as JSON, because git and file systems change names, links and line ends."""
    return {path: _inline(content) if isinstance(content, bytes) else content for path, content in tree.items()}


def _inline(content: bytes) -> str | dict[str, str]:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(content).decode()}


def _code(rules: str, code: str | None) -> str:
    """The code of the first rule: the one named, or else its first."""
    codes = RULES[rules.split()[0]].codes
    return "OCTX_" + codes[codes.index(code) if code else 0]


def _layers(package: Package) -> dict[str, bool | None]:
    """The verdicts if nothing is wrong."""
    declared = package.manifest().get("capabilities", {})
    known = [name for name in KNOWN_LAYERS if isinstance(declared.get(name), dict)]
    return {FORMAT: True, **dict.fromkeys(declared), **{n: True for n in known if declared[n].get("version") == "0.1"}}


def valid(rules: str, title: str, package: Package, *, warns: bool = False, rule_set: str | None = None) -> Case:
    """A Package that `validate` accepts. With `warns`, the report has the rule's code as a warning."""
    layers = _layers(package)
    expect = {
        "valid": True,
        "fully_validated": all(layers.values()),
        "layers": layers,
        "codes": [_code(rules, None)] if warns else [],
        "package_digest": package.digest,
    }
    return Case(rules, title, {"operation": "validate", "expect": expect}, package, rule_set)


def invalid(
    rules: str,
    title: str,
    package: Package,
    layer: str = "",
    *,
    code: str | None = None,
    also: str = "",
    rule_set: str | None = None,
) -> Case:
    """A Package that `validate` rejects for one fault in `layer`, by default the layer of its rule.

    `also` names the other rules that the same fault breaks. A report may give one of their codes instead.
    """
    layer = layer or LAYER_OF_RULES.get(rules.partition("-")[0], FORMAT)
    layers: dict[str, bool | None]
    if layer == FORMAT:
        layers = {} if "MAN-2" in rules.split() else {FORMAT: False}  # another format's layers need no verdict
    else:
        layers = _layers(package) | {layer: False}
        if layer == STRUCTURE and VECTORS in layers:
            layers[VECTORS] = False
    own_code = _code(rules, code)
    broken = f"{also} {ALSO_BROKEN.get(rules.split()[0], '')}".split()
    other_codes = sorted({f"OCTX_{each}" for name in broken for each in RULES[name].codes} - {own_code})
    expect = merged({"valid": False, "layers": layers, "codes": [own_code]}, other_codes=other_codes or ABSENT)
    return Case(rules, title, {"operation": "validate", "expect": expect}, package, rule_set)


def unpacked(rules: str, title: str, package: Package, *, destination: Mapping[str, str] = ABSENT) -> Case:
    """A Package that `unpack` writes out. `destination` is the content of a directory that is already there."""
    expect = {"valid": True, "files": {path: sha256(data) for path, data in package.tree().items()}}
    return Case(rules, title, merged({"operation": "unpack"}, destination=destination, expect=expect), package)


def not_unpacked(rules: str, title: str, package: Package, *, destination: Mapping[str, str] = ABSENT) -> Case:
    """A Package or a destination that `unpack` refuses."""
    body = merged({"operation": "unpack"}, destination=destination, expect={"valid": False})
    return Case(rules, title, body, package)


def creating(rules: str, title: str, *steps: Mapping[str, Any]) -> Case:
    """Runs of `create` on one workspace."""
    return Case(rules, title, {"operation": "create", "steps": steps})
