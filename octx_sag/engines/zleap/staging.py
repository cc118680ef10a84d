"""Build a Release as a hidden data source, and remove those that are no longer wanted."""

import asyncio
from dataclasses import dataclass, field, replace

from octx_sag.engines.fitting import Fitter
from octx_sag.engines.rows import Rows, article_rows, structure_rows
from octx_sag.engines.zleap import tables
from octx_sag.engines.zleap.access import Engine, database_of
from octx_sag.engines.zleap.embedding import Model
from octx_sag.engines.zleap.ledger import Installation, Ledger
from octx_sag.engines.zleap.reuse import EarlierVectors, PackageVectors
from octx_sag.engines.zleap.vectors import VectorWriter, delete_vectors
from octx_sag.installation.intake import Intake


@dataclass(frozen=True)
class Staged:
    """A complete data source that does not serve yet."""

    source: Installation
    vectors_reused: int | None = None
    vectors_embedded: int | None = None
    notes: list[str] = field(default_factory=list)


def planned_rows(engine: Engine, intake: Intake, data_source_id: str, *, fit: bool) -> tuple[Rows, list[str]]:
    """The rows to write, and notes on where they differ from the Package. With no structure, only articles.

    Raises:
        Refused: The columns cannot hold the Package, and `fit` is false.
    """
    fitter = Fitter(is_mysql=database_of(engine).dialect.name == "mysql")
    if intake.candidate.structure == "valid":
        rows = structure_rows(intake.package, data_source_id, fitter)
    else:
        rows = Rows(articles=article_rows(intake.package.iter_documents(), data_source_id, fitter))
    return rows, fitter.settle(fit=fit)


async def fill(model: Model, source: Installation, intake: Intake, rows: Rows, earlier: Rows | None) -> Staged:
    """Fill a staged data source.

    Args:
        earlier: The rows of a data source whose vectors are from the same model.
    """
    db, identity = database_of(model.engine), source.data_source_id
    if intake.candidate.structure == "valid":
        await tables.write_rows(db, identity, rows)
        staged = await _write_vectors(model, source, intake, rows, earlier)
    else:
        from octx_sag.engines.zleap.ingestion import ingest_articles

        await ingest_articles(model.engine, identity, rows.articles)
        staged = Staged(source, notes=["The engine made the chunks and events itself, with its language model."])
    # Read back, so that the digest is of values as this database returns them.
    content_digest = await asyncio.to_thread((await tables.read_rows(db, identity)).digest)
    return replace(staged, source=replace(source, content_digest=content_digest, embedder=model.identity))


async def _write_vectors(
    model: Model, source: Installation, intake: Intake, rows: Rows, earlier: Rows | None
) -> Staged:
    from_package = PackageVectors(intake.package, model) if intake.candidate.has_vectors else None
    from_earlier = EarlierVectors(earlier, model) if earlier else None
    writer = VectorWriter(model, source.data_source_id, from_package, from_earlier)
    await writer.write(rows)
    notes = []
    if from_package and not from_package.roles:
        notes.append("The Package's vectors are not declared as those of the engine's model, so they are not used.")
    if long := writer.counts["long"]:
        notes.append(
            f"{long:,} texts are past EMBEDDING_MAX_TOKENS. They are stored whole, and embedded by their start."
        )
    if not await model.engine.resources.vector.optimize():
        notes.append("The vector store could not build its indexes, so searches may be slow.")
    return Staged(source, writer.counts["reused"], writer.counts["embedded"], notes)


async def sweep(engine: Engine, ledger: Ledger) -> None:
    """Delete what is retired, and what is staged: under the lock, that is left from a failure or a kill."""
    if not ledger.exists:
        return
    await ledger.retire("staged")
    for source in await ledger.sources("retired"):
        await delete_vectors(engine, source.data_source_id)
        await tables.delete_rows(database_of(engine), source.data_source_id)
        await ledger.forget(source.data_source_id)
    await ledger.drop_unused_packages()
