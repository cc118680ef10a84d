"""From an assistant's drafts to a skill that a colleague installs, upgrades and rolls back.

    python examples/knowledge_to_installation.py [FOLDER]

It needs no model and no network. Both homes and both Packages go in FOLDER, or in a temporary one.
"""

import json
import sys
import tempfile
from pathlib import Path

from octx_sag.installation.install import import_octx, rollback
from octx_sag.knowledge.carriers import CarrierChange
from octx_sag.search.pipeline import search
from octx_sag.storage.home import Home
from octx_sag.workflows.carriers import create_carrier, main_text, preview_carrier, save_carrier
from octx_sag.workflows.drafts import submit_drafts
from octx_sag.workflows.items import list_items
from octx_sag.workflows.materializing import materialize_carrier
from octx_sag.workflows.publishing import publish_carrier
from octx_sag.workflows.reminders import carrier_reminders
from octx_sag.workflows.review import approve_draft, review_draft

REQUEST = Path(__file__).with_name("draft_request.json")
SKILL = "http-retries"


def first_release(author: Home, folder: Path) -> str:
    """Review the drafts, make a skill of them, and publish it."""
    for draft in submit_drafts(author, REQUEST.read_bytes()).drafts:
        approval = approve_draft(author, draft.draft_id, expected_version=draft.version)
        print(f"Retained: {approval.item.title}")
    description = "Retry failed HTTP requests safely. Use when writing or reviewing an HTTP client."
    create_carrier(author, SKILL, "skill", CarrierChange(topic="HTTP", description=description))
    release = publish_carrier(author, SKILL, output=folder)
    print(f"Published {release.version}: {release.package_digest}")
    return release.output


def second_release(author: Home, folder: Path) -> str:
    """The assistant proposes an update. The author accepts it, is reminded of the skill, and publishes again."""
    [item] = list_items(author, "backoff").items
    request = json.loads(REQUEST.read_bytes())
    bundle = request["bundles"][1] | {"relations": []}
    bundle["structured_content"]["steps"][1]["detail"] += " Add random jitter, so that clients do not return together."
    bundle["resolution_proposal"] = {
        "action": "update",
        "target_item_id": item.knowledge_id,
        "expected_target_version": item.version,
        "source_item_ids": [item.knowledge_id],
        "change_summary": {"added": ["Jitter"]},
        "reason": "Clients that fail together would retry together.",
    }
    [draft] = submit_drafts(author, request | {"request_id": "http-retries-2", "bundles": [bundle]}).drafts
    print(review_draft(author, draft.draft_id).diff)
    approve_draft(author, draft.draft_id, "update", expected_version=draft.version)

    for reminder in carrier_reminders(author, SKILL).reminders:
        print(f"Reminder, {reminder.code}: {reminder.title}. {reminder.message}")
    save_carrier(author, SKILL, expected=preview_carrier(author, SKILL).token)
    release = publish_carrier(author, SKILL, output=folder, bump="minor")
    print(f"Published {release.version}: {release.package_digest}")
    return release.output


def report(colleague: Home, result) -> None:
    """Say what an install did, and whether the colleague can now find the newer advice."""
    print(f"The colleague {result.action}: {result.version}")
    for change in result.knowledge_changes:
        print(f"  {change}")
    hits = search(colleague, "How long should I wait before a retry?").results
    print(f"  Search finds {hits[0].title!r}. Jitter is mentioned: {any('jitter' in hit.text for hit in hits)}")


def main(folder: Path) -> None:
    with Home(folder / "author") as author, Home(folder / "colleague") as colleague:
        report(colleague, import_octx(colleague, first_release(author, folder), embed=False))
        skill = Path(materialize_carrier(colleague, SKILL, folder / "skills").path, "SKILL.md")
        print(f"  The skill arrived byte for byte: {skill.read_bytes() == main_text(author, SKILL).encode()}")

        report(colleague, import_octx(colleague, second_release(author, folder), embed=False))
        report(colleague, rollback(colleague, SKILL, embed=False))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        chosen = Path(sys.argv[1] if sys.argv[1:] else temporary)
        chosen.mkdir(parents=True, exist_ok=True)
        main(chosen)
