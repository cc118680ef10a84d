"""Let the engine chunk and extract documents that come with no usable structure. It calls its language model."""

from zleap.sag.pipeline import ArticleSource, ParseStage, SourceDescriptor

from octx_sag.engines.rows import Row
from octx_sag.engines.zleap.access import Engine, config_of, engine_errors, for_each
from octx_sag.indexing.jobs import Progress


async def ingest_articles(engine: Engine, data_source_id: str, articles: list[Row]) -> None:
    """Run each article through the engine's pipeline."""
    progress = Progress("Ingested", len(articles), "documents")

    async def ingest(article: Row) -> None:
        descriptor = SourceDescriptor(
            data_source_id=data_source_id,
            source_type="article",
            source_id=article["id"],
            external_id=article["document_id"],
            title=article["title"],
            metadata=article["extra_data"],
        )
        # The engine refuses an empty text, and a page of frontmatter alone should still be found.
        text = article["content"] if article["content"].strip() else article["title"]
        with engine_errors(f"ingest {article['extra_data']['octx']['path']}"):
            # `engine.ingest` would bind the caller's engine to this data source, and `engine.parse` would send
            # a vision model whatever file or address an image in the Package names.
            parsed = await ParseStage().run(ArticleSource(content=text, descriptor=descriptor, format_hint="markdown"))
            await engine.extract(await engine.index(await engine.chunk(parsed), descriptor))
        progress.advance(1)

    await for_each(articles, ingest, config_of(engine).runtime_limits.mutation_concurrency)
