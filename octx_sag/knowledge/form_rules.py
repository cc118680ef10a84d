"""The rules of a form that a JSON Schema cannot state."""

import calendar
import re
from collections.abc import Iterator

from octx_sag.knowledge.base import Problem, repeats
from octx_sag.knowledge.forms import Chronology, Comparison, Expression, Form, Happening, HistoricalDate, Structure

# RFC 5646, section 2.1. The regular grandfathered tags already fit the grammar.
_PRIVATE_USE = "x(?:-[a-z0-9]{1,8})+"
_LANGUAGE_TAG = (
    "(?:[a-z]{2,3}(?:-[a-z]{3}){0,3}|[a-z]{4,8})(?:-[a-z]{4})?(?:-[a-z]{2}|-[0-9]{3})?"
    "(?P<variants>(?:-[a-z0-9]{5,8}|-[0-9][a-z0-9]{3})*)"
    "(?P<extensions>(?:-[0-9a-wyz](?:-[a-z0-9]{2,8})+)*)"
    f"(?:-{_PRIVATE_USE})?|{_PRIVATE_USE}"
    "|en-gb-oed|sgn-(?:be-fr|be-nl|ch-de)"
    "|i-(?:ami|bnn|default|enochian|hak|klingon|lux|mingo|navajo|pwn|tao|tay|tsu)"
)


def form_problems(form: Form) -> Iterator[Problem]:
    """What makes a well-shaped form unusable."""
    if isinstance(form, Structure):
        yield from _structure_problems(form)
    elif isinstance(form, Happening) and form.chronology:
        yield from (problem.under("chronology") for problem in _chronology_problems(form.chronology))


def form_warnings(form: Form) -> Iterator[Problem]:
    """What is allowed in a form, but probably a slip."""
    if isinstance(form, Comparison):
        for index, criterion in enumerate(form.criteria):
            if len(criterion.values) != len(form.targets):
                counts = f"{len(criterion.values)} values for {len(form.targets)} targets"
                yield Problem(("criteria", index, "values"), counts)
    elif isinstance(form, Expression):
        tags: dict[tuple[str | int, ...], str] = {("language",): form.language}
        tags |= {("translations", index, "language"): each.language for index, each in enumerate(form.translations)}
        for path, tag in tags.items():
            if not _is_language_tag(tag):
                yield Problem(path, f"{tag!r} is not a BCP 47 language tag, such as 'en' or 'zh-Hant'")


def _structure_problems(form: Structure) -> Iterator[Problem]:
    for index, repeated in repeats(component.id for component in form.components):
        yield Problem(("components", index, "id"), f"{repeated!r} is the ID of an earlier component")
    parents = {component.id: component.parent_id for component in form.components}
    for index, component in enumerate(form.components):
        ancestors = []
        parent = component.parent_id
        while parent in parents and parent not in ancestors:
            ancestors.append(parent)
            parent = parents[parent]
        if component.id in ancestors:
            yield Problem(("components", index, "parent_id"), f"{component.id!r} would be inside itself")
        elif component.parent_id and not ancestors:
            yield Problem(("components", index, "parent_id"), f"No component has the ID {component.parent_id!r}")
    for index, relation in enumerate(form.relations):
        for key, end in (("source_id", relation.source_id), ("target_id", relation.target_id)):
            if end not in parents:
                yield Problem(("relations", index, key), f"No component has the ID {end!r}")


def _chronology_problems(chronology: Chronology) -> Iterator[Problem]:
    start, end = chronology.start, chronology.end
    for key, date in (("start", start), ("end", end)):
        if not date or not date.day:
            continue
        if not date.month:
            yield Problem((key, "day"), "A day needs a month")
        # The calendar repeats every 400 years, which brings any year into the range that Python knows.
        elif date.day > calendar.monthrange(2000 + _order(date)[0] % 400, date.month)[1]:
            yield Problem((key, "day"), f"Month {date.month} of {date.year} {date.era.upper()} has no day {date.day}")
    if (chronology.precision == "range") != (end is not None):
        yield Problem(("end",), "An end goes with the precision 'range', which needs one")
    elif end and _order(end) < _order(start):
        yield Problem(("end",), "The end comes before the start")


def _order(date: HistoricalDate) -> tuple[int, int, int]:
    return date.year if date.era == "ce" else 1 - date.year, date.month or 1, date.day or 1


def _is_language_tag(tag: str) -> bool:
    match = tag.isascii() and re.fullmatch(_LANGUAGE_TAG, tag.lower())
    if not match:
        return False
    singletons = re.findall(r"\b\w\b", match["extensions"] or "")
    return not any(repeats([*(match["variants"] or "").split("-"), *singletons]))
