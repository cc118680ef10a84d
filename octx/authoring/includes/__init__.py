"""Put into a page what its site generator would include. Each dialect is one module.

    includes = expanding.Includes(files)
    includes.expand("guide/cors.md", raw)    # the page, the files that it used, and what is missing

Nothing here opens a file: `files` does, and it alone decides what may be read.
"""
