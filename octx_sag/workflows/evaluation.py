"""Compare two carrier versions on the same samples, with the same model.

A version is named `CARRIER@NUMBER`, or `CARRIER` for the newest. Each call is stored before it is sent and archived
before it is scored. Nothing is retried, and a run that was interrupted never restarts.
"""

import os
import sqlite3
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from octx import new_id
from octx_sag.errors import ConfirmationRequired, Conflict, Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.evaluation import (
    MAX_SAMPLES_BYTES,
    PREVIEW_LIFE,
    Arm,
    Evaluation,
    EvaluationState,
    Plan,
    Sample,
    Subject,
    check_plan,
    parse_samples,
    score,
)
from octx_sag.providers.chat import ChatRequest, Executor, Outcome
from octx_sag.storage import calls
from octx_sag.storage import evaluations as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.workflows.carriers import get_carrier, main_text, named_version
from octx_sag.workflows.sources.answers import Scripted, chosen_executor, send
from octx_sag.workflows.sources.pages import Page, read_page
from octx_sag.workflows.writes import actor_or_user, replayable

# With a wrong key or a dead endpoint, the rest of the plan would only fail as well.
_FAILURES_IN_A_ROW = 3


class Output(Model):
    """One call that was sent. `sample` is an index into the plan's samples."""

    sample: int
    arm: Arm
    request: ChatRequest
    outcome: Outcome | None


def preview_evaluation(
    home: Home,
    baseline: str,
    candidate: str,
    samples: str | os.PathLike[str] | Sequence[Sample],
    executor: Executor | None = None,
    *,
    temperature: float | None = None,
    request_id: str | None = None,
) -> Evaluation:
    """Freeze a plan, and count its calls. Nothing is sent.

    Args:
        samples: The samples, or a JSON Lines file of them.
        executor: The configured model by default.

    Raises:
        Refused: The versions cannot be compared, or the samples are malformed.
    """
    executor = chosen_executor(executor)
    path = None
    if isinstance(samples, str | os.PathLike):
        path = os.path.abspath(samples)
        samples = _read_samples(path)
    plan = Plan.parse(
        {
            "baseline": named_version(home, baseline).model_dump(include=set(Subject.model_fields)),
            "candidate": named_version(home, candidate).model_dump(include=set(Subject.model_fields)),
            "model": executor.model,
            "demonstration": isinstance(executor, Scripted),
            "temperature": temperature,
            "samples": list(samples),
        }
    )
    check_plan(plan)
    if len(set(_system_texts(home, plan).values())) == 1:
        raise Refused(f"{plan.baseline} and {plan.candidate} differ only in files that the model would not see.")
    return _freeze(home, plan, path, request_id=request_id)


@replayable("preview_evaluation")
def _freeze(home: Home, plan: Plan, path: str | None, *, request_id: str | None) -> Evaluation:
    created_at = now()
    evaluation = Evaluation(
        evaluation_id=new_id(),
        state="previewed",
        plan=plan,
        samples_path=path,
        calls=len(plan.schedule()),
        created_at=created_at,
        lapses_at=(datetime.fromisoformat(created_at) + PREVIEW_LIFE).isoformat().replace("+00:00", "Z"),
    )
    with home.write() as db:
        store.put_evaluation(db, evaluation)
    return evaluation


def run_evaluation(
    home: Home,
    evaluation: str,
    executor: Executor | None = None,
    *,
    confirm: bool = False,
    actor: str | None = None,
    progress: Callable[[Evaluation], object] | None = None,
) -> Evaluation:
    """Run a previewed plan to its end, telling `progress` before each call.

    Raises:
        Conflict: It has run already, or its preview has lapsed: by age, or because the samples or the model changed.
        ConfirmationRequired: Without `confirm`.
    """
    executor = chosen_executor(executor)
    _settle(home)
    with calls.runner(home) as runner:
        with home.write() as db:
            found = store.load_evaluation(db, evaluation)
            _require_fresh(found, executor)
            if not confirm:
                plan = {"evaluation_id": found.evaluation_id, "calls": found.calls, "model": executor.model}
                raise ConfirmationRequired(f"This sends {found.calls} calls to {executor.model}.", plan)
            found = found.model_copy(update={"state": "running", "actor": actor_or_user(actor)})
            store.put_evaluation(db, found, runner)
        try:
            failure = _send_all(home, found, executor, runner, progress)
        except KeyboardInterrupt:
            _end(home, found.evaluation_id, "cancelled", "Stopped from the keyboard.")
            raise
        return _end(home, found.evaluation_id, "failed" if failure else "finished", failure)


@replayable("cancel_evaluation")
def cancel_evaluation(home: Home, evaluation: str, *, request_id: str | None = None) -> Evaluation:
    """Stop a run, from any process. A call that is under way is archived when it returns, but not scored.

    A plan that has not started yet never will.
    """
    found = get_evaluation(home, evaluation)
    if found.state == "previewed":
        cancelled = found.model_copy(update={"state": "cancelled", "detail": "Cancelled before anything was sent."})
        with home.write() as db:
            store.put_evaluation(db, cancelled)
        return cancelled
    if found.state != "running":
        raise Conflict(f"The evaluation is {found.state}, not running.")
    return _end(home, found.evaluation_id, "cancelled", "Cancelled.")


