"""Locating quotes, and what admission keeps and rejects."""

import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from octx_sag.knowledge.base import Invalid
from octx_sag.knowledge.sources.admission import admit
from octx_sag.knowledge.sources.proposals import Proposal, ask
from octx_sag.knowledge.sources.windows import Excerpt, locate, passage
from tests.sag.source_support import answer, entity, knowledge, quote, statement

TEXT = "A B C D E"


def admitted(entities=(), items=(), text=TEXT):
    return admit([Excerpt(ref="L1", text=text)], json.loads(answer(entities, items)))


def reasons(admission):
    return {rejection.path: rejection.reason for rejection in admission.rejections}


def labels(admission):
    return [each.label for each in admission.entities]


@pytest.mark.parametrize(
    ("text", "words", "occurrence", "start", "end"),
    [
        ("🔥🔥 Tern", "Tern", None, 5, 9),
        ("a 👩‍💻 b", "👩‍💻", None, 2, 7),
        ("消息代理又变慢了", "变慢", None, 5, 7),
        ("𠮷野家と𠮷野家", "𠮷野家", 1, 5, 9),
        ("aaaa", "aa", 1, 1, 3),
        ("aaaa", "aa", 2, 2, 4),
        ("once", "once", 0, 0, 4),
    ],
)
def test_positions_count_utf16_units(text, words, occurrence, start, end):
    span = admitted([entity("e", quote(words, occurrence=occurrence))], text=text).entities[0].mentions[0].span
    assert span.start == start
    assert span.end == end
    assert span.quote == words


@given(st.text("a😀中", max_size=6), st.text("a😀中", min_size=1, max_size=3), st.text("a😀中", max_size=6))
def test_a_located_quote_splits_its_excerpt_where_it_stood(before, words, after):
    excerpt = Excerpt(ref="L1", text=before + words + after)
    occurrence = sum(excerpt.text.startswith(words, index) for index in range(len(before)))
    found = passage([excerpt], locate({"L1": excerpt}, "L1", words, occurrence))
    assert (found.before, found.after) == (before, after)


@pytest.mark.parametrize(
    ("mention", "reason"),
    [
        (quote("Tern", ref="L9"), "unknown_evidence"),
        (quote("tern"), "quote_mismatch"),
        (quote("cafe\u0301"), "quote_mismatch"),
        (quote("aa"), "ambiguous_quote"),
        (quote("aa", occurrence=2), "quote_occurrence_out_of_range"),
        (quote("aa", occurrence=10**30), "quote_occurrence_out_of_range"),
        (quote("aa", occurrence=-1), "malformed"),
        (quote("aa", occurrence=True), "malformed"),
        (quote(""), "malformed"),
        (quote("aaa", start=0), "malformed"),
        ("aaa", "malformed"),
        (quote("Tern"), "duplicate_span"),
    ],
)
def test_a_bad_mention_is_rejected_and_its_sibling_kept(mention, reason):
    admission = admitted([entity("Tern", quote("Tern"), mention)], [knowledge(statement("Tern"))], "Tern aaa café")
    assert reasons(admission) == {"$.entities[0].mentions[1]": reason}
    assert [len(admission.entities[0].mentions), len(admission.knowledge)] == [1, 1]


def test_rejection_cascades_from_mention_to_knowledge():
    admission = admitted(
        [
            entity("A", quote("nowhere")),
            entity("B", level="instance", component="A"),
            entity("C", level="collection", members=["B"]),
            entity("D"),
        ],
        [knowledge(statement("C")), knowledge(statement("D", object="A"), statement("D")), knowledge(statement("D"))],
    )
    assert reasons(admission) == {
        "$.entities[0].mentions[0]": "quote_mismatch",
        "$.entities[0]": "no_mention",
        "$.entities[1]": "missing_entity",
        "$.entities[2]": "missing_entity",
        "$.knowledge[0].statements[0]": "missing_entity",
        "$.knowledge[0]": "no_statement",
        "$.knowledge[1].statements[0]": "missing_entity",
    }
    assert labels(admission) == ["D"]
    assert [(len(each.content.statements), each.partial) for each in admission.knowledge] == [(1, True), (1, False)]
    assert admission.knowledge[0].content.entity_ids == [admission.entities[0].entity_id]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"level": "object", "component": "A"}, "Only an instance or a version"),
        ({"level": "version", "component": "B"}, "not at the level 'component'"),
        ({"members": ["A"]}, "Only a collection"),
        ({"level": "collection", "members": ["A", "A"]}, "twice"),
        ({"level": "collection", "members": ["C"]}, "cycle"),
        ({"status": "unresolved"}, "needs a reason"),
        ({"candidates": ["A"]}, "Only an unresolved"),
        ({"status": "unresolved", "unresolved_reason": "?", "candidates": ["B"]}, "its own level"),
        ({"status": "unresolved", "unresolved_reason": "?", "candidates": ["C"]}, "other entities"),
        ({"level": "galaxy"}, "$.entities[2].level"),
    ],
)
def test_identity_rules(fields, cause):
    admission = admitted([entity("A"), entity("B", level="object"), entity("C", **fields)])
    assert labels(admission) == ["A", "B"]
    assert cause in admission.rejections[0].detail


def test_a_cycle_of_collections_goes_and_the_rest_stays():
    links = {"A": ["B"], "B": ["A", "C"], "C": ["D"], "D": []}
    admission = admitted([entity(name, level="collection", members=members) for name, members in links.items()])
    assert labels(admission) == ["C", "D"]
    assert admission.entities[0].members == [admission.entities[1].entity_id]


def test_an_id_that_two_entities_share_names_neither():
    admission = admitted([entity("A"), entity("A", quote("B"))], [knowledge(statement("A"))])
    assert (admission.entities, admission.knowledge) == ([], [])
    assert reasons(admission)["$.entities[0]"] == "duplicate_id"


def test_a_statement_needs_a_located_quote_and_keeps_its_caveats():
    caveats = {"conditions": ["When full."], "polarity": "negative", "scenario": None}
    backed = statement("A", quote("Z"), quote("B C", stance="opposes", basis="inference"), **caveats)
    admission = admitted([entity("A")], [knowledge(statement("A", quote("Z")), backed)])
    (candidate,) = admission.knowledge
    (kept,), (evidence,) = candidate.content.statements, candidate.content.evidence
    assert (kept.conditions, kept.polarity) == (["When full."], "negative")
    assert evidence.statement_ids == [kept.statement_id]
    assert evidence.stance == "opposes"
    assert evidence.basis == "inference"
    assert candidate.evidence[0].span.quote == "B C"
    assert reasons(admission)["$.knowledge[0].statements[0]"] == "no_evidence"


@pytest.mark.parametrize("whole", [[], {}, {"entities": []}, {"entities": {}, "knowledge": []}, None])
def test_another_shape_is_not_an_empty_result(whole):
    with pytest.raises(Invalid):
        admit([], whole)


def test_an_answer_that_follows_the_requested_schema_is_admitted():
    entities, items = [entity("A"), entity("B", level="version", component="A")], [knowledge(statement("B"))]
    jsonschema.validate(json.loads(answer(entities, items)), ask("", Proposal, {})["schema"])
    assert admitted(entities, items).rejections == []
