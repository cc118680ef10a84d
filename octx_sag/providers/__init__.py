"""Clients for language models and embedders. Keys come from the environment, and are never stored or shown."""
