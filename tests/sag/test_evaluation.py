"""Comparing two carrier versions against a stub server."""

from itertools import product

import pytest

from octx_sag.errors import ConfirmationRequired, Conflict, Refused
from octx_sag.knowledge.carriers import CarrierChange
from octx_sag.knowledge.evaluation import Sample, sign_test
from octx_sag.workflows.adoption import carrier_facts, decide_adoption
from octx_sag.workflows.carriers import list_versions, main_text, preview_carrier
from octx_sag.workflows.evaluation import (
    cancel_evaluation,
    evaluation_outputs,
    get_evaluation,
    list_evaluations,
    preview_evaluation,
    run_evaluation,
)
from octx_sag.workflows.publishing import publish_carrier
from octx_sag.workflows.sources.answers import Scripted
from tests.sag.knowledge_builders import carrier, retained, revised, saved
from tests.sag.packages import sag
from tests.sag.source_support import damage, die_at, mid_call
from tests.sag.stub_server import Reply

OLD, NEW = "retries@1", "retries@2"


@pytest.fixture(autouse=True)
def item(home, llm):
    """Two versions of a skill, and a model that knows of jitter only if its system text does."""
    item = retained(home)
    carrier(home, item)
    item = revised(home, item, "Wait longer each time, with jitter.")
    saved(home)
    llm.default = lambda call: "Add jitter." if "jitter" in call.body["messages"][0]["content"] else "Wait."
    return item


def samples(count, **check):
    return [Sample(input=f"Task {number}", **check or {"contains": "jitter"}) for number in range(count)]


def previewed(home, count, baseline=OLD, candidate=NEW):
    return preview_evaluation(home, baseline, candidate, samples(count)).evaluation_id


def evaluated(home, *arguments):
    return run_evaluation(home, previewed(home, *arguments), confirm=True)


def tally(evaluation):
    result = evaluation.result
    return evaluation.state, result.verdict, result.wins, result.losses, result.ties, result.errors


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (5, 0), (6, 0), (1, 8), (4, 4), (9, 3)])
def test_the_sign_test_counts_the_coin_tosses_that_are_as_uneven(wins, losses):
    tosses = list(product((1, -1), repeat=wins + losses))
    assert sign_test(wins, losses) == sum(abs(sum(each)) >= abs(wins - losses) for each in tosses) / len(tosses)


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        ({"exact": "42"}, " 42\n", "42."),
        ({"contains": ["a", "b"]}, "b a", "A b"),
        ({"regex": r"\d+ ms$"}, "about 30 ms\n", "30 s"),
        ({"contains": "a", "regex": "b"}, "ab", "a"),
    ],
)
def test_checks(check, good, bad):
    (sample,) = samples(1, **check)
    assert (sample.passes(good), sample.passes(bad)) == (True, False)


def test_each_sample_runs_once_for_each_version_in_alternating_order(home, llm):
    preview = preview_evaluation(home, OLD, "retries", samples(6))
    with pytest.raises(ConfirmationRequired, match="12 calls"):
        run_evaluation(home, preview.evaluation_id)
    assert preview.calls == 12
    assert llm.chat_calls == []
    assert list_evaluations(home).items == []

    done = run_evaluation(home, preview.evaluation_id, confirm=True)
    assert tally(done) == ("finished", "improved", 6, 0, 0, 0)
    assert done.result.p_value == 0.03125
    assert done.result.tokens == 120
    assert done.plan.demonstration is False
    numbers = {main_text(home, "retries", number): number for number in (1, 2)}
    sent = [(call.prompt[-1], numbers[call.body["messages"][0]["content"]]) for call in llm.chat_calls]
    assert sent[:6] == [("0", 1), ("0", 2), ("1", 2), ("1", 1), ("2", 1), ("2", 2)]
    assert [each.outcome.text for each in evaluation_outputs(home, done.evaluation_id)][:2] == ["Wait.", "Add jitter."]
    with pytest.raises(Conflict, match="only once"):
        run_evaluation(home, preview.evaluation_id, confirm=True)
    assert len(llm.chat_calls) == 12


