"""Makes the conformance cases and the canonical examples: `python -m conformance.builder`.

It never imports `octx`, so the cases check that implementation instead of echoing it. It also encodes ZIP,
DEFLATE and Arrow itself: libraries refuse to write damaged files, and their bytes change between versions.
"""
