# What type checkers see in place of the lazy imports of __init__.py.
from octx import create_octx as create_octx
from octx import open_octx as open_octx
from octx import validate_octx as validate_octx
from octx_sag.installation.chunks import iter_chunks as iter_chunks
from octx_sag.installation.embedding import embed_octx as embed_octx
from octx_sag.installation.export import export_octx as export_octx
from octx_sag.installation.install import import_octx as import_octx
from octx_sag.providers.embedder_settings import configured_embedder as configured_embedder
from octx_sag.storage.home import Home as Home
