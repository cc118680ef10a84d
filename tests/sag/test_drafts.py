"""Submitting draft requests."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from octx_sag.errors import ConfirmationRequired, Conflict, Refused
from octx_sag.knowledge.base import Invalid
from octx_sag.workflows.drafts import get_draft, get_draft_batch_status, list_drafts, submit_drafts
from octx_sag.workflows.items import create_item, list_items, list_labels
from octx_sag.workflows.review import approve_draft, ignore_draft
from tests.sag.knowledge_builders import bundle, content, draft_ids, every_form, proposal, request, retained

FORM = "$.bundles[0].structured_content"
MESSAGE = {"selector_type": "message", "message_ref": "m1"}


def refused_at(home, data):
    with pytest.raises(Invalid) as caught:
        submit_drafts(home, data)
    assert list_drafts(home, status=None).drafts == []
    return [problem.json_path for problem in caught.value.problems]


def structure(*components, relations=()):
    parts = [{"id": key, "label": key} | ({"parent_id": parent} if parent else {}) for key, parent in components]
    links = [{"source_id": source, "target_id": target, "label": "uses"} for source, target in relations]
    return bundle({"type": "structure", "components": parts, "relations": links})


def event(start, end=None, precision="day"):
    def date(parts):
        return {key: value for key, value in zip(("era", "year", "month", "day"), parts, strict=False) if value}

    chronology = {"start": date(start), "precision": precision} | ({"end": date(end)} if end else {})
    return bundle({"type": "event", "chronology": chronology})


def related(**fields):
    relation = {"target_kind": "draft", "target_id": "card-2", "type": "related"} | fields
    return bundle(relations=[relation], evidence_selectors=[MESSAGE])


def selecting(selector_type, **fields):
    return bundle(evidence_selectors=[{"selector_type": selector_type} | fields])


def test_every_submittable_form_becomes_a_pending_draft_and_nothing_more(home):
    forms = [form for form in every_form(lambda: "text") if form["type"] != "decision"]
    result = submit_drafts(home, request(*map(bundle, forms)))
    assert result.created
    assert [(draft.status, draft.knowledge_type) for draft in result.drafts] == [("pending", f["type"]) for f in forms]
    assert result.drafts[8].client_bundle_id == "card-9"
    for draft, form in zip(result.drafts, forms, strict=True):
        assert get_draft(home, draft.draft_id).bundle.content().canonical()["form"].items() >= form.items()
    assert list_items(home).items == list_labels(home, "topic") == []


@pytest.mark.parametrize(
    ("given", "path"),
    [
        (bundle(title="  \n"), "$.bundles[0].title"),
        (bundle(title="lone \ud800"), "$.bundles[0].title"),
        (bundle(topic_id=None), "$.bundles[0].topic_id"),
        (bundle(**{"odd key": 1}), '$.bundles[0]["odd key"]'),
        (bundle({"type": "event", "event": 3}), f"{FORM}.event"),
        (bundle({"type": "poem"}, knowledge_type="concept"), f"{FORM}.type"),
        (bundle({"type": "decision"}, knowledge_type="concept"), f"{FORM}.type"),
        (bundle({"type": "decision"}), "$.bundles[0].knowledge_type"),
        (bundle(tags=["\x1f"]), "$.bundles[0].tags[0]"),
        (structure(("a", None), ("a", None)), f"{FORM}.components[1].id"),
        (structure(("a", "z")), f"{FORM}.components[0].parent_id"),
        (structure(("a", "a")), f"{FORM}.components[0].parent_id"),
        (structure(("a", None), relations=[("z", "a")]), f"{FORM}.relations[0].source_id"),
        (event(("ce", 2000, None, 3)), f"{FORM}.chronology.start.day"),
        (event(("ce", 1900, 2, 29)), f"{FORM}.chronology.start.day"),
        (event(("bce", 4, 2, 29)), f"{FORM}.chronology.start.day"),
        (event(("ce", 1), precision="range"), f"{FORM}.chronology.end"),
        (event(("ce", 1), ("ce", 2), "year"), f"{FORM}.chronology.end"),
        (event(("bce", 5), ("bce", 9), "range"), f"{FORM}.chronology.end"),
        (event(("ce", 9, 1, 2), ("ce", 9), "range"), f"{FORM}.chronology.end"),
        (selecting("text_position", start=4, end=3), "$.bundles[0].evidence_selectors[0].end"),
        (selecting("line_range", line_start=4, line_end=3), "$.bundles[0].evidence_selectors[0].line_end"),
        (selecting("message", message_ref="a b"), "$.bundles[0].evidence_selectors[0].message_ref"),
        (related(target_id="card-1"), "$.bundles[0].relations[0].target_id"),
        (related(target_id="card-3"), "$.bundles[0].relations[0].target_id"),
        (related(target_kind="private"), "$.bundles[0].relations[0].target_id"),
        (related(evidence_selector_indexes=[1]), "$.bundles[0].relations[0].evidence_selector_indexes[0]"),
        (bundle(topic_id="nothing"), "$.bundles[0].topic_id"),
        (bundle(tag_ids=["nothing"]), "$.bundles[0].tag_ids[0]"),
    ],
)
def test_a_broken_rule_is_refused_at_its_path(home, given, path):
    assert refused_at(home, request(given, bundle())) == [path]


def test_a_cycle_is_reported_for_its_members_only(home):
    paths = refused_at(home, request(structure(("a", "b"), ("b", "a"), ("c", "a"))))
    assert paths == [f"{FORM}.components[{index}].parent_id" for index in (0, 1)]


@pytest.mark.parametrize(
    "given",
    [
        bundle(title=" " + "x" * 120 + "\n"),
        event(("bce", 1, 2, 29)),
        event(("ce", 400_000, 2, 29)),
        event(("bce", 1), ("ce", 1), "range"),
        event(("ce", 9), ("ce", 9, 1, 1), "range"),
        selecting("line_range", line_start=4, line_end=4),
        related(type="causes", evidence_selector_indexes=[0]),
        selecting("text_position", start=4, end=4),
        bundle(client_bundle_id="card-2"),
        bundle(tags=["HTTP", " http "]),
        structure(("a", None), relations=[("a", "a")]),
        related(type="supersedes"),
        related(type="enables"),
        related(evidence_selector_indexes=[0, 0]),
    ],
)
def test_the_edge_of_a_rule_is_accepted(home, given):
    first, _ = draft_ids(home, given, bundle())
    accepted = range(len(given.get("relations", ())))
    assert approve_draft(home, first, expected_version=1, accept_relations=accepted).item.status == "retained"


def test_two_bundles_cannot_claim_one_id(home):
    twins = request(bundle(client_bundle_id="a"), bundle(client_bundle_id="a"))
    assert refused_at(home, twins) == ["$.bundles[1].client_bundle_id"]


@pytest.mark.parametrize("kind", ["supersedes", "enables"])
def test_a_weighty_relation_waits_for_its_own_decision(home, kind):
    first, _ = draft_ids(home, related(type=kind), bundle())
    with pytest.raises(ConfirmationRequired, match=kind):
        approve_draft(home, first, expected_version=1)


def test_language_tags(home):
    good = "en zh-Hant-TW es-419 de-CH-1901 zh-yue sl-rozaj-biske x-own i-klingon en-GB-oed en-a-bb-b-cc-x-a-a EN-us"
    batch = submit_drafts(home, request(*(bundle({"type": "expression", "language": tag}) for tag in good.split())))
    assert [draft.warnings for draft in batch.drafts] == [[]] * 11
    for tag in ["en_US", "en-", "e1", "de-1901-1901", "en-a-bb-A-cc", "i-none", "en-x", "toolongtag", "\u212ao"]:
        form = {"type": "expression", "language": "en", "translations": [{"language": tag, "text": "t"}]}
        [draft] = submit_drafts(home, request(bundle(form), request_id=tag.encode().hex())).drafts
        assert "is not a BCP 47" in draft.warnings[0]


@pytest.mark.parametrize("url", ["https://me:pw@a.example/", "ftp://me@a.example", "see https://me:pw@a.example/x"])
def test_a_url_with_a_login_is_refused(home, url):
    assert refused_at(home, request(source_url=url)) == ["$.provenance.source_url"]
    paths = refused_at(home, request(selecting("external_ref", source_ref=url)))
    assert paths == ["$.bundles[0].evidence_selectors[0].source_ref"]


@pytest.mark.parametrize(
    "citation",
    [
        "https://www.youtube.com/watch?v=abc123#t=5",
        "RFC 9110, section 9",
        "doi:10.1016/S0140-6736(20)30183-5",
        "http://a.example/@someone?mail=me@a.example",
        "ｄｏｉ:10.1000/182",
    ],
)
def test_a_citation_is_kept_whole(home, citation):
    [draft] = draft_ids(home, selecting("external_ref", source_ref=citation), source_url=citation)
    assert get_draft(home, draft).provenance.source_url == citation
    grounding = approve_draft(home, draft, expected_version=1).item.head.grounding
    assert grounding.provenance["source_url"] == citation
    assert grounding.evidence[0].selector.source_ref == citation


def test_proposals_need_the_right_target(home):
    item, candidate = retained(home), create_item(home, content())
    path = "$.bundles[0].resolution_proposal"
    untargeted = proposal("save_new", item) | {"action": "merge"}
    assert refused_at(home, request(bundle(resolution_proposal=untargeted))) == [f"{path}.target_item_id"]
    paths = refused_at(home, request(bundle(resolution_proposal=proposal("merge", item) | {"action": "save_new"})))
    assert paths == [f"{path}.target_item_id", f"{path}.expected_target_version"]
    unknown = proposal("update", item, target_item_id="no", source_item_ids=["no"])
    paths = refused_at(home, request(bundle(resolution_proposal=unknown)))
    assert paths == [f"{path}.target_item_id", f"{path}.source_item_ids[0]"]
    [draft] = submit_drafts(home, request(related(target_kind="private", target_id=candidate.knowledge_id))).drafts
    assert "is not retained" in draft.warnings[0]


def test_an_uneven_comparison_is_only_a_warning(home):
    form = {"type": "comparison", "targets": ["a", "b"], "criteria": [{"name": "cost", "values": ["low"]}]}
    [draft] = submit_drafts(home, request(bundle(form))).drafts
    assert draft.warnings == ["$.structured_content.criteria[0].values: 1 values for 2 targets"]


def test_size_limits(home):
    def sized(size):
        data = request(*[bundle({"type": "concept", "key_points": ["é" * 5000] * 24})] * 3, bundle({"type": "concept"}))
        points = data["bundles"][3]["structured_content"]["key_points"] = ["x"] * 24
        spare = size - len(json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode())
        points[:] = ["x" * (1 + spare // 24 + (index < spare % 24)) for index in range(24)]
        return data

    with pytest.raises(Refused, match="760 KiB"):
        submit_drafts(home, sized(760 * 1024 + 1))
    assert submit_drafts(home, sized(760 * 1024)).created
    padded = json.dumps(request(request_id="padded")).encode().ljust(768 * 1024)
    with pytest.raises(Refused, match="768 KiB"):
        submit_drafts(home, padded + b" ")
    assert submit_drafts(home, padded).created


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a": 1, "a": 2}', "duplicate"),
        (b"", "not valid JSON"),
        ("{}".encode("utf-16"), "UTF-8"),
        (b"[]", "object"),
        (b"```json\n{}\n```", "code fence"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(home, data, cause):
    with pytest.raises(Refused, match=f"^drafts.json.*{cause}"):
        submit_drafts(home, data, source="drafts.json")


def test_a_repeat_returns_the_first_batch_and_other_content_conflicts(home):
    first = submit_drafts(home, request())
    as_saved = json.dumps(request(), indent=2, sort_keys=True).replace("\n", "\r\n").encode("utf-8-sig")
    assert submit_drafts(home, as_saved) == first.model_copy(update={"created": False})
    with pytest.raises(Conflict, match="request_id"):
        submit_drafts(home, request(bundle(title="Other")))
    assert submit_drafts(home, request() | {"provider": "claude"}).created
    assert len(list_drafts(home).drafts) == 2


def test_racing_submissions_make_one_batch(home):
    list_drafts(home)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: submit_drafts(home, request()), range(8)))
    assert [result.created for result in results].count(True) == 1
    assert len({result.batch_id for result in results}) == 1


def test_batch_status_and_paging(home):
    batch = submit_drafts(home, request(bundle(), bundle(), bundle()))
    first, second, third = (draft.draft_id for draft in batch.drafts)
    assert get_draft_batch_status(home, batch.batch_id).status == "pending"
    approve_draft(home, first, expected_version=1)
    page = list_drafts(home, limit=1)
    assert ([draft.draft_id for draft in page.drafts], page.next_offset) == ([second], 1)
    assert list_drafts(home, limit=1, offset=1).next_offset is None
    ignore_draft(home, second, expected_version=1)
    status = get_draft_batch_status(home, batch.batch_id[-8:])
    assert status.status == "partly_reviewed"
    assert status.counts == {"pending": 1, "saved": 1, "merged": 0, "updated": 0, "ignored": 1}
    ignore_draft(home, third, expected_version=1)
    assert get_draft_batch_status(home, batch.batch_id).status == "reviewed"
