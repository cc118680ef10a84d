"""The web application: the API under `/api`, chat under `/v1`, MCP at `/mcp` and the Studio at `/`."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager

from octx import __version__
from octx_sag.server.access import Access
from octx_sag.server.api import ROUTERS
from octx_sag.server.assistant import create_mcp_server
from octx_sag.server.failures import report_failures
from octx_sag.server.guard import Guard
from octx_sag.server.runs import Runs
from octx_sag.storage.home import Home

_STUDIO = Path(__file__).with_name("studio")


class _Documented(FastAPI):
    def openapi(self) -> dict[str, object]:
        # The guard and the error handlers stand outside the routes, so the generated schema does not know of them.
        schema = super().openapi()
        schema["security"] = [{"token": []}]
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return schema


def create_app(home: Home, access: Access) -> FastAPI:
    """An ASGI application that serves `home`."""
    # No tool keeps state between calls, so there are no sessions to bound or to lose in a restart.
    mcp = StreamableHTTPSessionManager(create_mcp_server(home), json_response=True, stateless=True)
    app = _Documented(
        title="octx-sag",
        summary="Install, search and export OCTX Packages, and publish reviewed knowledge as Releases.",
        version=__version__,
        lifespan=lambda _: mcp.run(),
        # FastAPI's own pages load their scripts from another site. The Studio shows the schema instead.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"auto_configure": False},
    )
    app.state.home, app.state.access, app.state.runs = home, access, Runs()
    app.add_middleware(Guard, access=access)
    report_failures(app)
    for router in ROUTERS:
        app.include_router(router)
    app.router.add_route("/mcp", StreamableHTTPASGIApp(mcp))  # type: ignore[arg-type]
    _add_studio(app)
    return app


def _add_studio(app: FastAPI) -> None:
    # The Windows registry may call a script plain text, which browsers refuse to run as a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/studio", StaticFiles(directory=_STUDIO))

    @app.get("/", include_in_schema=False)
    async def studio() -> Response:
        return FileResponse(_STUDIO / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def reference() -> Response:
        return RedirectResponse("/#/api")
