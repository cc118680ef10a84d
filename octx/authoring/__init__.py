"""Turn Markdown into a Release: choose pages, complete them, follow their identities, and pack."""
