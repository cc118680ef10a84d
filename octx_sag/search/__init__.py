"""Search: keyword and vector seeds, one hop through shared entities, whole Source Chunks as results."""
