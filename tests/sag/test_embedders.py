"""Other languages and other embedders."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from octx_sag.errors import SagError
from octx_sag.installation.catalog import describe_installation
from octx_sag.installation.install import import_octx
from octx_sag.providers.custom_embedders import FunctionEmbedder
from octx_sag.providers.embedder_settings import configured_embedder
from octx_sag.search.pipeline import search
from tests.sag.packages import found
from tests.sag.stub_server import bag_of_words

LANGUAGES = {
    "en.md": "Employees in Zürich and São Paulo get thirty days of holiday.",
    "code.md": "```\nnpm install --save-dev vite\n```",
    "de.md": "Die Rechnung wird von der Buchhaltung geprüft und dann mit dem Lohn bezahlt.",
    "es.md": "Los empleados reciben el pago por una transferencia del banco.",
    "zh.md": "员工报销差旅费时需要通过 API 提交发票。",
}


def words(texts):
    return [bag_of_words(text) for text in texts]


def test_text_that_the_model_cannot_read_is_not_embedded_and_the_install_says_what_would(home, publisher, local_model):
    result = import_octx(home, publisher.release(LANGUAGES))
    assert result.state == "ready"
    assert describe_installation(home, "handbook").embedded == 2
    (note,) = result.notes
    assert "3 of 5 chunks" in note
    assert "OCTX_SAG_EMBED_MODEL" in note
    assert found(home, "发票") == ["zh.md"]


def test_the_end_of_a_long_text_is_embedded(local_model):
    opening = "The committee met and approved the minutes of the last meeting. " * 25
    texts = [opening + ending * 10 for ending in ("Puppies need feeding. ", "Stock prices fell. ")]
    pets, stocks = configured_embedder().embed(texts) @ configured_embedder().embed_query("feeding a puppy")
    assert pets > stocks + 0.05


def test_a_caller_passes_an_embedder(home, publisher):
    embedder = FunctionEmbedder("words", words)
    assert import_octx(home, publisher.release(), embedder=embedder).state == "ready"
    assert found(home, "holiday", mode="vector", embedder=embedder)[0] == "leave.md"


@pytest.mark.parametrize("embed", [lambda texts: 1 / 0, lambda texts: [], lambda texts: [[float("nan")]]])
def test_a_callers_embedder_that_fails_degrades(home, publisher, embed):
    result = import_octx(home, publisher.release(), embedder=FunctionEmbedder("mine", embed))
    assert result.state == "degraded"
    assert "mine" in result.reason


def test_search_notices_another_model_behind_an_endpoints_name(home, publisher, embeddings):
    import_octx(home, publisher.release())
    embeddings.embed = lambda text: bag_of_words(text)[::-1]
    answer = search(home, "holiday")
    assert answer.results[0].path == "knowledge/leave.md"
    assert "reindex" in answer.notes[0]


@pytest.mark.skipif(find_spec("sentence_transformers"), reason="the models extra is installed")
def test_a_model_without_a_url_names_the_extra_that_it_needs(home, publisher, monkeypatch):
    monkeypatch.setenv("OCTX_SAG_EMBED_MODEL", "some/model")
    with pytest.raises(SagError, match='"models" extra'):
        import_octx(home, publisher.release())


@pytest.mark.skipif(not find_spec("sentence_transformers"), reason="the models extra is not installed")
def test_a_multilingual_model_answers_across_languages(home, publisher, local_model, monkeypatch):
    monkeypatch.setenv("OCTX_SAG_EMBED_MODEL", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    result = import_octx(home, publisher.release(LANGUAGES))
    assert (result.state, list(result.notes)) == ("ready", [])
    assert found(home, "员工有多少天假期")[:2].count("en.md") == 1
    assert found(home, "Wie viel Urlaub gibt es?")[0] == "en.md"


def test_telemetry_is_off_before_its_libraries_load(local_model):
    script = """
import json, os, sys
SWITCHES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}
seen = {}
def watch(event, arguments):
    if event == "import" and (library := arguments[0].partition(".")[0]) in SWITCHES:
        seen.setdefault(library, os.environ.get(SWITCHES[library]))
sys.addaudithook(watch)
from octx_sag.providers.embedder_settings import configured_embedder
configured_embedder().embed(["text"])
print(json.dumps(seen))
"""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_DISABLE_TELEMETRY")}
    output = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, check=True).stdout
    assert json.loads(output) == {"onnxruntime": "1", "huggingface_hub": "1"}
