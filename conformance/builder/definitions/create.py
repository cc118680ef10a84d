"""Creating: each case is one or more runs on the same workspace."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..case import creating, inline
from ..package import ABSENT, Package, merged, sha256
from ..samples import (
    ASSET,
    BODY,
    BROKEN_STRUCTURE,
    COFFEE,
    DERIVED,
    DOCUMENT_1,
    DOCUMENT_2,
    EXTENSION_FILE,
    PAGE,
    PLAIN,
    ROLES,
    SECOND_PAGE,
    page,
)

Step = dict[str, Any]
EDITED_BODY = "# Tea\n\nSteep for three minutes.\n"
TEA, EDITED = {"source/tea.md": BODY}, {"source/tea.md": EDITED_BODY}
HAND_EDIT = {f"workspace/{PAGE}": page(body=EDITED_BODY)}
DIGEST, VERSION = "manifest release.package_digest", "manifest release.version"
ASSET_ID, PAGE_ID = "manifest asset.id", f"{PAGE} octx.document_id"
ANNOTATED = PLAIN.set("reviewed", True).set("asset.language", "en").set("release.channel", "stable")
EXTENDED = PLAIN.put(EXTENSION_FILE, bytes(range(256)))
REFUSED = {"valid": False}


def made(facts: Mapping[str, Any] = ABSENT, *, other: Mapping[str, Any] = ABSENT, kept: Sequence[str] = ABSENT) -> Step:
    return merged({"valid": True}, facts=facts, other=other, kept=kept)


def pack(write: Mapping[str, Any], expect: Step | None = None, **options: Any) -> Step:
    """A run with `--source` and `--name`."""
    return repack(write, expect or made(), source=True, name="Tea", **options)


def repack(write: Mapping[str, Any], expect: Step, **options: Any) -> Step:
    """A run on the workspace alone."""
    return {"write": inline(write), **options, "expect": expect}


def workspace(package: Package) -> dict[str, bytes]:
    return {f"workspace/{path}": data for path, data in package.tree().items()}


CASES = [
    creating("CREATE-1", "one page", pack(TEA, made({"paths": [PAGE], "manifest asset.name": "Tea"}))),
    creating(
        "CREATE-1",
        "nested folders and other scripts",
        pack({**TEA, "source/茶/绿茶.md": "# 绿茶\n"}, made({"paths": [PAGE, "knowledge/茶/绿茶.md"]})),
    ),
    creating(
        "CREATE-1 NAME-2",
        "source name in NFD",
        pack({"source/cafe\u0301.md": BODY}, made({"paths": ["knowledge/caf\u00e9.md"]})),
    ),
    creating(
        "CREATE-1 OKF-2",
        "index stays reserved",
        pack(
            {**TEA, "source/index.md": "# Drinks\n\n- [Tea](tea.md)\n"},
            made({"sha256 knowledge/index.md": sha256("# Drinks\n\n- [Tea](tea.md)\n")}),
        ),
    ),
    creating("CREATE-2", "first version by default", pack(TEA, made({VERSION: "1.0.0"}))),
    creating("CREATE-2", "first version given", pack(TEA, made({VERSION: "0.3.0-rc.1"}), version="0.3.0-rc.1")),
    creating("CREATE-3", "page with no frontmatter", pack(TEA, made({f"body {PAGE}": BODY}))),
    creating(
        "CREATE-3",
        "existing keys are kept",
        pack(
            {"source/tea.md": f"---\ntype: Recipe\ntags: [hot, green]\n---\n{BODY}"},
            made({f"{PAGE} type": "Recipe", f"{PAGE} tags": ["hot", "green"], f"body {PAGE}": BODY}),
        ),
    ),
    creating(
        "CREATE-3 DOC-5",
        "YAML 1.2 strings keep their values",
        pack(
            {"source/tea.md": f"---\ncountry: NO\nstart: 10:30\n---\n{BODY}"},
            made({f"{PAGE} country": "NO", f"{PAGE} start": "10:30"}),
        ),
    ),
    creating(
        "CREATE-3",
        "ID joins other octx keys",
        pack({"source/tea.md": f"---\noctx: {{note: kept}}\n---\n{BODY}"}, made({f"{PAGE} octx.note": "kept"})),
    ),
    creating("CREATE-3 CREATE-7", "written ID is kept", pack({"source/tea.md": page()}, made({PAGE_ID: DOCUMENT_1}))),
    creating("CREATE-4 DOC-1", "source with no page", pack({"source/notes.txt": "Not Markdown.\n"}, REFUSED)),
    creating("CREATE-4 DOC-2", "page in Latin-1", pack({**TEA, "source/cafe.md": b"# Caf\xe9\n"}, REFUSED)),
    creating("CREATE-4 ID-2", "two pages with one ID", pack({"source/a.md": page(), "source/b.md": page()}, REFUSED)),
    creating("CREATE-4 MAN-4", "version that is not SemVer", pack(TEA, REFUSED, version="1.0")),
    creating("CREATE-4 SAG-1", "workspace with invalid structure", repack(workspace(BROKEN_STRUCTURE), REFUSED)),
    creating("CREATE-5", "unchanged source", pack(TEA), pack({}, made(kept=[DIGEST]))),
    creating("CREATE-6", "changed source with no version", pack(TEA), pack(EDITED, REFUSED)),
    creating("CREATE-6", "changed source with the same version", pack(TEA), pack(EDITED, REFUSED, version="1.0.0")),
    creating("CREATE-6", "pre-release is a lower version", pack(TEA), pack(EDITED, REFUSED, version="1.0.0-rc.1")),
    creating("CREATE-6", "build metadata is not higher", pack(TEA), pack(EDITED, REFUSED, version="1.0.0+2")),
    creating(
        "CREATE-6",
        "higher version compares by number",
        pack(TEA, version="1.9.0"),
        pack(EDITED, made({VERSION: "1.10.0", f"body {PAGE}": EDITED_BODY}, kept=[ASSET_ID]), version="1.10.0"),
    ),
    creating("CREATE-7", "edited page keeps its ID", pack(TEA), pack(EDITED, made(kept=[PAGE_ID]), version="1.1.0")),
    creating(
        "CREATE-7",
        "written ID is replaced",
        pack({"source/tea.md": page()}),
        pack({"source/tea.md": page(document_id=DOCUMENT_2)}, REFUSED, version="1.1.0"),
    ),
    creating(
        "CREATE-8",
        "output holds an earlier Release",
        pack(TEA, output="tea.octx"),
        pack(EDITED, REFUSED, version="1.1.0", output="tea.octx"),
    ),
    creating("CREATE-9", "unpacked Package", repack(workspace(PLAIN), made({DIGEST: PLAIN.digest}))),
    creating("CREATE-9", "unpacked structure and vectors", repack(workspace(ROLES), made({DIGEST: ROLES.digest}))),
    creating(
        "CREATE-9 MAN-7", "unpacked unknown fields", repack(workspace(ANNOTATED), made({DIGEST: ANNOTATED.digest}))
    ),
    creating("CREATE-9 EXT-2", "unpacked extension", repack(workspace(EXTENDED), made({DIGEST: EXTENDED.digest}))),
    creating("CREATE-10", "unpacked and edited", repack(workspace(PLAIN) | HAND_EDIT, REFUSED)),
    creating(
        "CREATE-10", "unpacked and given a new version", repack(workspace(PLAIN) | HAND_EDIT, REFUSED, version="2.0.0")
    ),
    creating(
        "CREATE-10",
        "derived",
        repack(
            workspace(PLAIN.set("release.version", "3.0.0")) | HAND_EDIT,
            made(
                {VERSION: "1.0.0", "manifest asset.derived_from.version": "3.0.0", f"body {PAGE}": EDITED_BODY},
                other={ASSET_ID: ASSET},
            ),
            derive=True,
        ),
    ),
    creating(
        "CREATE-10",
        "derived again names its direct source",
        repack(
            workspace(DERIVED) | HAND_EDIT,
            made(
                {
                    "manifest asset.derived_from.asset_id": DERIVED.manifest()["asset"]["id"],
                    "manifest asset.derived_from.package_digest": DERIVED.digest,
                }
            ),
            derive=True,
        ),
    ),
    creating(
        "CREATE-11",
        "derived keeps unknown fields",
        repack(
            workspace(ANNOTATED) | HAND_EDIT,
            made({"manifest reviewed": True, "manifest asset.language": "en"}),
            derive=True,
        ),
    ),
    creating(
        "CREATE-12",
        "deleted page",
        pack({**TEA, "source/coffee.md": COFFEE}, made({"paths": [SECOND_PAGE, PAGE]})),
        pack({"source/coffee.md": None}, made({"paths": [PAGE]}), version="1.1.0"),
    ),
]
