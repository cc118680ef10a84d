"""The SAG adapter: install, search and export Packages, and turn reviewed knowledge into Releases.

    with octx_sag.Home() as home:
        octx_sag.import_octx(home, "handbook-1.0.0.octx")

Search is `octx_sag.search.pipeline.search`; knowledge and carriers are in `octx_sag.workflows`.
"""

from importlib import import_module

# Each name is imported at its first use, so that a command pays only for what it runs.
_HOMES = {
    "Home": "octx_sag.storage.home",
    "import_octx": "octx_sag.installation.install",
    "export_octx": "octx_sag.installation.export",
    "embed_octx": "octx_sag.installation.embedding",
    "iter_chunks": "octx_sag.installation.chunks",
    "configured_embedder": "octx_sag.providers.embedder_settings",
    "create_octx": "octx",
    "open_octx": "octx",
    "validate_octx": "octx",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
