"""The HTTP API, the MCP server and the Studio: faces that parse a request, call a workflow and shape the answer."""
