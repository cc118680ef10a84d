"""Controlled evaluation of two carrier versions: samples, the frozen plan, scoring and the sign test."""

import codecs
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from octx_sag.errors import Refused
from octx_sag.knowledge.base import Model, Problem, enforce, first_repeat, load_json, trimmed

MAX_SAMPLES = 100
MAX_SAMPLES_BYTES = 4 * 1024 * 1024
PREVIEW_LIFE = timedelta(minutes=15)
SIGNIFICANCE = 0.05

Arm = Literal["baseline", "candidate"]
EvaluationState = Literal["previewed", "running", "finished", "failed", "cancelled", "interrupted"]
PairResult = Literal["win", "loss", "tie", "error"]
_Texts = Annotated[
    list[Annotated[str, Field(min_length=1)]],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


class Sample(Model):
    """A task, and the checks that an answer must all pass. Space around the answer is ignored, and case counts."""

    id: Annotated[str, trimmed(200)] | None = None
    input: Annotated[str, trimmed(100_000)]
    exact: str | None = None
    contains: _Texts = Field(default=[])
    regex: _Texts = Field(default=[])

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.exact is None and not self.contains and not self.regex:
            raise ValueError("A sample needs a check: exact, contains or regex")
        for index, pattern in enumerate(self.regex):
            try:
                re.compile(pattern)
            except re.error as error:
                enforce([Problem(("regex", index), f"Not a regular expression: {error}")])
        return self

    def passes(self, answer: str) -> bool:
        """Whether `answer` passes every check."""
        answer = answer.strip()
        return (
            (self.exact is None or answer == self.exact.strip())
            and all(text in answer for text in self.contains)
            and all(re.search(pattern, answer) for pattern in self.regex)
        )


class Subject(Model):
    """One exact carrier version."""

    carrier_id: str
    name: str
    kind: str
    number: int
    digest: str

    def __str__(self) -> str:
        return f"{self.name}@{self.number}"


class Plan(Model):
    """Everything that a run depends on. A `demonstration` has scripted answers, and says nothing about any model."""

    baseline: Subject
    candidate: Subject
    model: str
    demonstration: bool
    temperature: float | None = Field(ge=0, le=2)
    samples: list[Sample]

    def schedule(self) -> list[tuple[int, Arm]]:
        """Each call as a sample's index and an arm. The arms take turns to go first, so drift favours neither."""
        arms: tuple[Arm, Arm] = ("baseline", "candidate")
        return [(index, arm) for index in range(len(self.samples)) for arm in (arms[::-1] if index % 2 else arms)]


class ScoredPair(Model):
    """Whether each version passed one sample: None if it gave no whole answer. `result` is the candidate's."""

    sample: str
    baseline: bool | None
    candidate: bool | None
    result: PairResult


class Result(Model):
    """What a run shows. `p_value` is None unless every pair is whole, and `tokens` unless every call reported them."""

    verdict: Literal["improved", "regressed", "inconclusive", "incomplete"]
    wins: int
    losses: int
    ties: int
    errors: int
    p_value: float | None
    tokens: int | None
    pairs: list[ScoredPair]


class Evaluation(Model):
    """A plan and, once it has ended, its result.

    Attributes:
        samples_path: The file that the samples came from. It must still hold them when the run starts.
        calls: How many calls the plan makes, of which `sent` have gone out and `answered` have come back.
        actor: Who confirmed the run.
    """

    evaluation_id: str
    state: EvaluationState
    plan: Plan
    samples_path: str | None
    calls: int
    sent: int = 0
    answered: int = 0
    created_at: str
    lapses_at: str
    actor: str | None = None
    detail: str = ""
    result: Result | None = None


class Adoption(Model):
    """A person's decision to use a carrier version, or not to. No evaluation makes or needs one."""

    carrier_id: str
    number: int
    adopted: bool
    reason: str
    evaluation_id: str | None
    actor: str
    decided_at: str


def parse_samples(data: bytes, source: str) -> list[Sample]:
    """Read JSON Lines with one sample a line.

    Raises:
        Refused: With the file, the line and the cause.
    """
    if len(data) > MAX_SAMPLES_BYTES:
        raise Refused(f"{source} is larger than {MAX_SAMPLES_BYTES // 2**20} MiB.", path=source)
    samples = []
    for number, line in enumerate(data.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if line.strip():
            place = f"{source}:{number}"
            samples.append(Sample.parse(load_json(line, place), place))
    return samples


def check_plan(plan: Plan) -> None:
    """Refuse a plan that could not show a difference honestly."""
    one, other = plan.baseline, plan.candidate
    if one.kind != other.kind:
        raise Refused(f"{one} is a {one.kind} and {other} a {other.kind}. Compare versions of one kind.")
    if one.digest == other.digest:
        raise Refused(f"{one} and {other} have the same digest, so there is nothing to compare.")
    if not 1 <= len(plan.samples) <= MAX_SAMPLES:
        raise Refused(f"An evaluation takes 1 to {MAX_SAMPLES} samples, not {len(plan.samples)}.")
    index = first_repeat(sample.input for sample in plan.samples)
    if index is not None:
        raise Refused(f"Sample {index + 1} repeats an earlier input. The sign test would count one task twice.")


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value: how likely a split this uneven is if each version wins half of the time."""
    differing = wins + losses
    tail = sum(math.comb(differing, count) for count in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << differing))


def _pair_result(baseline_passed: bool | None, candidate_passed: bool | None) -> PairResult:
    if baseline_passed is None or candidate_passed is None:
        return "error"
    if baseline_passed == candidate_passed:
        return "tie"
    return "win" if candidate_passed else "loss"


def score(plan: Plan, answers: Mapping[tuple[int, Arm], str], tokens: Sequence[int | None]) -> Result:
    """Score the whole answers that came, by their place in the schedule. `tokens` has an entry for each call sent."""
    pairs = []
    for index, sample in enumerate(plan.samples):
        given = (answers.get((index, "baseline")), answers.get((index, "candidate")))
        before, after = (None if answer is None else sample.passes(answer) for answer in given)
        result = _pair_result(before, after)
        pairs.append(ScoredPair(sample=sample.id or str(index + 1), baseline=before, candidate=after, result=result))
    count = Counter(pair.result for pair in pairs)
    p_value = None if count["error"] else sign_test(count["win"], count["loss"])
    verdict: Literal["improved", "regressed", "inconclusive", "incomplete"]
    if p_value is None:
        verdict = "incomplete"
    elif p_value < SIGNIFICANCE:
        verdict = "improved" if count["win"] > count["loss"] else "regressed"
    else:
        verdict = "inconclusive"
    return Result(
        verdict=verdict,
        wins=count["win"],
        losses=count["loss"],
        ties=count["tie"],
        errors=count["error"],
        p_value=p_value,
        tokens=None if None in tokens else sum(filter(None, tokens)),
        pairs=pairs,
    )
