"""The workflows that every face (CLI, HTTP, MCP, Studio) calls."""
