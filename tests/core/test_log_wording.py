"""A message reads as its tool showed it, and belongs to whoever wrote it."""

import json

import pytest

from octx.logs import read_log
from tests.core.log_builders import chatgpt, chatgpt_message, claude, lines, slack, text


def texts(data):
    return [message.text for message in read_log(data).conversations[0].messages]


@pytest.mark.parametrize(
    ("content", "typed"),
    [
        ([text("[Image: source: /tmp/a.png]"), text("Look")], "Look"),
        ("<user-memory-input>Always use pnpm</user-memory-input>", "Always use pnpm"),
        ("It fails.\n## My request:\nMend it.", "It fails.\n## My request:\nMend it."),
    ],
)
def test_the_user_has_all_that_they_typed_and_no_more(content, typed):
    assert texts(lines(claude("user", content))) == [typed]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('Use \ue200entity\ue202["software","Bazel",0]\ue201.', "Use Bazel."),
        ("Use \ue200entity\ue202Bazel\ue201.", "Use Bazel."),
        ("See \ue200url\ue202this\ue202https://example.com\ue201.", "See this (https://example.com)."),
        ('Yes【4†source】. \ue200image_group\ue202{"query":["x"]}\ue201', "Yes."),
    ],
)
def test_chatgpts_markers_become_what_its_page_shows(written, shown):
    assert texts(json.dumps([chatgpt("A", chatgpt_message("assistant", written))]).encode()) == [shown]


def test_reasoning_in_a_generic_answer_is_left_out():
    said = "<think>Hm.</think>\nHello"
    assert texts(lines({"role": "user", "content": said}, {"role": "assistant", "content": said})) == [said, "Hello"]


def test_a_plan_that_the_model_wrote_is_not_the_users():
    plan = claude("user", "Implement the following plan:\n\n# Plan", planContent="# Plan")
    assert texts(lines(plan, claude("user", "Go on"))) == ["Go on"]


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": "Build 12 failed"}}]}, "Build 12 failed"),
        ({"blocks": [{"type": "rich_text", "elements": []}]}, "Alert"),
        ({"attachments": [{"title": "Disk", "fields": [{"title": "db1", "value": "99%"}]}]}, "Alert\nDisk\ndb1: 99%"),
    ],
)
def test_a_slack_app_is_read_from_its_blocks_and_attachments(fields, shown):
    assert texts(json.dumps([slack("", "Alert", 1, bot_id="B1", **fields)]).encode()) == [shown]
