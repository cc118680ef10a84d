"""The OCTX conformance suite: its cases and their runner.

The runner drives an implementation through its command line, and imports nothing from `octx`.
"""
