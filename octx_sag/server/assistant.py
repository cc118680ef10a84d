"""The MCP server. It offers `tools.TOOLS`, and nothing else."""

from collections.abc import Callable
from typing import Any

from anyio import to_thread
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from octx import __version__
from octx_sag.server.bounds import as_json, start_of
from octx_sag.server.expected import EXPECTED, as_octx_error
from octx_sag.server.instructions import instructions_for
from octx_sag.server.tools import TOOLS
from octx_sag.server.tools.tool import Tool
from octx_sag.storage.home import Home

_ERROR_BYTES = 8000


class _Server(Server[Any]):
    """Its instructions are written at each handshake, since `serve` outlasts installs."""

    write_instructions: Callable[[], str]

    @property
    def instructions(self) -> str | None:
        return self.write_instructions()

    @instructions.setter
    def instructions(self, _: str | None) -> None:
        """The base class sets a fixed text, which is not used."""


def create_mcp_server(home: Home, *, read_only: bool = False) -> Server[Any]:
    """A server for `home`, on any transport. With `read_only`, it lacks the tools that write."""
    tools = {name: tool for name, tool in TOOLS.items() if tool.read_only or not read_only}

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name, tool) for name, tool in tools.items()])

    async def call_tool(_: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. The tools are {', '.join(tools)}.")
        try:
            result = await to_thread.run_sync(tools[call.name].call, home, call.arguments or {})
        except EXPECTED as raised:
            # A failed result, unlike a protocol error, reaches the model, which can then mend its call.
            error = as_octx_error(raised)
            text = start_of(f"{error.code}: {error}".encode(errors="replace").decode(), _ERROR_BYTES)
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=as_json(result))], structured_content=result)

    server = _Server(
        "octx-sag",
        version=__version__,
        get_tool_input_schema=lambda name: tools[name].input_schema if name in tools else None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.write_instructions = lambda: instructions_for(home, read_only=read_only)
    return server


async def serve_stdio(home: Home, read_only: bool = False) -> None:
    """Serve the client at the other end of stdin and stdout, until it closes them."""
    server = create_mcp_server(home, read_only=read_only)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _described(name: str, tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=tool.read_only, open_world_hint=False)
    if not tool.read_only:
        # These two have no meaning for a tool that only reads.
        hints.destructive_hint, hints.idempotent_hint = False, True
    return types.Tool(
        name=name, title=tool.title, description=tool.description, input_schema=tool.input_schema, annotations=hints
    )
