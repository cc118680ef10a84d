"""Choosing excerpts, and telling what became of their source."""

import json

import pytest

from octx import create_octx
from octx_sag.errors import ConfirmationRequired, NotFound, Refused, Unreadable
from octx_sag.installation.install import import_octx, uninstall
from octx_sag.knowledge.sources.excerpts import MAX_WINDOW_BYTES, parse_lines
from octx_sag.workflows.sources.bindings import item_source
from octx_sag.workflows.sources.lookup import source_status
from octx_sag.workflows.sources.windows import add_window, delete_window, get_window, list_windows, relocate_window
from tests.sag.source_support import damage, extracted, text_window

NOTES = "# Tern\n\nIt pauses\nat nine.\n\n\nKeep it small.\n"
CHAT = '{"role": "user", "content": "Is it slow?"}\n{"role": "assistant", "content": "Yes."}\n'


def texts(window):
    return {excerpt.ref: excerpt.text for excerpt in window.excerpts}


def status(home, window):
    return get_window(home, window.window_id).source.status


@pytest.mark.parametrize("saved", [NOTES, "\ufeff" + NOTES.replace("\n", "\r\n"), NOTES.replace("\n", "\r")])
def test_a_text_is_cut_into_paragraphs_however_it_was_saved(home, saved):
    window = text_window(home, saved)
    assert texts(window) == {"L1": "# Tern", "L3": "It pauses\nat nine.", "L7": "Keep it small."}
    assert window.limitations == []


def test_only_the_chosen_lines_are_taken_and_the_window_says_so(home):
    window = text_window(home, NOTES, lines=parse_lines("7, 4-5,4"), limitations=["A draft."])
    assert texts(window) == {"L4": "at nine.", "L7": "Keep it small."}
    assert window.limitations == ["A draft.", "Only lines 4-5, 7-7 of 7 were chosen."]


def test_chat_logs_of_several_shapes(home):
    records = [
        {"role": "user", "content": "one\u2028line", "timestamp": "09:00"},
        {"type": "assistant", "timestamp": 17, "message": {"role": "bot", "content": [{"text": "a"}, {"tool": 1}]}},
        {"sender_id": "7", "sender_name": "Wen", "content": "你好"},
        {"type": "summary"},
        {"messages": [{"role": "user", "content": "q"}, {"role": "assistant", "content": "r"}]},
    ]
    window = text_window(home, "\n".join(json.dumps(each, ensure_ascii=False) for each in records) + "\n\n", "a.JSONL")
    assert [tuple(dict(excerpt).values()) for excerpt in window.excerpts] == [
        ("L1", "user", "09:00", "one\u2028line"),
        ("L2", "bot", "17", "a"),
        ("L3", "Wen", None, "你好"),
        ("L5.1", "user", None, "q"),
        ("L5.2", "assistant", None, "r"),
    ]
    assert window.limitations == ["Records or parts without text were left out: 2."]


