"""The rules of OCTX 0.1. Nothing here reads or writes a Package."""
