"""Turn a Package into what search reads: Source Chunks, their keywords, their entities and their vectors."""
