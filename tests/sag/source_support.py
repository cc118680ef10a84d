"""Builders for windows, answers and reviews, and real processes to kill."""

import json
import subprocess
import sys
from contextlib import contextmanager

from octx import new_id
from octx_sag.workflows.items import decide_revision, get_item
from octx_sag.workflows.sources.extraction import admit_answer
from octx_sag.workflows.sources.links import accept_link, answer_link, prepare_link
from octx_sag.workflows.sources.windows import add_window
from tests.sag.packages import COMMAND

SAME = {"verdict": "same_object", "rationale": "One broker.", "mentions": ["a1", "b1"]}

# Runs the command line, and kills itself just before the SQL that holds argv[1], or before printing for "print".
_DYING = """
import os, sqlite3, sys, click
moment, connect = sys.argv.pop(1), sqlite3.connect
def die(*_, **__):
    os._exit(9)
def traced(*args, **kwargs):
    db = connect(*args, **kwargs)
    db.set_trace_callback(lambda sql: moment in sql and die())
    return db
if moment == "print":
    click.echo = die
else:
    sqlite3.connect = traced
from octx_sag.cli import main
main()
"""


def text_window(home, text, name=None, **options):
    path = home.path.parent / (name or f"{new_id()[-8:]}.md")
    path.write_bytes(text.encode())
    return add_window(home, path, **options)


def quote(text, ref="L1", **fields):
    return {"ref": ref, "quote": text, **fields}


def entity(name, *mentions, label=None, level="component", **fields):
    """An entity whose ID is `name`, which is also its label and its one mention unless those are given."""
    return {"id": name, "label": label or name, "level": level, "mentions": list(mentions or [quote(name)]), **fields}


def statement(subject, *evidence, text=None, **fields):
    quotes = list(evidence or [quote(subject)])
    return {"text": text or f"{subject} is slow.", "subject": subject, "evidence": quotes, **fields}


def knowledge(*statements, title="Slowness"):
    return {"title": title, "summary": "What is slow.", "statements": list(statements)}


def answer(entities=(), items=()):
    return json.dumps({"entities": list(entities), "knowledge": list(items)})


def extracted(home, *names, **fields):
    """The extraction of a new window that has an entity, and a retained item about it, for each name."""
    window = text_window(home, " and ".join(names) + " are slow.")
    entities = [entity(f"e{index}", quote(name), label=name, **fields) for index, name in enumerate(names)]
    items = [knowledge(statement(f"e{index}", quote(name)), title=name) for index, name in enumerate(names)]
    extraction = admit_answer(home, window.window_id, answer(entities, items))
    assert len(extraction.knowledge_ids) == len(names), extraction
    for item in extraction.knowledge_ids:
        retain(home, item)
    return extraction


def retain(home, item):
    return decide_revision(home, item, "retain", expected_version=get_item(home, item).version)


def tern(home, **fields):
    return extracted(home, "Tern", **fields).entity_ids[0]


def suggested(home, left, right, suggestion=SAME):
    return answer_link(home, prepare_link(home, left, right).review_id, json.dumps(suggestion))


def linked(home, left, right):
    return accept_link(home, suggested(home, left, right).review_id, reason="One broker.", confirm=True)


def damage(home, table, column="body", where="1"):
    with home.write() as db:
        assert db.execute(f"UPDATE {table} SET {column} = substr({column}, 1, 20) WHERE {where}").rowcount


def die_at(moment, home, *arguments):
    """Run a command in a process that is killed at `moment`."""
    command = [sys.executable, "-c", _DYING, moment, "--home", str(home.path), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 9, done.stdout + done.stderr


@contextmanager
def mid_call(stub, home, *arguments, calls=1):
    """Yield a command's process once the stub has had `calls` calls, and kill it afterwards."""
    command = [*COMMAND, "--home", str(home.path), *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            stub.wait_for_calls(calls)
            yield process
        finally:
            process.kill()
