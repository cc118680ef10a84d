"""Put into a page what its site generator would include. Each dialect is one module.

    includes = Includes(files)
    page, used, missing = includes.expand("guide/cors.md", raw)

Nothing here opens a file: `files` does, and it alone decides what may be read.
"""

from octx.authoring.includes.expanding import Expanded, Includes, Missing
from octx.authoring.includes.sources import Files, Unreadable

__all__ = ["Expanded", "Files", "Includes", "Missing", "Unreadable"]