def test_the_verdict_needs_six_differing_pairs(home, llm):
    assert tally(evaluated(home, 5)) == ("finished", "inconclusive", 5, 0, 0, 0)
    assert tally(evaluated(home, 6, NEW, OLD)) == ("finished", "regressed", 0, 6, 0, 0)
    llm.script("Wait.", "Wait.")
    assert tally(evaluated(home, 6)) == ("finished", "inconclusive", 5, 0, 1, 0)


@pytest.mark.parametrize("reply", [Reply(status=429), Reply(refusal="No."), Reply("jitter", finish_reason="length")])
def test_one_missing_answer_makes_it_incomplete_and_is_not_retried(home, llm, reply):
    llm.script(reply)
    done = evaluated(home, 7)
    assert (tally(done), done.result.p_value) == (("finished", "incomplete", 6, 0, 0, 1), None)
    assert len(llm.chat_calls) == 14


def test_a_dead_endpoint_fails_the_run_early_at_an_unknown_cost(home, llm):
    llm.default = Reply(status=401)
    done = evaluated(home, 6)
    assert done.state == "failed"
    assert done.result.verdict == "incomplete"
    assert done.result.tokens is None
    assert len(llm.chat_calls) == 3


def test_a_scripted_run_is_labelled_a_demonstration(home):
    script = Scripted(lambda request: request.messages[0]["content"])
    preview = preview_evaluation(home, OLD, NEW, samples(6), script)
    assert run_evaluation(home, preview.evaluation_id, script, confirm=True).result.tokens is None
    assert "improved (demonstration)" in sag(home, "evaluation", "status", "retries")


def test_a_preview_lapses_with_time_or_any_change(home, llm, tmp_path, monkeypatch):
    path = tmp_path / "samples.jsonl"
    path.write_text('{"input": "How?", "contains": "jitter"}\n')
    preview = preview_evaluation(home, OLD, NEW, path)

    def refused(cause):
        with pytest.raises(Conflict, match=cause):
            run_evaluation(home, preview.evaluation_id, confirm=True)

    path.write_text('{"input": "How?", "contains": "Wait"}\n')
    refused("changed after the preview")
    monkeypatch.setenv("OCTX_SAG_LLM_MODEL", "another")
    refused("another model")
    monkeypatch.setattr("octx_sag.workflows.evaluation.now", lambda: "2001-01-01T00:00:00Z")
    preview = preview_evaluation(home, OLD, NEW, path)
    monkeypatch.setattr("octx_sag.workflows.evaluation.now", lambda: "2001-01-01T00:15:01Z")
    refused("lapsed at 2001-01-01T00:15:00Z")
    assert llm.chat_calls == []


def test_plans_that_could_not_show_a_difference_are_refused(home, item):
    carrier(home, item, name="asked", kind="prompt")
    for baseline, tasks, cause in [
        (NEW, samples(1), "same digest"),
        ("asked", samples(1), "one kind"),
        (OLD, [], "1 to 100"),
        (OLD, samples(101), "1 to 100"),
        (OLD, samples(2) + samples(1), "Sample 3 repeats"),
    ]:
        with pytest.raises(Refused, match=cause):
            preview_evaluation(home, baseline, NEW, tasks)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"input": "x"}', "needs a check"),
        ('{"input": "x", "contains": ""}', "contains"),
        ('{"input": "x", "regex": "("}', "Not a regular expression"),
        ('{"input": "x", "contain": "y"}', "contain"),
        ('{"input": ', "not valid JSON"),
    ],
)
def test_a_bad_sample_is_named_by_its_line(home, tmp_path, line, cause):
    (tmp_path / "s.jsonl").write_bytes(f'\ufeff{{"input": "ok", "exact": "y"}}\r\n\r\n{line}'.encode())
    with pytest.raises(Refused, match=rf"s\.jsonl:3.*{cause}"):
        preview_evaluation(home, OLD, NEW, tmp_path / "s.jsonl")


