"""A real engine with its stores, driven without `await`. zleap-sag is imported late, so that any run collects this."""

import asyncio
import json
import os
import re
import subprocess
from types import SimpleNamespace

from tests.engine.postgres import USER
from tests.sag.packages import COMMAND
from tests.sag.stub_server import DIMENSIONS, StubServer

COLLECTIONS = ("source_chunks", "event_vectors_wide", "entity_vectors", "event_entity_vectors")
TABLES = ("data_source", "article", "source_chunk", "source_event", "entity", "event_entity")


def engine_environment(stub, folder):
    """Settings for the embedded stores, with every client pointed at the stub."""
    return {
        "SAG_STORAGE_MODE": "normal",
        "SAG_RELATIONAL_PROVIDER": "sqlite",
        "SAG_VECTOR_PROVIDER": "lancedb",
        "SAG_DATA_DIR": str(folder),
        "SAG_VECTOR_LANCEDB_PATH": str(folder / "lancedb"),
        "OPENAI_API_KEY": "sk-not-a-key",
        "OPENAI_BASE_URL": stub.url,
        "LLM_MODEL": "stub-chat",
        "EMBEDDING_API_KEY": "sk-not-a-key",
        "EMBEDDING_BASE_URL": stub.url,
        "EMBEDDING_MODEL": "stub-embed",
        "EMBEDDING_SCHEMA_DIMENSIONS": str(DIMENSIONS),
        "EMBEDDING_MAX_RETRIES": "0",
        "EMBEDDING_MAX_TOKENS": "8192",
        "RERANK_MODEL": "",
        "VLM_MODEL": "",
        "JEV_ENDPOINT": "",
        # For a longer text the engine fetches a vocabulary. The stub turns that away, and the engine counts characters.
        "TIKTOKEN_CACHE_DIR": "",
        **dict.fromkeys(["https_proxy", "HTTPS_PROXY"], stub.url.removesuffix("/v1")),
        **dict.fromkeys(["no_proxy", "NO_PROXY"], "127.0.0.1"),
    }


def postgres_environment(server):
    """Settings that move both stores to a new database of `server`."""
    where = {"HOST": "127.0.0.1", "PORT": str(server.port), "USER": USER, "PASSWORD": "unused"}
    where["DATABASE"] = server.new_database()
    settings = {f"SAG_{store}_{key}": value for store in ("RELATIONAL", "VECTOR_PG") for key, value in where.items()}
    return settings | {"SAG_RELATIONAL_PROVIDER": "postgres", "SAG_VECTOR_PROVIDER": "pgvector"}


def extraction(call):
    """A scripted answer to the engine's extraction: an event for each line of prose, with its capitalised words."""
    events = []
    for item in json.loads(call.prompt)["data"]["items"]:
        for line in (line for line in item["content"].splitlines() if line.endswith(".")):
            names = dict.fromkeys(re.findall(r"[A-Z]\w+(?: [A-Z]\w+)*", line))
            entities = [{"type": "person", "name": name, "description": f"{name} here"} for name in names]
            event = {"reason": "It is stated.", "title": line[:20], "summary": line, "content": line}
            events.append(event | {"references": [item["id"]], "entities": entities})
    return {"type": "response", "data": {"items": events}}


class EngineStub(StubServer):
    """The engine's language model and embedder."""

    def __init__(self):
        super().__init__()
        self.default = extraction

    def _reply_to(self, call):
        if isinstance(call.body.get("input"), str):  # the engine sends a single text without a list
            call.body["input"] = [call.body["input"]]
        return super()._reply_to(call)


class Deployment:
    """The engine that the environment describes. `deployment.import_octx(...)` and the like call the adapter."""

    def __init__(self, data_source_id=None):
        from zleap.sag import DataEngine, EngineConfig

        self.engine = DataEngine(EngineConfig.from_env(), data_source_id)
        self._runner = asyncio.Runner()
        self.run = self._runner.run

    def __enter__(self):
        self.run(self.engine.init_schema())
        self.run(self.engine.start())
        return self

    def __exit__(self, *_):
        self.run(self.engine.aclose())
        self._runner.close()

    def __getattr__(self, name):
        from octx_sag.engines import zleap

        function = getattr(zleap, name)
        return lambda *arguments, **options: self.run(function(self.engine, *arguments, **options))

    def hits(self, query, data_source_ids, **options):
        """What the engine's own search finds."""
        from zleap.sag.pipeline import SearchOptions, SearchRequest, SearchScope

        options = SearchOptions(**{"strategy": "vector", "return_type": "chunk"} | options)
        request = SearchRequest(query=query, scope=SearchScope(data_source_ids=data_source_ids), options=options)
        result = self.run(self.engine.search(request))
        return result.chunks or result.events

    def found(self, query):
        """The texts that a search of every data source in the database finds, hidden ones included."""
        everything = [row.id.strip() for row in self.sql("SELECT id FROM data_source")]
        return [hit.content for hit in self.hits(query, everything)] if everything else []

    def ingest(self, data_source_id, title, text, source_id=None, **options):
        """Add or replace a document as the engine's own users do."""
        from zleap.sag.pipeline import ExtractionOptions, IndexOptions, SourceDescriptor, TextSource

        where = {"data_source_id": data_source_id, "source_id": source_id}
        descriptor = SourceDescriptor(**where, source_type="text", title=title)
        source = TextSource(text=text, descriptor=descriptor, format_hint="markdown")
        replacing = IndexOptions(replace_policy="replace_current")
        with Deployment(data_source_id) as bound:
            chunks = bound.run(bound.engine.ingest(source, index_options=replacing))
            if options.pop("extract", True):
                bound.run(bound.engine.extract(chunks, ExtractionOptions(**options)))
        return chunks.source_id

    def sql(self, statement, **values):
        from sqlalchemy import text

        async def execute():
            async with self.engine.resources.relational.engine().begin() as connection:
                result = await connection.execute(text(statement), values)
                return result.all() if result.returns_rows else None

        return self.run(execute())

    def entries(self, collection):
        """Every record of a collection of the vector store, with its vectors."""
        from zleap.sag.core.adapters import VectorQuery

        store = self.engine.resources.vector
        ids = [hit.id for hit in self.run(store.query(collection, VectorQuery(limit=10_000)))]
        return self.run(store.get_many(collection, ids))

    def counts(self):
        """How many rows and vector records there are, by table and collection."""
        rows = {table: self.sql(f"SELECT count(*) FROM {table}")[0][0] for table in TABLES}
        return rows | {collection: len(self.entries(collection)) for collection in COLLECTIONS}


def start(*arguments, **options):
    """Start `octx-sag engine` as a process of its own."""
    command = [*COMMAND, "engine", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    out, err = process.communicate(timeout=120)
    data = json.loads(out) if "--json" in process.args else None
    return SimpleNamespace(code=process.returncode, out=out, err=err, data=data)


def command(*arguments, without=()):
    """Run `octx-sag engine`, without some of the environment's variables."""
    return finish(start(*arguments, env={name: value for name, value in os.environ.items() if name not in without}))
