"""Pure functions on text: what a reader sees of it, how the index spells it, and its language."""
