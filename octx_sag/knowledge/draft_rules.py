"""Admit a draft request: its size, its shape, then the rules that need nothing but the request."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from octx_sag.errors import Refused
from octx_sag.knowledge.base import Invalid, Problem, folded, load_json, repeats
from octx_sag.knowledge.content import ExternalSelector, LineSelector, Selector, TextSelector
from octx_sag.knowledge.drafts import Bundle, DraftRequest, Proposal, ProposedRelation
from octx_sag.knowledge.form_rules import form_problems
from octx_sag.knowledge.items import CAUSAL_RELATIONS

MAX_REQUEST_BYTES = 768 * 1024
MAX_INPUT_BYTES = 760 * 1024
_URL_RULE = "an HTTPS URL with a host, and no credentials, spaces or control characters"


def admit_request(data: object, source: str | None = None) -> DraftRequest:
    """The request in its stored form: text trimmed, defaults filled in, URLs without query and fragment.

    Args:
        data: The bytes of a JSON file, or decoded JSON.
        source: The file's name, for errors.

    Raises:
        Refused: The request is too large, or not JSON.
        Invalid: It breaks the schema or a rule.
    """
    if isinstance(data, bytes):
        _check_size(len(data), MAX_REQUEST_BYTES, source)
        data = load_json(data, source)
    compact = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    _check_size(len(compact.encode(errors="surrogatepass")), MAX_INPUT_BYTES, source)
    request = parse_request(data, source)
    if problems := list(_problems(request)):
        raise Invalid(problems, source)
    return _with_bare_urls(request)


def parse_request(data: object, source: str | None = None) -> DraftRequest:
    """Accept what the draft schema accepts, once text is trimmed.

    Raises:
        Invalid: The schema refuses it.
    """
    request = DraftRequest.parse(data, source)
    # The models use None for an absent value, but the schema has no place for null.
    if problems := list(_nulls(data)):
        raise Invalid(problems, source)
    return request


def _check_size(size: int, limit: int, source: str | None) -> None:
    if size > limit:
        message = f"{source or 'The request'} is over the limit of {limit // 1024} KiB. Send fewer bundles at a time."
        raise Refused(message, code="OCTX_SAG_TOO_LARGE", path=source)


def _nulls(data: Any, *path: str | int) -> Iterator[Problem]:
    if data is None:
        yield Problem(path, "Leave the field out instead of sending null")
    elif isinstance(data, dict | list):
        for step, value in data.items() if isinstance(data, dict) else enumerate(data):
            if not isinstance(value, str):
                yield from _nulls(value, *path, step)


def _problems(request: DraftRequest) -> Iterator[Problem]:
    url = request.provenance.source_url
    if url is not None and not _bare_url(url):
        yield Problem(("provenance", "source_url"), f"Input should be {_URL_RULE}")
    bundle_ids = request.bundle_ids
    for index, repeated in repeats(bundle_ids):
        message = f"{repeated!r} is the ID of an earlier bundle (one without an ID is called card-1, card-2...)"
        yield Problem(("bundles", index, "client_bundle_id"), message)
    for index, bundle in enumerate(request.bundles):
        yield from (each.under("bundles", index) for each in _bundle_problems(bundle, bundle_ids[index], bundle_ids))


def _bundle_problems(bundle: Bundle, own_id: str, bundle_ids: list[str]) -> Iterator[Problem]:
    if bundle.structured_content.type != bundle.knowledge_type:
        yield Problem(("structured_content", "type"), f"Input should equal knowledge_type, {bundle.knowledge_type!r}")
    yield from (problem.under("structured_content") for problem in form_problems(bundle.structured_content))
    names: dict[tuple[str | int, ...], str] = {("tags", index): tag for index, tag in enumerate(bundle.tags)}
    for path, name in ({("topic",): bundle.topic} | names).items():
        if not folded(name):
            yield Problem(path, "Input should not be blank")
    for index, _ in repeats(map(folded, bundle.tags)):
        yield Problem(("tags", index), f"{bundle.tags[index]!r} repeats an earlier tag")
    for index, selector in enumerate(bundle.evidence_selectors):
        yield from (problem.under("evidence_selectors", index) for problem in _selector_problems(selector))
    for index, relation in enumerate(bundle.relations):
        problems = _relation_problems(relation, own_id, bundle_ids, len(bundle.evidence_selectors))
        yield from (problem.under("relations", index) for problem in problems)
    if bundle.resolution_proposal:
        yield from (problem.under("resolution_proposal") for problem in _proposal_problems(bundle.resolution_proposal))


def _selector_problems(selector: Selector) -> Iterator[Problem]:
    if isinstance(selector, TextSelector) and selector.end <= selector.start:
        yield Problem(("end",), "Input should be greater than start")
    if isinstance(selector, LineSelector) and selector.line_end < selector.line_start:
        yield Problem(("line_end",), "Input should be at least line_start")
    if isinstance(selector, ExternalSelector) and not _bare_reference(selector.source_ref):
        opaque = "up to 240 letters, digits and ._:@/- that start with a letter or digit"
        yield Problem(("source_ref",), f"Input should be {_URL_RULE}; or {opaque}")


def _relation_problems(
    relation: ProposedRelation, own_id: str, bundle_ids: list[str], selectors: int
) -> Iterator[Problem]:
    if relation.target_kind == "draft" and relation.target_id == own_id:
        yield Problem(("target_id",), "A bundle cannot relate to itself")
    elif relation.target_kind == "draft" and relation.target_id not in bundle_ids:
        yield Problem(("target_id",), f"No bundle in this request has the ID {relation.target_id!r}")
    if relation.type == "supersedes":
        yield Problem(("type",), "A draft cannot supersede an item; propose an update instead")
    key, indexes = "evidence_selector_indexes", relation.evidence_selector_indexes
    if relation.type in CAUSAL_RELATIONS and not indexes:
        yield Problem((key,), f"A relation of type {relation.type!r} needs evidence")
    for position, index in repeats(indexes):
        yield Problem((key, position), f"{index} is listed twice")
    for position, index in enumerate(indexes):
        if index >= selectors:
            yield Problem((key, position), f"The bundle has no evidence selector {index}; they count from 0")


def _proposal_problems(proposal: Proposal) -> Iterator[Problem]:
    for key in ("target_item_id", "expected_target_version"):
        if (getattr(proposal, key) is None) != (proposal.action == "save_new"):
            verdict = "not allowed" if proposal.action == "save_new" else "required"
            yield Problem((key,), f"Field {verdict} for the action {proposal.action!r}")


def _bare_url(url: str) -> str | None:
    """`url` without its query and fragment, where access tokens tend to be. None if it is not acceptable."""
    if not url.isprintable() or " " in url or "\\" in url:
        return None
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        return None
    acceptable = parts.scheme == "https" and parts.hostname and "@" not in parts.netloc
    return parts._replace(query="", fragment="").geturl() if acceptable else None


def _bare_reference(reference: str) -> str | None:
    reference = unicodedata.normalize("NFKC", reference)
    if "://" in reference:
        return _bare_url(reference)
    return reference if re.fullmatch("[A-Za-z0-9][A-Za-z0-9._:@/-]{0,239}", reference) else None


def _with_bare_urls(request: DraftRequest) -> DraftRequest:
    data = request.model_dump(exclude_none=True)
    if request.provenance.source_url:
        data["provenance"]["source_url"] = _bare_url(request.provenance.source_url)
    for bundle in data["bundles"]:
        for selector in bundle["evidence_selectors"]:
            if "source_ref" in selector:
                selector["source_ref"] = _bare_reference(selector["source_ref"])
    return DraftRequest.parse(data)
