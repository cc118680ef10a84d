"""The record of one attempt to extract a window."""

from typing import Literal

from pydantic import Field

from octx_sag.knowledge.base import Model
from octx_sag.knowledge.sources.admission import Rejection

ExtractionState = Literal["running", "admitted", "failed", "unknown", "cancelled"]


class Extraction(Model):
    """One call, or one answer that was handed in. It is never sent twice.

    Attributes:
        state: `unknown` means that the process was gone before the outcome was admitted. An answer that found
            nothing is `admitted` with no `analysis_id`, and one of which nothing could be kept is `failed`.
        model: Who answered.
        detail: Why it failed or is unknown, or that nothing was found.
    """

    extraction_id: str
    window_id: str
    state: ExtractionState
    model: str
    retry_of: str | None
    actor: str
    created_at: str
    detail: str = ""
    analysis_id: str | None = None
    entity_ids: list[str] = Field(default=[])
    knowledge_ids: list[str] = Field(default=[])
    rejections: list[Rejection] = Field(default=[])
