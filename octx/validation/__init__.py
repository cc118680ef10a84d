"""Validation: read each file once, and pass its bytes to the rules in `octx.format`."""
