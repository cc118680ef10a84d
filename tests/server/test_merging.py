"""Carrying one edit onto another."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from octx_sag.server.merging import merge


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "merged"),
    [
        ({"a": "1", "b": "2"}, {"a": "x", "b": "2"}, {"a": "1", "b": "y"}, {"a": "x", "b": "y"}),
        ("one\ntwo\nthree", "ONE\ntwo\nthree", "one\ntwo\nTHREE", "ONE\ntwo\nTHREE"),
        ("one\ntwo", "ONE\ntwo", "one\nTWO", "ONE\nTWO"),
        (["a"], ["a", "mine"], ["a", "theirs"], ["a", "theirs", "mine"]),
        (["a", "b"], ["b"], ["a", "b", "c"], ["b", "c"]),
        (["a"], ["a", "same"], ["a", "same"], ["a", "same"]),
        ([{"t": "a", "d": "b"}], [{"t": "A", "d": "b"}], [{"t": "a", "d": "B"}], [{"t": "A", "d": "B"}]),
    ],
)
def test_edits_in_different_places_are_both_kept(base, mine, theirs, merged):
    result = merge(base, mine, theirs)
    assert result.merged == merged
    assert not any(change.clashes for change in result.changes)


def test_in_the_same_place_mine_stands_and_theirs_is_shown():
    result = merge({"form": {"goal": "old\nend"}}, {"form": {"goal": "mine\nend"}}, {"form": {"goal": "theirs\nend"}})
    (change,) = result.changes
    assert result.merged == {"form": {"goal": "mine\nend"}}
    assert change.path == ["form", "goal"]
    assert change.clashes
    assert "+theirs" in change.diff


LINES = st.lists(st.sampled_from("abcdef"), max_size=8)


@given(LINES, LINES, LINES, st.integers(0, 8))
def test_a_line_that_i_typed_is_never_lost(base, mine, theirs, at):
    mine.insert(at, "typed")
    assert "typed" in merge(base, mine, theirs).merged
