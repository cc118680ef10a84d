"""The HTTP routes, a module for each kind of thing. A route's docstring is its description in the OpenAPI schema.

No route takes a path on the server. Packages, samples and carrier files travel in the request or the response, and
the workflows that exist to touch the user's own files (`materialize`, adding a file as a source) are left to the CLI.
"""

from octx_sag.server.api import (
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
    search,
    sources,
    studio,
)

_MODULES = (
    search,
    chat,
    installing,
    installations,
    drafts,
    knowledge,
    sources,
    entities,
    links,
    library,
    carriers,
    evaluations,
    studio,
)
ROUTERS = [module.router for module in _MODULES]
