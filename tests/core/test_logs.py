"""Each format's reader keeps what was said and done, and gives the user only what a person typed."""

import json
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import octx
from octx import OctxUsageError, conversation, create_octx, open_octx
from octx.logs import conversations_to_pack, folder_as_archive, read_log
from tests.core.builders import write
from tests.core.log_builders import (
    SLACK_EXPORT,
    chatgpt,
    chatgpt_message,
    claude,
    claude_tool,
    codex,
    codex_message,
    lines,
    text,
    zipped,
)

QUESTION, REPLY = "Why is the build slow?", "The cache is off."
DIALOGUE = [("user", QUESTION), ("assistant", REPLY)]
ASKED, ANSWERED = claude("user", QUESTION), claude("assistant", [text(REPLY)])
CHAT = chatgpt("Slow build", chatgpt_message("user", QUESTION), chatgpt_message("assistant", REPLY))


def said(data):
    [only] = read_log(data if isinstance(data, bytes) else json.dumps(data).encode()).conversations
    return [(message.role, message.text) for message in only.messages]


def omitted(data):
    return Counter(why for _, why in read_log(data).conversations[0].omissions)


@pytest.mark.parametrize(
    "record",
    [
        claude("user", "The team chose nightly builds.", isCompactSummary=True),
        claude("user", [text("Always squash commits.")], isMeta=True),
        claude("user", "Search the repository for caches.", isSidechain=True),
        claude("user", "The subagent is done.", origin={"kind": "peer"}),
        claude("user", "<command-name>/clear</command-name>\n<command-args></command-args>"),
        claude("user", "<local-command-stdout>Cleared</local-command-stdout>"),
        claude("user", "<task-notification>\n<status>done</status>\n</task-notification>"),
        claude("user", "<a-tag-of-next-year>Hello</a-tag-of-next-year>"),
        claude("user", [text("[Request interrupted by user for tool use]")]),
        claude("assistant", [{"type": "thinking", "thinking": "Perhaps the disk."}]),
        claude("assistant", [text("API Error: 529")], isApiErrorMessage=True),
        {"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "task-notification"}},
    ],
)
def test_claude_code_leaves_out_and_counts_what_nobody_said(record):
    assert said(lines(record, ASKED, ANSWERED)) == DIALOGUE
    assert omitted(lines(record, ASKED, ANSWERED)).total() == 1


@pytest.mark.parametrize(
    ("record", "typed"),
    [
        (claude("user", [text("<ide_opened_file>a.py</ide_opened_file>"), text("Why?")]), "Why?"),
        (claude("user", "Why?\n<system-reminder>\nBe brief.\n</system-reminder>"), "Why?"),
        (claude("user", "<command-name>/fix</command-name><command-args>the cache</command-args>"), "/fix the cache"),
        ({"type": "attachment", "attachment": {"type": "queued_command", "prompt": [text("Stop.")]}}, "Stop."),
        (claude("user", "<div>Is this valid?</div>"), "<div>Is this valid?</div>"),
        (claude("user", "What is <system-reminder> for?"), "What is <system-reminder> for?"),
    ],
)
def test_claude_code_keeps_the_typed_part_of_a_turn(record, typed):
    assert said(lines(record, ANSWERED))[0] == ("user", typed)


def test_claude_code_keeps_the_error_and_the_edit_that_mended_it():
    log = lines(
        {"type": "queue-operation", "content": QUESTION},
        *claude_tool("Bash", {"command": 'make "all"'}, "\x1b[31mno cache\x1b[0m", is_error=True),
        *claude_tool("Edit", {"old_string": "off", "new_string": "on\nand warm"}, [text("Done")]),
        claude("user", "<bash-input>ls</bash-input>"),
    )
    assert said(log) == [
        ("tool", 'Called Bash\ncommand: make "all"'),
        ("tool", "Bash failed\nno cache"),
        ("tool", "Called Edit\nold_string: off\nnew_string: on\nand warm"),
        ("tool", "Edit returned\nDone"),
        ("tool", "Called the user's shell\nls"),
    ]


def test_a_record_that_a_resumed_session_wrote_again_is_read_once():
    assert said(lines(ASKED | {"uuid": "a"}, ASKED | {"uuid": "a"}, ASKED | {"uuid": "b"})) == DIALOGUE[:1] * 2


@pytest.mark.parametrize(
    "damaged",
    [
        b'{"type":"file-history-snapshot","snapshot":{"files":"src/ma\n',
        lines(claude("user", "Half an emoji: \ud83d")),
        b'{"type":"user","message":{"role":"user","content":"\xf0\x9f"}}\n',
        b"\0\0\0\n",
        b'{"a":' * 5000 + b"\n",
    ],
    ids=range(5),
)
@pytest.mark.parametrize("place", range(3))
def test_a_damaged_record_costs_only_itself(damaged, place):
    records = [lines(ASKED), lines(ANSWERED)]
    records.insert(place, damaged)
    assert said(b"".join(records)) == DIALOGUE
    assert omitted(b"".join(records)) == {"damaged": 1}


def test_a_log_that_was_saved_on_windows_reads_the_same():
    assert said(b"\xef\xbb\xbf" + lines(ASKED, ANSWERED).replace(b"\n", b"\r\n")) == DIALOGUE


OLD_EVENTS = (
    codex("event_msg", type="user_message", message=QUESTION),
    codex("event_msg", type="agent_message", message=REPLY),
)
NEW_EVENTS = (
    codex("event_msg", type="item_completed", item={"type": "UserMessage", "content": [text(QUESTION)]}),
    codex("event_msg", type="item_completed", item={"type": "AgentMessage", "content": [text(REPLY)]}),
)


@pytest.mark.parametrize("events", [OLD_EVENTS, NEW_EVENTS, ({}, {})])
def test_codex_gives_each_message_once_and_no_context_or_reasoning(events):
    turn = [
        codex_message("developer", "Be careful."),
        codex_message("user", "<environment_context>\n<cwd>/srv</cwd>\n</environment_context>"),
        codex_message("user", "# AGENTS.md instructions for /srv\n\n<INSTRUCTIONS>Squash.</INSTRUCTIONS>"),
        codex_message("user", QUESTION),
        events[0],
        codex("event_msg", type="agent_reasoning", text="Perhaps the disk."),
        codex("response_item", type="reasoning", summary=[text("Perhaps the disk.")]),
        events[1],
        codex_message("assistant", REPLY),
        codex("compacted", message="A summary."),
    ]
    assert said(lines(codex("session_meta", id="s1"), *turn, *turn)) == DIALOGUE * 2


def test_codex_keeps_calls_and_patches_and_drops_the_editors_context():
    failure = json.dumps({"output": "no cache", "metadata": {"exit_code": 2}})
    log = lines(
        codex("event_msg", type="user_message", message="# Context from my IDE setup:\n## My request for Codex:\nFix"),
        codex("response_item", type="function_call", name="shell", call_id="c", arguments='{"command": ["make"]}'),
        codex("response_item", type="function_call_output", call_id="c", output=failure),
        codex("response_item", type="custom_tool_call", name="apply_patch", input="-off\n+on"),
    )
    assert said(log) == [
        ("user", "Fix"),
        ("tool", 'Called shell\ncommand: ["make"]'),
        ("tool", "shell failed\nno cache"),
        ("tool", "Called apply_patch\n-off\n+on"),
    ]


def test_a_codex_subagents_prompt_is_not_the_users():
    assert said(lines(codex("session_meta", source={"subagent": "review"}), *OLD_EVENTS)) == DIALOGUE[1:]


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps([CHAT]).encode(),
        json.dumps(CHAT).encode(),
        json.dumps([CHAT], indent=2).encode(),
        json.dumps([CHAT | {"current_node": None}]).encode(),
        zipped({"conversations.json": [CHAT], "user.json": {}}),
        zipped({"export/conversations-000.json": [CHAT]}),
    ],
    ids=range(6),
)
def test_a_chatgpt_export_is_read_however_it_comes(saved):
    assert said(saved) == DIALOGUE


