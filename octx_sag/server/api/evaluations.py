"""Evaluate two carrier versions, and adopt one. A version is `CARRIER@NUMBER`, or `CARRIER` for the newest."""

from octx_sag.knowledge.carriers import Use
from octx_sag.knowledge.evaluation import Adoption, Evaluation, Sample
from octx_sag.server.api.common import NO_BODY, AtHome, Limit, Offset, Once, Reasoned, Repeatable, Write, routes
from octx_sag.workflows import adoption, evaluation, uses
from octx_sag.workflows.sources.pages import Page

router = routes("Evaluations")


class EvaluationPlan(Repeatable):
    """Two versions, each as `CARRIER@NUMBER`, and the samples to try them on."""

    baseline: str
    candidate: str
    # Only a list: `preview_evaluation` would read a string as a file on the server.
    samples: list[Sample]
    temperature: float | None = None


class Run(Write):
    """`confirm` agrees to the number of calls that the preview gave."""

    confirm: bool = False


class Adopt(Reasoned):
    """A decision on `CARRIER@NUMBER`, perhaps in view of an evaluation."""

    version: str
    adopted: bool
    evaluation: str | None = None


class NewUse(Write):
    """A use of `CARRIER@NUMBER`. `where` names the place, and `note` says how it went."""

    version: str
    where: str = ""
    note: str = ""


@router.get("/evaluations")
def list_evaluations(
    home: AtHome, carrier: str | None = None, limit: Limit = 50, offset: Offset = 0
) -> Page[Evaluation]:
    """The evaluations that were started, newest first."""
    return evaluation.list_evaluations(home, carrier, limit=limit, offset=offset)


@router.post("/evaluations")
def preview_evaluation(home: AtHome, body: EvaluationPlan) -> Evaluation:
    """Freeze a plan, and count its calls. Nothing is sent."""
    return evaluation.preview_evaluation(
        home,
        baseline=body.baseline,
        candidate=body.candidate,
        samples=body.samples,
        temperature=body.temperature,
        request_id=body.request_id,
    )


@router.get("/evaluations/{evaluation_id}")
def get_evaluation(home: AtHome, evaluation_id: str) -> Evaluation:
    """An evaluation with its plan, its progress and its result."""
    return evaluation.get_evaluation(home, evaluation_id)


@router.post("/evaluations/{evaluation_id}/run")
def run_evaluation(home: AtHome, once: Once, evaluation_id: str, body: Run) -> Evaluation:
    """Run a plan, and answer when it ends. It goes on if the client leaves."""
    return once(body, lambda: evaluation.run_evaluation(home, evaluation_id, confirm=body.confirm, actor=body.actor))


@router.post("/evaluations/{evaluation_id}/cancel")
def cancel_evaluation(home: AtHome, once: Once, evaluation_id: str, body: Repeatable = NO_BODY) -> Evaluation:
    """Stop a run."""
    return once(body, lambda: evaluation.cancel_evaluation(home, evaluation_id))


@router.get("/evaluations/{evaluation_id}/outputs")
def evaluation_outputs(home: AtHome, evaluation_id: str) -> list[evaluation.Output]:
    """Each call that was sent, with its archived outcome."""
    return evaluation.evaluation_outputs(home, evaluation_id)


@router.post("/adoptions")
def decide_adoption(home: AtHome, body: Adopt) -> Adoption:
    """Adopt or decline a version."""
    return adoption.decide_adoption(
        home,
        version=body.version,
        adopted=body.adopted,
        evaluation=body.evaluation,
        reason=body.reason,
        actor=body.actor,
        request_id=body.request_id,
    )


@router.post("/uses")
def record_use(home: AtHome, body: NewUse) -> Use:
    """Record that a version was used."""
    return uses.record_use(
        home, version=body.version, where=body.where, note=body.note, actor=body.actor, request_id=body.request_id
    )


@router.get("/carriers/{carrier}/facts")
def carrier_facts(home: AtHome, carrier: str) -> adoption.CarrierFacts:
    """When each version was saved, and whether it was evaluated, adopted and published."""
    return adoption.carrier_facts(home, carrier)