def get_evaluation(home: Home, evaluation: str) -> Evaluation:
    """An evaluation with its plan and result."""
    _settle(home)
    with home.read() as db:
        return store.load_evaluation(db, evaluation)


def list_evaluations(
    home: Home, carrier: str | None = None, *, number: int | None = None, limit: int | None = 50, offset: int = 0
) -> Page[Evaluation]:
    """The evaluations that were started, newest first: all, a carrier's, or those with its version `number`."""
    _settle(home)
    with home.read() as db:
        ids = store.started_ids(db, carrier and get_carrier(home, carrier).carrier_id, number)
        return read_page(ids, lambda each: store.load_evaluation(db, each), limit, offset)


def evaluation_outputs(home: Home, evaluation: str) -> list[Output]:
    """Each call that was sent, in order, with its archived outcome."""
    with home.read() as db:
        found = store.load_evaluation(db, evaluation)
        outputs = []
        for position, (index, arm) in enumerate(found.plan.schedule()[: found.sent]):
            call = calls.load_call(db, _call_id(found, position))
            outputs.append(Output(sample=index, arm=arm, request=call.request, outcome=call.outcome))
        return outputs


def _read_samples(path: str) -> list[Sample]:
    with Path(path).open("rb") as file:
        return parse_samples(file.read(MAX_SAMPLES_BYTES + 1), path)


def _system_texts(home: Home, plan: Plan) -> dict[Arm, str]:
    return {
        "baseline": main_text(home, plan.baseline.carrier_id, plan.baseline.number),
        "candidate": main_text(home, plan.candidate.carrier_id, plan.candidate.number),
    }


def _require_fresh(evaluation: Evaluation, executor: Executor) -> None:
    plan = evaluation.plan
    if evaluation.state != "previewed":
        cause = f"The evaluation is {evaluation.state}, and a plan runs only once"
    elif now() > evaluation.lapses_at:
        cause = f"The preview lapsed at {evaluation.lapses_at}"
    elif (executor.model, isinstance(executor, Scripted)) != (plan.model, plan.demonstration):
        cause = f"The preview was for another model, {plan.model}"
    elif evaluation.samples_path and _read_samples(evaluation.samples_path) != plan.samples:
        cause = f"{evaluation.samples_path} changed after the preview"
    else:
        return
    raise Conflict(f"{cause}. Preview again.")


def _call_id(evaluation: Evaluation, position: int) -> str:
    return f"{evaluation.evaluation_id}/{position}"


def _send_all(
    home: Home,
    evaluation: Evaluation,
    executor: Executor,
    runner: str,
    progress: Callable[[Evaluation], object] | None,
) -> str:
    """Make the plan's calls until they are done or the run is cancelled. Returns why it gave up, if it did."""
    plan, failures = evaluation.plan, 0
    system = _system_texts(home, plan)
    for position, (index, arm) in enumerate(plan.schedule()):
        if progress:
            progress(evaluation)
        call_id = _call_id(evaluation, position)
        messages = [{"role": "system", "content": system[arm]}, {"role": "user", "content": plan.samples[index].input}]
        with home.write() as db:
            if not calls.is_running(db, "evaluations", runner):
                break
            evaluation = evaluation.model_copy(update={"sent": position + 1, "answered": position})
            store.put_evaluation(db, evaluation, runner)
            calls.add_request(db, call_id, ChatRequest(messages, temperature=plan.temperature).to_dict())
            calls.spend(db, call_id, executor.model)
        outcome = send(home, call_id, executor)
        failures = 0 if outcome.status in ("completed", "refused", "cut_off") else failures + 1
        if failures == _FAILURES_IN_A_ROW:
            return f"{failures} calls in a row failed. At the last, {outcome.describe()}."
    return ""


def _end(home: Home, evaluation_id: str, state: EvaluationState, detail: str) -> Evaluation:
    """Score what is archived, unless the run has ended already."""
    with home.write() as db:
        evaluation = store.load_evaluation(db, evaluation_id)
        if evaluation.state != "running":
            return evaluation
        outputs = evaluation_outputs(home, evaluation_id)
        answers = {
            (each.sample, each.arm): each.outcome.text or ""
            for each in outputs
            if each.outcome and each.outcome.status == "completed"
        }
        result = score(evaluation.plan, answers, [_tokens(each.outcome) for each in outputs])
        answered = sum(each.outcome is not None for each in outputs)
        ended = evaluation.model_copy(update={"state": state, "detail": detail, "result": result, "answered": answered})
        store.put_evaluation(db, ended)
        return ended


def _tokens(outcome: Outcome | None) -> int | None:
    total = outcome.usage.get("total_tokens") if outcome and outcome.usage else None
    return total if isinstance(total, int) else None


def _settle(home: Home) -> None:
    def mark(_: sqlite3.Connection, evaluation_id: str) -> None:
        _end(home, evaluation_id, "interrupted", "Its process ended before the run did.")

    calls.settle(home, "evaluations", mark)
