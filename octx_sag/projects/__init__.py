"""Projects: a folder whose `octx.toml` and `octx.lock` say which Releases it sees."""