def test_chatgpt_follows_the_current_branch_and_leaves_out_what_the_page_hides():
    chat = chatgpt(
        "Slow build",
        chatgpt_message("system", "You are helpful."),
        chatgpt_message("user", "I like short answers.", "user_editable_context"),
        chatgpt_message("user", QUESTION),
        chatgpt_message("assistant", "Perhaps the disk.", "thoughts"),
        chatgpt_message("assistant", "print(cache)", "code", recipient="python"),
        chatgpt_message("tool", "off", "execution_output"),
        chatgpt_message("assistant", "Half \ud83d"),
        chatgpt_message("assistant", f"{REPLY} \ue200cite\ue202turn0search1\ue201"),
    )
    chat["mapping"]["retry"] = {"parent": "n3", "message": chatgpt_message("assistant", "An abandoned answer.")}
    assert said([chat]) == [
        DIALOGUE[0],
        ("tool", "Called python\nprint(cache)"),
        ("tool", "The tool returned\noff"),
        DIALOGUE[1],
    ]


def test_a_conversation_is_chosen_by_its_id_number_or_title():
    log = read_log(json.dumps([CHAT, CHAT | {"conversation_id": "b", "title": "Slow tests"}]).encode())
    assert [log.choose(wanted).title for wanted in ("b", "2", "TESTS")] == ["Slow tests"] * 3
    for wanted, cause in (("slow", "2 conversations fit"), ("3", "no conversation")):
        with pytest.raises(OctxUsageError, match=cause):
            log.choose(wanted)


@pytest.fixture
def slack_folder(tmp_path):
    for name, value in SLACK_EXPORT.items():
        (tmp_path / "export" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "export" / name).write_text(json.dumps(value, indent=4))
    return tmp_path / "export"


