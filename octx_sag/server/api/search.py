"""Search."""

from typing import Annotated

from fastapi import Query

from octx_sag.search import pipeline
from octx_sag.server.api.common import AtHome, Json, routes

router = routes("Search")


@router.get("/search", responses={200: {"model": pipeline.SearchResults}})
def search(
    home: AtHome,
    q: Annotated[str, Query(description="Plain text, with no operators.")],
    k: Annotated[int, Query(ge=1, le=1000)] = 5,
    asset: Annotated[tuple[str, ...], Query(description="A name or an ID. Repeat it for several.")] = (),
    path: Annotated[tuple[str, ...], Query(description="Only pages under this path or glob. Repeat it.")] = (),
) -> Json:
    """Find the passages that answer a question, as `octx-sag search --json` does."""
    return pipeline.search(home, q, assets=[each for each in asset if each], paths=path, k=k).to_dict()
