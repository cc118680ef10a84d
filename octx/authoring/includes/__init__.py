"""Put into a page what its site generator would include. Each dialect is one module.

    includes = expanding.Includes(files)
    page, used, missing = includes.expand("guide/cors.md", raw)

Nothing here opens a file: `files` does, and it alone decides what may be read.
"""
