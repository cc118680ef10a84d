"""Knowledge contracts and history rules: pure models and functions."""
