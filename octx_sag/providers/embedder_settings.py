"""Choose the embedder that the environment names."""

import os
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from octx_sag.errors import SagError
from octx_sag.providers.custom_embedders import FunctionEmbedder, SentenceModel
from octx_sag.providers.embedders import Embedder
from octx_sag.providers.endpoint import Endpoint
from octx_sag.providers.endpoint_embedder import EndpointEmbedder
from octx_sag.providers.local_embedder import LocalEmbedder


def configured_embedder() -> Embedder | None:
    """The endpoint or the model in `OCTX_SAG_EMBED_*`, else the default one, unless `OCTX_SAG_EMBED_LOCAL` is `off`.

    Raises:
        SagError: A variable is missing or malformed, or the model needs an extra that is not installed.
    """
    model = os.environ.get("OCTX_SAG_EMBED_MODEL", "").strip()
    if model and not os.environ.get("OCTX_SAG_EMBED_URL", "").strip():
        return _sentence_embedder(model)
    return _embedder(Endpoint.from_environment("OCTX_SAG_EMBED"), os.environ.get("OCTX_SAG_EMBED_LOCAL", ""))


@lru_cache(maxsize=2)
def _embedder(endpoint: Endpoint | None, local: str) -> Embedder | None:
    if endpoint:
        return EndpointEmbedder(endpoint)
    return None if local == "off" else LocalEmbedder(Path(local).expanduser() if local else None)


@lru_cache(maxsize=1)
def _sentence_embedder(name: str) -> Embedder:
    if not find_spec("sentence_transformers"):
        raise SagError(
            f'Running {name} here needs the "models" extra. In a clone of the project, run: pip install ".[models]". '
            "If a server runs the model, set OCTX_SAG_EMBED_URL too.",
            code="OCTX_SAG_SETTING",
        )
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    folder = Path(os.path.expanduser(name))
    model = SentenceModel(str(folder) if folder.is_dir() else name)
    # An exported Package declares the name, so that must not be a path on this machine.
    return FunctionEmbedder(folder.resolve().name if folder.is_dir() else name, model.embed, model.embed_queries)
