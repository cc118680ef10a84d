"""Admit a draft request: its size, its shape, then the rules that need nothing but the request.

Beyond its schema, a request is refused only if it contradicts itself, could not be carried out, or holds a login.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from octx_sag.errors import Refused
from octx_sag.knowledge.base import Invalid, Problem, folded, load_json, repeats
from octx_sag.knowledge.content import ExternalSelector, LineSelector, Selector, TextSelector
from octx_sag.knowledge.drafts import Bundle, DraftRequest, Proposal, ProposedRelation
from octx_sag.knowledge.form_rules import form_problems

MAX_REQUEST_BYTES = 768 * 1024
MAX_INPUT_BYTES = 760 * 1024


def admit_request(data: object, source: str | None = None) -> DraftRequest:
    """The request in its stored form: text trimmed, and defaults filled in.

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
    return request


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
    yield from _login_problems(request.provenance.source_url or "", "provenance", "source_url")
    bundle_ids = request.bundle_ids
    for index, repeated in repeats(bundle_ids):
        message = f"{repeated!r} is the ID of an earlier bundle"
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
    for index, selector in enumerate(bundle.evidence_selectors):
        yield from (problem.under("evidence_selectors", index) for problem in _selector_problems(selector))
    for index, relation in enumerate(bundle.relations):
        problems = _relation_problems(relation, own_id, bundle_ids, len(bundle.evidence_selectors))
        yield from (problem.under("relations", index) for problem in problems)
    if bundle.resolution_proposal:
        yield from (problem.under("resolution_proposal") for problem in _proposal_problems(bundle.resolution_proposal))


def _selector_problems(selector: Selector) -> Iterator[Problem]:
    if isinstance(selector, TextSelector) and selector.end < selector.start:
        yield Problem(("end",), "Input should be at least start")
    if isinstance(selector, LineSelector) and selector.line_end < selector.line_start:
        yield Problem(("line_end",), "Input should be at least line_start")
    if isinstance(selector, ExternalSelector):
        yield from _login_problems(selector.source_ref, "source_ref")


def _relation_problems(
    relation: ProposedRelation, own_id: str, bundle_ids: list[str], selectors: int
) -> Iterator[Problem]:
    if relation.target_kind == "draft" and relation.target_id == own_id:
        yield Problem(("target_id",), "A bundle cannot relate to itself")
    elif relation.target_kind == "draft" and relation.target_id not in bundle_ids:
        yield Problem(("target_id",), f"No bundle in this request has the ID {relation.target_id!r}")
    for position, index in enumerate(relation.evidence_selector_indexes):
        if index >= selectors:
            message = f"The bundle has no evidence selector {index}; they count from 0"
            yield Problem(("evidence_selector_indexes", position), message)


def _proposal_problems(proposal: Proposal) -> Iterator[Problem]:
    if proposal.action == "save_new":
        for key in ("target_item_id", "expected_target_version"):
            if getattr(proposal, key) is not None:
                yield Problem((key,), "Field not allowed for the action 'save_new'")
    elif proposal.target_item_id is None:
        yield Problem(("target_item_id",), f"Field required for the action {proposal.action!r}")


def _login_problems(reference: str, *path: str) -> Iterator[Problem]:
    if re.search(r"://[^/?#\s]*@", unicodedata.normalize("NFKC", reference)):
        yield Problem(path, "A URL must not hold a user name or a password")