@pytest.mark.parametrize(
    ("name", "data", "lines", "cause"),
    [
        ("a.jsonl", b'{"role": "us', (), "not valid JSON"),
        ("a.jsonl", b"[1]", (), "no message was found"),
        ("a.jsonl", b'{"body": "Hello"}', (), 'with "content" or "text"'),
        ("a.md", "héllo".encode("utf-16"), (), "Line 1 is not UTF-8"),
        ("a.md", b"", (), "no text"),
        ("a.md", b"one\n", [(1, 2)], "It has 1 lines"),
        ("a.md", b"one\ntwo\n", [(2, 1)], "cannot be chosen"),
        ("a.md", b"short\n\n" + b"x" * MAX_WINDOW_BYTES, (), "passed at L3"),
    ],
    ids=range(8),
)
def test_bad_input_names_the_file_and_the_cause(home, tmp_path, name, data, lines, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(Refused, match=cause) as raised:
        add_window(home, tmp_path / name, lines=lines)
    assert name in raised.value.message
    assert list_windows(home).items == []


@pytest.mark.parametrize(
    ("name", "before", "after", "expected"),
    [
        ("a.md", NOTES, NOTES.encode(), "available"),
        ("a.md", NOTES, NOTES.encode() + b"\nNot any more.", "version_mismatch"),
        ("a.md", NOTES, b"\xff\xfe", "invalid_source"),
        ("a.md", NOTES, None, "missing"),
        ("a.jsonl", CHAT, CHAT.replace("Yes", "No!").encode(), "version_mismatch"),
        ("a.jsonl", CHAT, CHAT.encode()[:9], "invalid_source"),
    ],
)
def test_the_source_is_checked_and_the_excerpts_stay(home, tmp_path, name, before, after, expected):
    window = text_window(home, before, name)
    (tmp_path / name).unlink()
    if after:
        (tmp_path / name).write_bytes(after)
    assert status(home, window) == source_status(home, window.window_id) == expected
    assert get_window(home, window.window_id).excerpts == window.excerpts


def test_windows_of_one_file_are_listed_each_with_its_own_status(home):
    text_window(home, "Old.", "a.md")
    deleted, _ = (text_window(home, NOTES, "a.md") for _ in range(2))
    delete_window(home, deleted.window_id, confirm=True)
    assert [each.source.status for each in list_windows(home).items] == ["available", "deleted", "version_mismatch"]


def test_a_chat_log_may_grow(home, tmp_path):
    window = text_window(home, CHAT, "a.jsonl")
    (tmp_path / "a.jsonl").write_bytes(CHAT.encode() * 2)
    source = get_window(home, window.window_id).source
    assert (source.status, "has grown" in source.detail) == ("available", True)


def test_a_moved_file_can_be_found_again_but_not_swapped(home, tmp_path):
    window = text_window(home, NOTES, "a.md")
    (tmp_path / "a.md").rename(tmp_path / "b.md")
    (tmp_path / "c.md").write_text("Other.")
    with pytest.raises(Refused, match="version_mismatch"):
        relocate_window(home, window.window_id, tmp_path / "c.md")
    assert status(home, window) == "missing"
    relocate_window(home, window.window_id, tmp_path / "b.md")
    assert status(home, window) == "available"


def test_deleting_a_window_keeps_its_knowledge_and_invents_no_original(home):
    extraction = extracted(home, "Tern")
    with pytest.raises(ConfirmationRequired):
        delete_window(home, extraction.window_id)
    assert item_source(home, extraction.knowledge_ids[0]).evidence[0].passage.after == " are slow."
    delete_window(home, extraction.window_id, confirm=True)
    found = item_source(home, extraction.knowledge_ids[0])
    assert found.source.status == "deleted"
    assert found.evidence[0].span.quote == "Tern"
    assert found.evidence[0].passage is None
    assert get_window(home, extraction.window_id).excerpts == []


def test_a_window_on_an_installed_package_follows_its_document(home, tmp_path):
    pages = tmp_path / "pages"
    pages.mkdir()

    def install(version, **changed):
        for name, text in changed.items():
            (pages / f"{name}.md").write_text(text)
        output = tmp_path / f"{version}.octx"
        create_octx(tmp_path / "workspace", source=pages, name="Notes", version=version, output=output)
        import_octx(home, output, embed=False)

    install("1.0.0", tern=NOTES, other="# Other\n\nText.\n")
    window = add_window(home, "knowledge/tern.md", asset="Notes")
    assert "It pauses\nat nine." in texts(window).values()
    install("1.1.0", other="# Other\n\nNew text.\n")
    assert status(home, window) == "available"
    install("1.2.0", tern=NOTES.replace("nine", "ten"))
    assert status(home, window) == "version_mismatch"
    uninstall(home, "Notes")
    assert status(home, window) == "missing"


def test_a_repeated_request_adds_one_window(home, tmp_path):
    (tmp_path / "a.md").write_text(NOTES)
    first, second = (add_window(home, tmp_path / "a.md", request_id="r") for _ in range(2))
    assert first == second
    assert len(list_windows(home).items) == 1
    with pytest.raises(NotFound, match=r"b\.md"):
        add_window(home, tmp_path / "b.md")


def test_a_damaged_window_is_reported_in_its_page(home):
    oldest, middle, newest = (text_window(home, NOTES).window_id for _ in range(3))
    damage(home, "source_windows", where=f"window_id = '{middle}'")
    page = list_windows(home, limit=2)
    assert [each.window_id for each in page.items] == [newest]
    assert middle[-8:] in page.unreadable[0]
    assert [each.window_id for each in list_windows(home, offset=page.next_offset).items] == [oldest]
    with pytest.raises(Unreadable):
        get_window(home, middle)
    assert source_status(home, middle) == "invalid_source"


def test_deleted_excerpts_leave_the_stores_file(home):
    window = text_window(home, "A private marker. " * 5000)
    home.close()
    assert b"private marker" in home.store_path.read_bytes()
    delete_window(home, window.window_id, confirm=True)
    home.close()
    assert not [path for path in home.path.glob("store*") if b"private marker" in path.read_bytes()]