def test_a_killed_run_is_interrupted_and_never_restarts(home, llm):
    versions, key = list_versions(home, "retries"), previewed(home, 6)
    llm.script("Wait.", "jitter", Reply(hang=True))
    with mid_call(llm, home, "evaluation", "run", key, "--yes", calls=3):
        assert (get_evaluation(home, key).state, get_evaluation(home, key).sent) == ("running", 3)
    assert tally(get_evaluation(home, key)) == ("interrupted", "incomplete", 1, 0, 0, 5)
    assert [bool(each.outcome) for each in evaluation_outputs(home, key)] == [True, True, False]
    with pytest.raises(Conflict):
        run_evaluation(home, key, confirm=True)
    assert (len(llm.chat_calls), list_versions(home, "retries")) == (3, versions)


def test_a_killed_save_leaves_the_earlier_versions(home, llm, item):
    versions = list_versions(home, "retries")
    revised(home, item, "Give up after five tries.")
    die_at("INSERT INTO carrier_versions", home, "carrier", "save", "retries")
    assert (list_versions(home, "retries"), llm.chat_calls) == (versions, [])
    assert preview_carrier(home, "retries", CarrierChange()).changed


def test_cancelling_from_elsewhere_stops_before_the_next_call(home, llm):
    key = previewed(home, 6)
    llm.script(Reply("late", hang=True))
    with mid_call(llm, home, "evaluation", "run", key, "--yes") as process:
        cancel_evaluation(home, key)
        llm.release()
        assert process.wait(60) == 1
    assert tally(get_evaluation(home, key)) == ("cancelled", "incomplete", 0, 0, 0, 6)
    assert ([each.outcome.text for each in evaluation_outputs(home, key)], len(llm.chat_calls)) == (["late"], 1)


def test_ctrl_c_cancels(home):
    def interrupt(request):
        raise KeyboardInterrupt

    key = preview_evaluation(home, OLD, NEW, samples(2), Scripted(interrupt)).evaluation_id
    with pytest.raises(KeyboardInterrupt):
        run_evaluation(home, key, Scripted(interrupt), confirm=True)
    assert (get_evaluation(home, key).state, get_evaluation(home, key).sent) == ("cancelled", 1)


def test_saved_evaluated_adopted_and_published_are_separate_facts(home, tmp_path):
    def facts():
        versions = carrier_facts(home, "retries").versions
        return [(len(each.evaluations), [a.adopted for a in each.adoptions], each.published) for each in versions]

    unrun = previewed(home, 1)
    with pytest.raises(Refused, match="no result"):
        decide_adoption(home, NEW, True, reason="Better.", evaluation=unrun)
    key = evaluated(home, 6).evaluation_id
    assert facts() == [(0, [], []), (1, [], [])]
    decide_adoption(home, OLD, True, reason="It is shorter.", evaluation=key)
    publish_carrier(home, "retries", output=tmp_path / "retries.octx")
    assert facts() == [(0, [True], []), (1, [], ["1.0.0"])]
    damage(home, "evaluations")
    assert key[-8:] in carrier_facts(home, "retries").unreadable[0]


def test_the_commands(home, tmp_path):
    path = tmp_path / "samples.jsonl"
    path.write_text("\n".join(each.model_dump_json() for each in samples(6)))
    key = sag(home, "evaluation", "preview", OLD, NEW, "--samples", path, "--json")["evaluation_id"][-8:]
    assert sag(home, "evaluation", "run", key, "--json", exit_code=3)["plan"]["calls"] == 12
    assert "p = 0.0312" in sag(home, "evaluation", "run", key, "--yes")
    assert sag(home, "evaluation", "show", key).count("fail      pass") == 6
    assert sag(home, "evaluation", "outputs", key).count("Add jitter.") == 6
    assert "improved" in sag(home, "evaluation", "list", "retries")
    assert "not running" in sag(home, "evaluation", "cancel", key, exit_code=1)
    sag(home, "evaluation", "adopt", NEW, "--decline", "--reason", "Too long.", "--evaluation", key)
    assert "declined" in sag(home, "evaluation", "status", "retries")
