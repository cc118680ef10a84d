"""`octx-sag evaluation`: compare two carrier versions, and record which one is adopted."""

from typing import TYPE_CHECKING

import click

from octx_sag.cli.common import emit, is_interactive, notify, with_home
from octx_sag.cli.confirming import confirmed
from octx_sag.cli.options import needed_reason_option, paging_options, yes_option
from octx_sag.cli.source_common import emit_outcome, emit_page
from octx_sag.cli.tables import columns
from octx_sag.storage.home import Home
from octx_sag.storage.ids import short_id

if TYPE_CHECKING:
    from octx_sag.knowledge.evaluation import Evaluation
    from octx_sag.workflows.adoption import VersionFacts

_evaluation_argument = click.argument("name", metavar="EVALUATION")
_PASSED = {True: "pass", False: "fail", None: "no answer"}


@click.group()
def evaluation() -> None:
    """Compare two versions of a skill or a prompt.

    A version is CARRIER@NUMBER, or CARRIER for the newest.
    """


@evaluation.command()
@click.argument("baseline")
@click.argument("candidate")
@click.option("--samples", required=True, type=click.Path(exists=True, dir_okay=False), help="A JSON Lines file.")
@click.option("--temperature", type=click.FloatRange(0, 2), help="Default: the endpoint's.")
@with_home
def preview(home: Home, baseline: str, candidate: str, samples: str, temperature: float | None) -> None:
    """Freeze a plan and count its calls. Nothing is sent.

    \b
    octx-sag evaluation preview retries@1 retries@2 --samples samples.jsonl
    """
    from octx_sag.workflows.evaluation import preview_evaluation

    found = preview_evaluation(home, baseline, candidate, samples, temperature=temperature)
    emit(found.to_dict(), _describe(found))


@evaluation.command()
@_evaluation_argument
@yes_option
@with_home
def run(home: Home, name: str, yes: bool) -> None:
    """Run a previewed plan: each sample once for each version."""
    from octx_sag.workflows.evaluation import run_evaluation

    def progress(running: "Evaluation") -> None:
        if is_interactive():
            notify(f"Call {running.sent + 1} of {running.calls}")

    ended = confirmed(lambda confirm: run_evaluation(home, name, confirm=confirm, progress=progress), yes)
    emit_outcome(ended.to_dict(), _describe(ended), ended.state != "finished")


@evaluation.command()
@_evaluation_argument
@with_home
def cancel(home: Home, name: str) -> None:
    """Stop a running evaluation before its next call, or drop a previewed one."""
    from octx_sag.workflows.evaluation import cancel_evaluation

    ended = cancel_evaluation(home, name)
    emit(ended.to_dict(), _describe(ended))


@evaluation.command("list")
@click.argument("carrier", required=False)
@click.option("--number", type=click.IntRange(1, 10**9), metavar="N", help="Only those with this version of CARRIER.")
@paging_options
@with_home
def list_command(home: Home, carrier: str | None, number: int | None, limit: int, offset: int) -> None:
    """List the evaluations that were started, newest first."""
    from octx_sag.workflows.evaluation import list_evaluations

    emit_page(
        list_evaluations(home, carrier, number=number, limit=limit, offset=offset),
        ("ID", "STATE", "BASELINE", "CANDIDATE", "MODEL", "VERDICT"),
        lambda e: (short_id(e.evaluation_id), e.state, e.plan.baseline, e.plan.candidate, e.plan.model, _verdict(e)),
        "No evaluations found.",
    )


@evaluation.command()
@_evaluation_argument
@with_home
def show(home: Home, name: str) -> None:
    """Show an evaluation, sample by sample."""
    from octx_sag.workflows.evaluation import get_evaluation

    found = get_evaluation(home, name)
    pairs = found.result.pairs if found.result else []
    rows = [(pair.sample, _PASSED[pair.baseline], _PASSED[pair.candidate], pair.result) for pair in pairs]
    table = columns(("SAMPLE", "BASELINE", "CANDIDATE", "RESULT"), rows, "")
    emit(found.to_dict(), f"{_describe(found)}\n\n{table}".rstrip())


@evaluation.command()
@_evaluation_argument
@with_home
def outputs(home: Home, name: str) -> None:
    """Print the archived answers, in the order of their calls."""
    from octx_sag.workflows.evaluation import evaluation_outputs

    found = evaluation_outputs(home, name)
    blocks = []
    for each in found:
        place = f"sample {each.sample + 1}, {each.arm}"
        if each.outcome:
            blocks.append(f"[{place}: {each.outcome.describe()}]\n{each.outcome.text or ''}")
        else:
            blocks.append(f"[{place}: no outcome]\n")
    emit({"outputs": [each.to_dict() for each in found]}, "\n\n".join(blocks) or "Nothing was sent.")


@evaluation.command()
@click.argument("version")
@click.option("--decline", is_flag=True, help="Decide against the version instead.")
@click.option("--evaluation", "cited", help="The evaluation that you weighed.")
@needed_reason_option
@with_home
def adopt(home: Home, version: str, decline: bool, cited: str | None, reason: str) -> None:
    """Record your decision to use a VERSION. It saves and publishes nothing."""
    from octx_sag.workflows.adoption import decide_adoption

    adoption = decide_adoption(home, version, not decline, reason=reason, evaluation=cited)
    emit(adoption.to_dict(), f"Version {adoption.number} is {'declined' if decline else 'adopted'}.")


@evaluation.command()
@click.argument("carrier")
@with_home
def status(home: Home, carrier: str) -> None:
    """Show which of a carrier's versions are saved, used, evaluated, adopted and published."""
    from octx_sag.workflows.adoption import carrier_facts

    def row(facts: "VersionFacts") -> tuple[object, ...]:
        evaluated = ", ".join(f"{_verdict(each)} against {each.plan.baseline}" for each in facts.evaluations)
        adopted = "-"
        if facts.adoptions:
            adopted = "yes" if facts.adoptions[-1].adopted else "declined"
        return (
            facts.number,
            facts.saved_at,
            len(facts.uses) or "-",
            adopted,
            ", ".join(facts.published) or "-",
            evaluated or "-",
        )

    found = carrier_facts(home, carrier)
    table = columns(
        ("VERSION", "SAVED", "USES", "ADOPTED", "PUBLISHED", "EVALUATED"), list(map(row, found.versions)), ""
    )
    emit(found.to_dict(), "\n".join([table, *found.unreadable]))


def _verdict(found: "Evaluation") -> str:
    verdict = found.result.verdict if found.result else found.state
    return f"{verdict} (demonstration)" if found.plan.demonstration else verdict


def _describe(found: "Evaluation") -> str:
    name, plan, result = short_id(found.evaluation_id), found.plan, found.result
    waiting = f" Answered: {found.answered}." if found.state == "running" else ""
    lines = [
        f"Evaluation {name}: {found.state}. {found.detail}".rstrip(),
        f"{plan.candidate} against {plan.baseline}, with {plan.model}. "
        f"Samples: {len(plan.samples)}. Calls: {found.calls}, of which sent: {found.sent}.{waiting}",
    ]
    if found.state == "previewed":
        lines.append(f"Until {found.lapses_at}, start it with: evaluation run {name}")
    if result:
        p_value = "" if result.p_value is None else f" Sign test: p = {result.p_value:.3g}."
        lines += [
            f"Wins: {result.wins}. Losses: {result.losses}. Ties: {result.ties}. Errors: {result.errors}.{p_value}",
            f"Verdict: {_verdict(found)}. Tokens: {'unknown' if result.tokens is None else result.tokens}.",
        ]
    return "\n".join(lines)
