"""The engine's embedding model: what it is, and what it reads of a text."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from zleap.sag.core.ai.embedding import truncate_for_embedding

from octx_sag.engines.declarations import Declaration, application_declaration
from octx_sag.engines.zleap.access import Engine, EngineError, config_of, for_each
from octx_sag.providers.embedders import PROBE, probe_declaration, unit_length
from octx_sag.storage.index import batches

Vector = list[float]

_BATCH_TEXTS = 10  # as the engine sends them; some servers take no more


@dataclass(frozen=True)
class Model:
    """The model that answers now.

    Attributes:
        declaration: What a Package says of it. It holds no address.
    """

    engine: Engine
    declaration: Declaration

    @classmethod
    async def of(cls, engine: Engine) -> "Model":
        """Ask the model for one vector, which tells it from another of the same name."""
        probe = unit_length(np.array(await engine.resources.embedding.generate(PROBE)))
        return cls(engine, probe_declaration(config_of(engine).embedding.model, probe))

    @property
    def declarations(self) -> list[Declaration]:
        """Each way in which a Package may name it."""
        settings = config_of(self.engine).embedding
        theirs = application_declaration(settings.model, self.declaration["dimensions"], settings.base_url)
        return [self.declaration, theirs]

    @property
    def identity(self) -> str:
        """Equal for two runs only if they would give a text the same vector."""
        return json.dumps(
            self.declaration | {"max_tokens": config_of(self.engine).embedding.max_tokens}, sort_keys=True
        )

    def reads(self, text: str) -> str:
        """The start of `text` that is within the engine's limit.

        Raises:
            EngineError: The engine's tokenizer refuses it.
        """
        try:
            return str(truncate_for_embedding(text, config_of(self.engine).embedding.max_tokens))
        except ValueError as error:
            raise EngineError(f"The engine cannot embed the text that starts {text[:60]!r}: {error}") from error

    async def embed(self, texts: Iterable[str]) -> dict[str, Vector]:
        """The vector of each text."""
        vectors: dict[str, Vector] = {}

        async def ask(batch: list[str]) -> None:
            vectors.update(zip(batch, await self.engine.resources.embedding.batch_generate(batch), strict=True))

        concurrency = config_of(self.engine).runtime_limits.embedding_concurrency
        await for_each(batches(dict.fromkeys(texts), _BATCH_TEXTS), ask, concurrency)
        return vectors