def test_a_slack_export_reads_as_slack_shows_it(slack_folder):
    log = read_log(zipped(SLACK_EXPORT))
    assert [(each.role, each.text) for each in log.choose("builds").messages] == [
        ("On-call", "@dev is 1 < 2 && the build (https://example.com/a) slow?"),
        ("dev", "The cache is off."),
        ("On-call", "Lunch?"),
    ]
    assert log.choose("#alerts").messages[0][2:] == ("CI (bot)", "2026-05-01T10:00:03Z", "Red.")
    assert read_log(folder_as_archive(slack_folder)) == log
    assert len(said(folder_as_archive(slack_folder / "builds"))) == 3
    assert said((slack_folder / "builds" / "2026-05-02.json").read_bytes()) == [("U2", REPLY)]


def test_generic_messages_keep_their_tool_calls_and_lose_their_reasoning():
    log = lines(
        {"role": "assistant", "tool_calls": [{"function": {"name": "run", "arguments": '{"cmd": "make"}'}}]},
        {"role": "tool", "content": "no cache"},
        {"role": "assistant", "content": [{"type": "reasoning", "text": "Perhaps the disk."}, text(REPLY)]},
    )
    assert said(log) == [("tool", "Called run\ncmd: make"), ("tool", "no cache"), DIALOGUE[1]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (json.dumps([CHAT]).encode()[:-20], "not valid JSON"),
        (zipped({"conversations.json": [CHAT]})[:-30], "not a readable ZIP"),
        (zipped({"a.json": []}), "not an export"),
        (lines(ASKED).decode().encode("utf-16"), "not UTF-8"),
        (b"", "no message"),
    ],
    ids=range(5),
)
def test_what_is_no_log_is_refused_with_the_cause(data, cause):
    with pytest.raises(OctxUsageError, match=cause):
        read_log(data)


def replaced(value, choose):
    """`value` with one of its parts, at any depth, swapped for something else."""
    if isinstance(value, dict | list) and value and choose(st.integers(0, 4)):
        key = choose(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value = value.copy()
        value[key] = replaced(value[key], choose)
        return value
    return choose(st.sampled_from([None, 1e99, "", "n2", [], [[]], {}, {"type": {}}, True]))


@settings(max_examples=300, deadline=None)
@given(st.data())
def test_a_field_of_another_type_never_ends_in_a_traceback(data):
    samples = [
        [ASKED, *claude_tool("Bash", {"command": "make"}, "ok")],
        [*NEW_EVENTS, codex_message("user", QUESTION), codex("response_item", type="function_call", name="a")],
        [CHAT],
        SLACK_EXPORT["builds/2026-05-01.json"],
    ]
    changed = replaced(data.draw(st.sampled_from(samples)), data.draw)
    for saved in (json.dumps(changed).encode(), lines(*changed) if isinstance(changed, list) else b""):
        try:
            assert read_log(saved).conversations
        except OctxUsageError as error:
            assert error.message


def test_an_export_is_packed_as_conversations_without_its_tool_calls(tmp_path, slack_folder):
    (tmp_path / "s.jsonl").write_bytes(lines(ASKED, *claude_tool("Bash", {}, "private"), ANSWERED))
    chats = conversations_to_pack(tmp_path / "s.jsonl") + conversations_to_pack(slack_folder, ["builds"])
    result = create_octx(tmp_path / "w", name="chats", conversations=chats, output=tmp_path / "c.octx")
    with open_octx(result.output) as package:
        builds, session = conversation.extract(package)
    assert builds["name"] == "#builds"
    assert [(each["sender_name"], each["content"]) for each in session["messages"]] == DIALOGUE


def test_our_own_form_is_packed_as_it_is(tmp_path):
    own = [{"conversation_id": name, "messages": [{"content": "Hi", "resource_url": "a"}]} for name in "ab"]
    (tmp_path / "c.json").write_text(json.dumps(own))
    assert conversations_to_pack(tmp_path / "c.json") == own
    assert conversations_to_pack(tmp_path / "c.json", ["b"]) == own[1:]


def test_the_command_packs_an_export(tmp_path):
    (tmp_path / "export.zip").write_bytes(zipped(SLACK_EXPORT))
    command = [sys.executable, "-m", "octx", "create", "w", "--name", "chats", "-o", "c.octx"]
    subprocess.run([*command, "--conversation", "export.zip", "--choose", "alerts"], cwd=tmp_path, check=True)
    with open_octx(tmp_path / "c.octx") as package:
        assert [each["name"] for each in conversation.extract(package)] == ["#alerts"]


def test_packing_an_export_leaves_out_private_channels_and_credentials(tmp_path):
    def day(text):
        return json.dumps([{"type": "message", "user": "U1", "ts": "1700000000.0", "text": text}])

    password = "k3jD92mQx7Lp"
    files = {"general/2023-11-14.json": day(f"Deploy with password={password} now")}
    files |= {"hr/2023-11-14.json": day("Pay"), "groups.json": json.dumps([{"id": "G1", "name": "hr"}])}
    files |= {"D1/2023-11-14.json": day("Gossip"), "dms.json": json.dumps([{"id": "D1"}])}
    export = write(tmp_path / "export", files)
    (public,) = octx.logs.conversations_to_pack(export)
    assert public["messages"][0]["content"] == "Deploy with password=[masked credential] now"
    assert [each["name"] for each in octx.logs.conversations_to_pack(export, ["hr"])] == ["#hr"]
