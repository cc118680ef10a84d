"""The HTTP routes, a module for each kind of thing. A route's docstring is its description in the OpenAPI schema.

No route takes a path on the server. Packages, sources, samples and carrier files travel in the request or the
response, and the workflows that exist to touch the user's own files, such as `materialize`, are left to the CLI.
"""

from octx_sag.server.api import (
    adding_sources,
    carriers,
    chat,
    drafts,
    entities,
    evaluations,
    installations,
    installing,
    knowledge,
    library,
    links,
    reading,
    search,
    sources,
    studio,
    updates,
)

_MODULES = (
    search,
    chat,
    installing,
    installations,
    updates,
    drafts,
    knowledge,
    adding_sources,
    sources,
    entities,
    links,
    library,
    carriers,
    evaluations,
    studio,
    reading,
)
ROUTERS = [module.router for module in _MODULES]
