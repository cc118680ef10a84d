"""The OCTX conformance suite: its cases and their runner."""
