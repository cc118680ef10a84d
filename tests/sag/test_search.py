"""Search finds whole chunks, follows shared entities, and takes any text as a query."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from octx_sag.errors import NotFound
from octx_sag.installation.install import import_octx, uninstall
from octx_sag.search.pipeline import search
from tests.sag.packages import FACTS, PAGES, Publisher, found


def test_a_hit_is_a_whole_chunk_with_its_source(home, publisher):
    result = import_octx(home, publisher.release())
    hit = search(home, "Who must I tell when sick?").to_dict()["results"][0]
    assert hit["text"] == "## Sick days\n\nTell your lead by ten."
    assert hit["asset_id"] == result.asset_id
    assert hit["version"] == "1.0.0"
    assert hit["path"] == "knowledge/leave.md"
    assert hit["document_id"] == publisher.id("leave.md")
    assert hit["title"] == "Leave"
    assert hit["via"] == []


@pytest.mark.parametrize(("facts", "name"), [(None, "Mara Voss"), (FACTS, "M. Voss")])
def test_a_chunk_with_no_word_of_the_query_is_reached_through_an_entity(home, publisher, facts, name):
    import_octx(home, publisher.release(facts=facts))
    assert found(home, "hometown of the welding robot's designer", mode="keyword") == ["heron.md"]
    seed, reached = search(home, "hometown of the welding robot's designer").results
    assert reached.path == "knowledge/mara.md"
    assert reached.via == [name]
    assert reached.via_chunk_id == seed.chunk_id


def test_the_words_of_an_event_find_its_chunk(home, publisher):
    import_octx(home, publisher.release(facts=FACTS))
    assert [hit.text for hit in search(home, "aboutleave").results] == [PAGES["leave.md"]]


def test_two_entities_of_one_name_stay_apart(home, publisher):
    import_octx(home, publisher.release(facts=FACTS | {"mara.md": [(9, "M. Voss")]}))
    assert found(home, "welding") == ["heron.md"]


@pytest.mark.parametrize("facts", [None, FACTS])
def test_entities_never_lead_into_another_asset(home, publisher, tmp_path, facts):
    other = Publisher(tmp_path / "other", "other")
    other.document_ids = publisher.document_ids  # even equal IDs
    for each, page in ((publisher, "heron.md"), (other, "mara.md")):
        import_octx(home, each.release({page: PAGES[page]}, facts=facts and {page: facts[page]}))
    assert found(home, "welding") == ["heron.md"]
    assert sorted(found(home, "Voss")) == ["heron.md", "mara.md"]
    assert found(home, "Voss", assets=["other"]) == ["mara.md"]
    with pytest.raises(NotFound):
        search(home, "Voss", assets=["neither"])


def test_a_word_in_most_chunks_still_ranks_them(home, publisher):
    import_octx(home, publisher.release({"a.md": "tea with bread and jam", "b.md": "tea tea tea", "c.md": "tea, milk"}))
    assert found(home, "tea") == ["b.md", "c.md", "a.md"]


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("报销需要什么", "zh.md"),
        ("票", "zh.md"),
        ("api", "zh.md"),
        ("東京タワー", "ja.md"),
        ("서울", "ko.md"),
        ("CAFE", "fr.md"),
        ("cafe\u0301", "fr.md"),
        ("ｃａｆｅ", "fr.md"),
        ("МОСКВА", "ru.md"),
        ("दिल्ली", "hi.md"),
        ("max_file_size", "code.md"),
        ("limiting", "code.md"),
        ("to be or not to be", "play.md"),
    ],
)
def test_words_are_found_in_any_script(home, publisher, query, page):
    pages = {
        "zh.md": "员工报销差旅费时需要通过ＡＰＩ提交发票。",
        "zh2.md": "销售报告每月更新。",
        "ja.md": "東京タワーは高い。",
        "ko.md": "서울에서 만나요",
        "fr.md": "Un café noir",
        "ru.md": "Москва — столица",
        "hi.md": "दिल्ली एक शहर है",
        "code.md": "`max_file_size` limits uploads",
        "play.md": "To be, or not to be",
    }
    import_octx(home, publisher.release(pages))
    assert found(home, query)[0] == page


def test_chinese_text_leads_to_the_page_that_it_names(home, publisher):
    pages = {
        "a.md": "# 苍鹭\n\n这台焊接机器由林小雨设计。",
        "b.md": "# 林小雨\n\n她在杭州长大。",
        "c.md": "# 假期\n\n每年三十天。",
    }
    import_octx(home, publisher.release(pages))
    assert [hit.via for hit in search(home, "焊接机器").results] == [[], ["林小雨"]]


@pytest.mark.parametrize(
    "query",
    [
        '"holiday',
        "holiday AND NOT",
        "NEAR(holiday",
        "text:holiday*",
        "-holiday^",
        "holiday'; --",
        "holiday\0\udc80",
        "holiday " * 9999,
    ],
    ids=range(8),
)
def test_query_syntax_is_just_text(home, publisher, embeddings, query):
    import_octx(home, publisher.release())
    assert found(home, query)[0] == "leave.md"


def test_any_text_is_a_query(home, publisher):
    import_octx(home, publisher.release())

    @settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.text())
    def check(noise):
        assert "leave.md" in found(home, f"{noise} holiday")

    check()
    assert found(home, "") == found(home, "?!") == found(home, "zzzz") == []


def test_the_default_model_finds_a_paraphrase(home, publisher, local_model):
    assert import_octx(home, publisher.release()).state == "ready"
    assert found(home, "vacation allowance", mode="keyword") == []
    assert found(home, "vacation allowance")[0] == "leave.md"


def test_a_word_in_every_chunk_of_a_large_index_still_counts(home, publisher):
    sections = "".join(f"## s{number}\n\ncommon filler\n\n" for number in range(1100))
    import_octx(home, publisher.release({"a.md": sections, "b.md": "rare filling", "c.md": "rare common"}))
    assert found(home, "rare common", k=3) == ["c.md", "b.md", "a.md"]


@pytest.mark.parametrize("size", [1, 20])
def test_uninstalling_a_smaller_or_a_larger_asset_leaves_the_others_as_they_were(home, publisher, tmp_path, size):
    import_octx(home, publisher.release(PAGES | {"zh.md": "# 报销\n\n需要发票。"}))
    before = search(home, "holiday lead Voss 发票")
    pages = {f"{number}.md": f"A holiday, number {number}." for number in range(size)}
    import_octx(home, Publisher(tmp_path / "other", "other").release(pages))
    uninstall(home, "other")
    assert len(before.results) == 5
    assert search(home, "holiday lead Voss 发票") == before
