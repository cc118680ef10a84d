"""The pure mapping between records and the engine's rows. These need no engine."""

import pytest

import octx
from octx_sag.engines.fitting import Fitter
from octx_sag.engines.records import content_of
from octx_sag.engines.rows import structure_rows
from octx_sag.errors import Refused


def rows_of(handbook, *, fit=False, is_mysql=False, data_source_id="source"):
    fitter = Fitter(is_mysql=is_mysql)
    with octx.open_octx(handbook.release()) as package:
        return structure_rows(package, data_source_id, fitter), fitter.settle(fit=fit)


@pytest.mark.parametrize(
    ("table", "key", "field", "most"),
    [
        ("chunks", "design", "heading", 500),
        ("events", "design", "title", 255),
        ("events", "design", "category", 50),
        ("entities", "arm", "name", 500),
        ("entities", "arm", "type", 50),
    ],
)
@pytest.mark.parametrize("extra", [0, 1])
def test_a_column_takes_its_limit_and_no_more(handbook, table, key, field, most, extra):
    record = getattr(handbook, table)[key]
    record[field] = "索" * (most + extra)
    if extra:
        with pytest.raises(Refused, match=f"{record['id']}.* holds {most} characters"):
            rows_of(handbook)

    rows, notes = rows_of(handbook, fit=bool(extra))

    assert "索" * most in [row[field] for row in getattr(rows, table)]
    assert len(notes) == extra


def test_weights_are_rounded_with_a_note_and_never_clamped_unasked(handbook):
    handbook.links[0]["weight"], handbook.links[1]["weight"] = 1 / 3, -4
    with pytest.raises(Refused, match="not -4"):
        rows_of(handbook)

    rows, notes = rows_of(handbook, fit=True)

    assert [row["weight"] for row in rows.links] == [0.33, 0, 1, 1]
    assert "rounded to two decimals: 1 in all" in notes[1]


def test_names_that_only_mysql_takes_for_one(handbook):
    handbook.entities["arm"] |= {"name": "Mára Voss", "type": "Person", "description": "é" * 40_000}
    assert rows_of(handbook)[1] == []
    with pytest.raises(Refused, match=r"(?s)is also the Person.*65,535 bytes"):
        rows_of(handbook, is_mysql=True)


def test_namesakes_at_the_limit_stay_apart(handbook):
    for entity in handbook.entities.values():
        entity |= {"name": "n" * 500, "type": "person"}

    keys = {row["normalized_name"] for row in rows_of(handbook, fit=True)[0].entities}

    assert [len(key) for key in keys] == [500, 500]


def test_what_the_engine_has_no_place_for_is_noted(handbook):
    handbook.chunk_events.insert(
        0, {"chunk_id": handbook.ids["chunk payload"], "event_id": handbook.ids["event design"]}
    )
    handbook.chunks["design"]["heading"] = ["a", "list"]
    handbook.events["design"] |= {"start_time": "last spring", "keywords": "robot"}

    rows, notes = rows_of(handbook)

    assert len(notes) == 4
    design = next(row for row in rows.events if row["title"] == "Heron designed")
    assert design["chunk_id"] == next(row["id"] for row in rows.chunks if "designed" in row["content"])


def test_two_data_sources_share_no_id(handbook):
    one, other = (rows_of(handbook, data_source_id=name)[0] for name in ("one", "other"))
    ids = [row["id"] for rows in (one, other) for table in vars(rows).values() for row in table]
    assert len(set(ids)) == len(ids) == 28


def test_a_summary_event_takes_its_childs_chunk(handbook):
    rows, _ = rows_of(handbook)
    next(row for row in rows.events if row["title"] == "Heron designed")["chunk_id"] = None

    content = content_of(rows, "source")

    assert {"chunk_id": handbook.ids["chunk payload"], "event_id": handbook.ids["event design"]} in content.chunk_events
    assert content.notes == []


def test_an_event_with_no_entity_is_left_out_and_its_child_moves_up(handbook):
    rows, _ = rows_of(handbook)
    parent = next(row for row in rows.events if row["title"] == "Heron designed")
    rows.links = [link for link in rows.links if link["event_id"] != parent["id"]]

    content = content_of(rows, "source")

    assert sorted((event["title"], event.get("level")) for event in content.events.values()) == [
        ("Childhood", None),
        ("Heron's load", None),
    ]
    assert "Heron designed" in content.notes[0]
