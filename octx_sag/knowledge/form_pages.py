"""How each form reads as Markdown."""

from collections.abc import Iterable
from typing import assert_never

from octx_sag.knowledge import forms
from octx_sag.knowledge.markdown import block, bullets, inline, joined, labelled, numbered, table

# Not from `calendar`, whose names follow the locale: the same content must give the same bytes.
_MONTHS = "January February March April May June July August September October November December"


def form_sections(form: forms.Form) -> dict[str, str]:
    """Each heading with its Markdown, in reading order. Empty sections are left out."""
    return {heading: text for heading, text in _sections(form).items() if text}


def _sections(form: forms.Form) -> dict[str, str]:
    match form:
        case forms.Concept():
            return {
                "Definition": block(form.definition),
                "Key points": _list(form.key_points),
                "Examples": _list(form.examples),
                "Not examples": _list(form.non_examples),
                "Misconceptions": _pairs("Myth", "In fact", ((m.claim, m.correction) for m in form.misconceptions)),
            }
        case forms.Procedure():
            return {
                "Goal": block(form.goal),
                "Before you start": _list(form.prerequisites),
                "Steps": _steps(form.steps),
                "Special cases": _pairs("If", "Then", ((each.condition, each.action) for each in form.branches)),
                "If it goes wrong": _pairs(
                    "Symptom", "Response", ((f.symptom, f.response) for f in form.failure_modes)
                ),
                "Done when": _list(form.done_when),
            }
        case forms.Comparison():
            rows = [[criterion.name, *criterion.values] for criterion in form.criteria]
            return {
                "Comparison": table(["Criterion", *form.targets], rows) if rows else _list(form.targets),
                "In common": _list(form.commonalities),
                "Differences": _list(form.differences),
                "How to choose": _pairs("If", "Then", ((c.condition, c.recommendation) for c in form.choice_guide)),
            }
        case forms.Mechanism():
            return {
                "Causes": _list(form.causes),
                "Stages": _steps(form.stages),
                "Results": _list(form.results),
                "Conditions": _list(form.conditions),
                "Exceptions": _list(form.exceptions),
            }
        case forms.Structure():
            names = {component.id: inline(component.label) for component in form.components}
            return {
                "Purpose": block(form.purpose),
                "Components": _components(form.components, None),
                "Connections": bullets(
                    f"**{names[each.source_id]}** → **{names[each.target_id]}**: {inline(each.label)}"
                    for each in form.relations
                ),
                "Boundaries": _list(form.boundaries),
            }
        case forms.ClaimEvidence():
            return {
                "Claim": joined([block(form.claim), _field("Confidence", form.confidence)]),
                "Evidence for": bullets(_noted(each.statement, Source=each.source) for each in form.evidence),
                "Evidence against": _list(form.counterevidence),
                "Scope": _list(form.scope),
                "Limitations": _list(form.limitations),
            }
        case forms.Question():
            return {
                "Question": joined([block(form.question), _field("Status", form.status)]),
                "Answer": block(form.answer_summary),
                "Context": block(form.context),
                "Known facts": _list(form.known_facts),
                "Hypotheses": _list(form.hypotheses),
                "Next steps": _list(form.next_steps),
            }
        case forms.DecisionRecord():
            return {
                "Decision": block(form.decision),
                "Context": block(form.context),
                "Options": bullets(labelled(option.name, option.tradeoffs) for option in form.options),
                "Criteria": _list(form.criteria),
                "Rationale": _list(form.rationale),
                "Reconsider when": _list(form.reconsider_when),
                "Outcome": block(form.outcome),
            }
        case forms.Happening():
            return {
                "What happened": block(form.event),
                "When": joined([block(form.occurred_at), _field("Date", _dates(form.chronology))]),
                "Context": block(form.context),
                "Causes": _list(form.causes),
                "What changed": _list(form.changes),
                "Consequences": _list(form.consequences),
            }
        case forms.Expression():
            facts = {"Language": form.language, "Pronunciation": form.pronunciation, "Register": form.register_}
            mistakes = ((each.incorrect, each.correction) for each in form.common_mistakes)
            return {
                "Expression": joined([block(form.expression), bullets(labelled(k, v) for k, v in facts.items() if v)]),
                "Meanings": numbered(map(block, form.meanings)),
                "Translations": bullets(labelled(each.language, each.text) for each in form.translations),
                "Nuance": block(form.nuance),
                "Where it is used": _list(form.usage_contexts),
                "Examples": bullets(_noted(e.text, Translation=e.translation, Note=e.note) for e in form.examples),
                "Compared with": bullets(labelled(each.expression, each.difference) for each in form.contrasts),
                "Common mistakes": _pairs("Wrong", "Right", mistakes),
            }
        case _:
            assert_never(form)


def _list(texts: list[str]) -> str:
    return bullets(map(block, texts))


def _steps(steps: list[forms.Step]) -> str:
    return numbered(labelled(step.title, step.detail) for step in steps)


def _pairs(first: str, second: str, pairs: Iterable[tuple[str, str]]) -> str:
    return bullets(f"{labelled(first, one)}\n{bullets([labelled(second, other)])}" for one, other in pairs)


def _field(label: str, text: str | None) -> str:
    return labelled(label, text) if text else ""


def _noted(text: str, **notes: str | None) -> str:
    return f"{block(text)}\n{bullets(labelled(label, note) for label, note in notes.items() if note)}".rstrip()


def _components(components: list[forms.Component], parent: str | None) -> str:
    return bullets(
        f"{labelled(each.label, each.role)}\n{_components(components, each.id)}".rstrip()
        for each in components
        if each.parent_id == parent
    )


def _dates(chronology: forms.Chronology | None) -> str:
    if not chronology:
        return ""
    text = " to ".join(_date(date) for date in (chronology.start, chronology.end) if date)
    rough = {"approximate": " (approximately)", "decade": " (to the decade)", "century": " (to the century)"}
    return text + rough.get(chronology.precision, "")


def _date(date: forms.HistoricalDate) -> str:
    parts = (date.day, date.month and _MONTHS.split()[date.month - 1], date.year, date.era == "bce" and "BCE")
    return " ".join(str(part) for part in parts if part)
