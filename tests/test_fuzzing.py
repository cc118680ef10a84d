"""A quick, seeded run of each fuzz target, and the inputs with which longer runs once broke one."""

import random

import pytest

from tests.fuzzing import TARGETS, check

FINDINGS = [
    ("source-page", b"+++\r+++\r\n\n"),
    ("source-page", "---\n\u2028~\n---\n".encode()),
    ("source-page", b"---\n? type\n---\n"),
    ("source-page", b"---\n{?t: 1}\n---\n"),
]


def mutated(seed, rng):
    start = rng.randrange(len(seed))
    end, other = start + rng.choice([0, 1, 1, 4, 20]), rng.randrange(len(seed))
    return seed[:start] + rng.choice([b"", rng.randbytes(1), seed[other : other + rng.choice([1, 4, 20])]]) + seed[end:]


@pytest.mark.parametrize("name", TARGETS)
def test_mutated_input_is_read_or_refused_with_one_of_our_errors(name):
    target, seeds = TARGETS[name]
    target(seeds[0])  # the first seed is sound, so mutations start deep inside the parser
    rng = random.Random(1)
    for _ in range(400):
        check(name, mutated(rng.choice(seeds), rng))


@pytest.mark.parametrize(("name", "data"), FINDINGS)
def test_a_finding_stays_mended(name, data):
    check(name, data)
