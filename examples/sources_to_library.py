"""From two chat logs to a searchable Package in which they share an entity.

    python examples/sources_to_library.py [FOLDER]

No model is called. The outcomes in sources/*.scripted.json are scripted for this demonstration, and say nothing
about how well any model extracts. With an endpoint configured, leave out the `scripted(...)` arguments.
"""

import sys
import tempfile
from pathlib import Path

from octx import validate_octx
from octx_sag.installation.install import import_octx
from octx_sag.knowledge.carriers import CarrierChange
from octx_sag.search.pipeline import search
from octx_sag.storage.home import Home
from octx_sag.workflows.carriers import create_carrier
from octx_sag.workflows.items import decide_revision, get_item
from octx_sag.workflows.publishing import publish_carrier
from octx_sag.workflows.sources.answers import Scripted
from octx_sag.workflows.sources.extraction import extract
from octx_sag.workflows.sources.library import get_object
from octx_sag.workflows.sources.links import accept_link, prepare_link, run_link
from octx_sag.workflows.sources.recall import list_pairs
from octx_sag.workflows.sources.windows import add_window

SOURCES = Path(__file__).with_name("sources")
QUESTION = "Why does Checkout stall?"


def scripted(name):
    return Scripted(lambda request: (SOURCES / f"{name}.scripted.json").read_text("utf-8"))


def extract_and_retain(home, name):
    window = add_window(home, SOURCES / f"{name}.jsonl")
    extraction = extract(home, window.window_id, scripted(name))
    print(f"Extracted {window.origin.name} ({extraction.model})")
    for rejection in extraction.rejections:
        print(f"  rejected {rejection.path}: {rejection.reason}")
    for knowledge_id in extraction.knowledge_ids:
        item = get_item(home, knowledge_id)
        decide_revision(home, knowledge_id, "retain", expected_version=item.version, reason="It matches the log.")
        print(f"  retained: {item.title}")


def link_namesakes(home):
    (pair,) = list_pairs(home).items
    review = prepare_link(home, pair.left.entity.entity_id, pair.right.entity.entity_id)
    review = run_link(home, review.review_id, scripted("link"))
    print(f"Suggested for {pair.left.entity.label} and {pair.right.entity.label}: {review.suggestion.verdict}")
    review = accept_link(home, review.review_id, reason="We run only one broker.", confirm=True)
    print(f"Confirmed: {review.state}")
    return get_object(home, review.object_id)


def main(folder):
    with Home(folder / "author") as home:
        extract_and_retain(home, "incident")
        extract_and_retain(home, "maintenance")
        broker = link_namesakes(home)
        description = "How the message broker behaves. Use when orders are slow."
        create_carrier(home, "broker", "skill", CarrierChange(items=broker.selection, description=description))
        package = publish_carrier(home, "broker", output=folder / "broker.octx").output

    structured = validate_octx(package).capabilities["sag-structured"]
    print(f"Published {package}; sag-structured is {'valid' if structured.valid else 'invalid'}")

    with Home(folder / "colleague") as home:
        # Keywords and entities are enough here, so no embedding model is fetched.
        import_octx(home, package, embed=False)
        print(f"\n{QUESTION}")
        for hit in search(home, QUESTION).results:
            print(f"  {hit.title}" + (f", through {', '.join(hit.via)}" if hit.via else ""))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
