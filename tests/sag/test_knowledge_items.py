"""Items: revisions, decisions, labels, relations, search and topic context."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import rfc8785
import yaml

from octx_sag.errors import Conflict, NotFound, Refused, Unreadable
from octx_sag.knowledge.base import Invalid
from octx_sag.knowledge.content import Content, Grounding
from octx_sag.workflows.context import get_topic_context
from octx_sag.workflows.items import (
    create_item,
    decide_revision,
    diff_revisions,
    get_item,
    get_revision,
    item_history,
    label_item,
    list_items,
    revise_item,
)
from octx_sag.workflows.relations import list_relations, relate_items, unrelate_items
from octx_sag.workflows.review import approve_draft
from tests.sag.knowledge_builders import content, draft_ids, retained, revised

STATEMENT = {"statement_id": "s1", "text": "It waits."}


def titles(home, query="", **filters):
    return [item.title for item in list_items(home, query, **filters).items]


def test_a_revision_inherits_no_decision_and_the_old_one_stays(home):
    first = retained(home)
    second = revised(home, first, "Add jitter.", retain=False, reason="Herds")
    assert second.version == 2
    assert second.revision == 2
    assert second.status == "candidate"
    assert (second.head.parent_id, second.head.reason) == (first.head.revision_id, "Herds")
    assert get_revision(home, first.knowledge_id, 1) == first.head
    assert second.head.digest == "sha256:" + hashlib.sha256(rfc8785.dumps(second.head.content.canonical())).hexdigest()


def test_a_decision_binds_one_exact_revision(home):
    item = revised(home, retained(home), "Add jitter.")
    after = decide_revision(home, item.knowledge_id, "discard", revision=1, expected_version=2, reason="Outdated")
    assert (after.status, after.version) == ("retained", 3)
    first, second = item_history(home, item.knowledge_id).revisions
    assert (first.status, [each.verdict for each in first.decisions]) == ("discarded", ["retain", "discard"])
    assert second == item.head


def test_unchanged_content_makes_no_revision(home):
    item = retained(home)
    assert revise_item(home, item.knowledge_id, item.head.content, expected_version=1) == item


@pytest.mark.parametrize(
    "write",
    [
        lambda home, item: revise_item(home, item, content("New"), expected_version=1),
        lambda home, item: decide_revision(home, item, "discard", expected_version=1),
        lambda home, item: label_item(home, item, add=["new"], expected_version=1),
    ],
)
def test_a_stale_write_changes_nothing(home, write):
    item = revised(home, retained(home), "Add jitter.")
    before = item_history(home, item.knowledge_id)
    with pytest.raises(Conflict):
        write(home, item.knowledge_id)
    assert (get_item(home, item.knowledge_id), item_history(home, item.knowledge_id)) == (item, before)


def test_one_of_several_racing_writers_wins(home):
    item = retained(home)
    with ThreadPoolExecutor(4) as pool:
        tries = [
            pool.submit(revise_item, home, item.knowledge_id, content(f"T{n}"), expected_version=1) for n in range(4)
        ]
    assert sorted(type(each.exception()).__name__ for each in tries) == ["Conflict"] * 3 + ["NoneType"]


def test_a_request_id_is_for_one_request(home):
    first = create_item(home, content(), request_id="one")
    assert create_item(home, content(), request_id="one") == first
    with pytest.raises(Conflict):
        create_item(home, content("Other"), request_id="one")
    assert titles(home) == ["Backoff"]


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({}, "$"),
        ({"statements": [STATEMENT, STATEMENT]}, "$.statements[1].statement_id"),
        ({"statements": [STATEMENT | {"valid": {"kind": "instant"}}]}, "$.statements[0].valid"),
        ({"statements": [STATEMENT | {"subject": "nothing"}]}, "$.statements[0].subject"),
        ({"form": {"type": "expression", "language": "e"}}, "$.form.language"),
        (
            {
                "statements": [STATEMENT],
                "evidence": [{"evidence_id": "e", "basis": "inference", "statement_ids": ["x"]}],
            },
            "$.evidence[0].statement_ids",
        ),
    ],
)
def test_content_rules(home, fields, path):
    with pytest.raises(Invalid) as caught:
        create_item(home, Content.parse({"title": "T", "summary": "S"} | fields))
    assert [problem.json_path for problem in caught.value.problems] == [path]


def test_an_edit_keeps_the_sources_of_the_evidence_that_it_keeps(home):
    evidence = [{"evidence_id": key, "basis": "inference"} for key in "ab"]
    grounding = Grounding.parse({"evidence": [{"evidence_id": key, "interpretation": key} for key in "ab"]})
    item = create_item(home, content(evidence=evidence), grounding)
    after = revise_item(home, item.knowledge_id, content(evidence=evidence[1:]), expected_version=1)
    assert after.head.grounding.evidence == grounding.evidence[1:]


def test_tags_have_their_own_history(home):
    item = retained(home, tags=["HTTP/Retries", "http/retries", "two  words"])
    after = label_item(home, item.knowledge_id, add=["new"], remove=["TWO WORDS"], topic="Web", expected_version=1)
    assert (after.head, after.version) == (item.head, 2)
    changes = [(each.topic, each.tags) for each in item_history(home, item.knowledge_id).labels]
    assert changes == [(None, ["HTTP/Retries", "two words"]), ("Web", ["HTTP/Retries", "new"])]
    assert titles(home, tags=["http"]) == titles(home, tags=["Http/retries"], topic="web") == ["Backoff"]
    assert titles(home, tags=["retries"]) == titles(home, tags=["ht"]) == titles(home, tags=["two words"]) == []
    for tags in (["x" * 81], [" "], [str(number) for number in range(31)]):
        with pytest.raises(Refused):
            label_item(home, item.knowledge_id, add=tags, expected_version=2)


def test_short_ids(home):
    first, second = retained(home), retained(home)
    assert get_item(home, first.knowledge_id[-8:].upper()) == get_item(home, first.knowledge_id[:-4]) == first
    with pytest.raises(NotFound, match=second.knowledge_id):
        get_item(home, first.knowledge_id[:3])
    for nothing in ("", "%", "' OR 1 --"):
        with pytest.raises(NotFound, match="No knowledge item"):
            get_item(home, nothing)


def test_search(home):
    retained(home, "Retry budgets")
    changed = retained(home, "Café timeouts", "Give up and retry later.")
    create_item(home, content("重试策略", "每次等待更长时间。"))
    assert titles(home, "retrying") == ["Retry budgets", "Café timeouts"]
    assert titles(home, "CAFE later") == ["Café timeouts"]
    assert titles(home, "等待") == titles(home, status="candidate") == ["重试策略"]
    assert titles(home, "待等") == titles(home, "等待", status="retained") == titles(home, "concept") == []
    revised(home, changed, "Give up.")
    assert titles(home, "retry") == ["Retry budgets"]
    assert titles(home) == ["Café timeouts", "重试策略", "Retry budgets"]


def test_a_query_is_only_text(home):
    retained(home, "Near or not", 'Say "words: yes" with x*')
    for query in ('"words: yes"', "NEAR(or", "x* NOT", "^say -with \0 \udcff", "＂say＂"):
        assert titles(home, query) == ["Near or not"]
    assert titles(home, '"') == titles(home, "say OR nothing") == []


@pytest.mark.parametrize("query", ["", "shared"])
def test_pages_cover_the_list_once(home, query):
    for number in range(7):
        retained(home, f"Item {number} {'shared' * (number % 2)}", "A shared word.")
    pages = [list_items(home, query, limit=3, offset=offset) for offset in (0, 3, 6)]
    assert [page.next_offset for page in pages] == [3, 6, None]
    assert [item.title for page in pages for item in page.items] == titles(home, query)


def test_the_work_of_listing_searching_and_approving_does_not_grow_with_the_home(home):
    def steps(request_id):
        [draft] = draft_ids(home, request_id=request_id)
        counted = []
        with home.write() as db:
            db.set_progress_handler(lambda: counted.append(1), 10)
            list_items(home, limit=5)
            list_items(home, "wait", tags=["bulk"], status="retained", limit=5)
            approve_draft(home, draft[-8:], expected_version=1)
            db.set_progress_handler(None, 0)
        return len(counted)

    def grow(count):
        with home.write():
            for _ in range(count):
                last = retained(home, tags=["bulk"])
        return last

    grow(10)
    small = steps("small")
    grow(1000)
    assert steps("large") < 2 * small


def test_diff(home):
    item = revised(home, retained(home), "Add jitter.")
    diff = diff_revisions(home, item.knowledge_id)
    assert diff.fields == ["$.form.definition"]
    assert "-Wait longer each time.\n+Add jitter." in diff.text
    assert "+Wait longer each time." in diff_revisions(home, item.knowledge_id, 2, 1).text


def test_relations(home):
    first, second = retained(home, "A").knowledge_id, retained(home, "B").knowledge_id
    for bad in ((first, "related", first), (first, "causes", second), (first, "likes", second)):
        with pytest.raises(Refused):
            relate_items(home, *bad)
    relate_items(home, first, "supports", second)
    assert relate_items(home, first, "supports", second) == list_relations(home, second) != []
    assert len(list_relations(home, first)) == 1
    assert unrelate_items(home, first, "supports", second) == []
    with pytest.raises(NotFound):
        unrelate_items(home, first, "supports", second)


def test_a_damaged_revision_is_reported_as_such(home):
    item = retained(home)
    with home.write() as db:
        db.execute("UPDATE knowledge_revisions SET content = '{'")
    with pytest.raises(Unreadable):
        get_item(home, item.knowledge_id)


def test_topic_context_gives_retained_content_and_records_its_reuse(home):
    approved = approve_draft(home, *draft_ids(home), expected_version=1).item
    create_item(home, content("Undecided"), topic="HTTP")
    retained(home, "Elsewhere", topic="Other")
    newest = retained(home, topic="http")
    context = get_topic_context(home, "http")
    assert [item.content.title for item in context.items] == ["Backoff", "Idempotence"]
    assert "fact-checked" in context.text
    assert f"`{approved.knowledge_id}`, version 1" in context.text
    assert "chat-1" not in context.model_dump_json()
    as_json, as_yaml = (get_topic_context(home, context.topic.id, recent=1, format=f).text for f in ("json", "yaml"))
    assert json.loads(as_json) == yaml.safe_load(as_yaml)
    assert [item_history(home, item.knowledge_id).reuses for item in (approved, newest)] == [1, 3]
    everything = get_topic_context(home, "HTTP", include_candidates=True)
    assert [item.content.title for item in everything.items] == ["Backoff", "Undecided", "Idempotence"]


def test_topic_context_by_id_is_all_or_nothing(home):
    good = retained(home, topic="HTTP").knowledge_id
    for bad in (create_item(home, content(), topic="HTTP"), retained(home, topic="Other")):
        with pytest.raises(NotFound):
            get_topic_context(home, "HTTP", item_ids=[good, bad.knowledge_id])
    for options in ({"item_ids": []}, {"item_ids": [good, good]}, {"recent": 51}, {"item_ids": [good], "recent": 1}):
        with pytest.raises(Refused):
            get_topic_context(home, "HTTP", **options)
    assert item_history(home, good).reuses == 0
