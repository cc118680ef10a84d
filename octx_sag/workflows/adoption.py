"""Adopt carrier versions, and show what is known of each. Saved, used, evaluated, adopted, published are separate."""

from octx_sag.errors import Refused
from octx_sag.knowledge.base import Model
from octx_sag.knowledge.carriers import Use
from octx_sag.knowledge.evaluation import Adoption, Evaluation
from octx_sag.storage import evaluations as store
from octx_sag.storage.clock import now
from octx_sag.storage.home import Home
from octx_sag.workflows.carriers import list_versions, named_version
from octx_sag.workflows.evaluation import get_evaluation, list_evaluations
from octx_sag.workflows.publishing import list_releases
from octx_sag.workflows.uses import list_uses
from octx_sag.workflows.writes import actor_or_user, replayable


class VersionFacts(Model):
    """The five facts about one version. None follows from another.

    Attributes:
        evaluations: Those in which it was the candidate, newest first.
        adoptions: The decisions on it, oldest first. The last one counts.
        published: The versions of its ready Releases.
        uses: Oldest first.
    """

    number: int
    saved_at: str
    evaluations: list[Evaluation]
    adoptions: list[Adoption]
    published: list[str]
    uses: list[Use]


class CarrierFacts(Model):
    """The facts about each version, oldest first, and a message for each damaged evaluation."""

    versions: list[VersionFacts]
    unreadable: list[str]


@replayable("decide_adoption")
def decide_adoption(
    home: Home,
    version: str,
    adopted: bool,
    *,
    reason: str,
    evaluation: str | None = None,
    actor: str | None = None,
    request_id: str | None = None,
) -> Adoption:
    """Record that a person adopts or declines `CARRIER@NUMBER`, perhaps in view of an evaluation of it.

    Raises:
        Refused: There is no reason, or the evaluation has no result for this version.
    """
    if not reason.strip():
        raise Refused("A decision on a version needs a reason.")
    found = named_version(home, version)
    cited = get_evaluation(home, evaluation) if evaluation else None
    if cited:
        compared = [(each.carrier_id, each.number) for each in (cited.plan.baseline, cited.plan.candidate)]
        if not cited.result or (found.carrier_id, found.number) not in compared:
            raise Refused(f"That evaluation has no result for {found.name}@{found.number}.")
    adoption = Adoption(
        carrier_id=found.carrier_id,
        number=found.number,
        adopted=adopted,
        reason=reason.strip(),
        evaluation_id=cited.evaluation_id if cited else None,
        actor=actor_or_user(actor),
        decided_at=now(),
    )
    with home.write() as db:
        store.add_adoption(db, adoption)
    return adoption


def carrier_facts(home: Home, carrier: str) -> CarrierFacts:
    """When each version of a carrier was saved, and whether it was used, evaluated, adopted and published."""
    evaluations = list_evaluations(home, carrier, limit=None)
    with home.read() as db:
        versions, releases = list_versions(home, carrier), list_releases(home, carrier)
        adoptions, uses = store.adoptions(db, versions[0].carrier_id), list_uses(home, carrier)
    facts = [
        VersionFacts(
            number=version.number,
            saved_at=version.created_at,
            evaluations=[
                each
                for each in evaluations.items
                if (each.plan.candidate.carrier_id, each.plan.candidate.number) == (version.carrier_id, version.number)
            ],
            adoptions=[each for each in adoptions if each.number == version.number],
            published=[
                each.version for each in releases if each.carrier_version == version.number and each.status == "ready"
            ],
            uses=[each for each in uses if each.number == version.number],
        )
        for version in versions
    ]
    return CarrierFacts(versions=facts, unreadable=evaluations.unreadable)
