"""Each value and each input hash of an Arrow file is checked, wherever it lies in its batch."""

import math

import pytest

import octx
from conformance.builder.arrow import arrow_file
from conformance.builder.samples import (
    ENTITY_2,
    NAME_TABLE,
    NAME_VECTORS,
    PROFILES_FILE,
    ROLES,
    changed,
    profile,
    profiles,
)
from tests.core.builders import rezip

WIDTH = 60_000
LARGEST_FLOAT32 = 3.4028234e38


def issues(package):
    report = octx.validate_octx(rezip("a.octx", package.tree()), limits=octx.ArchiveLimits(max_arrow_dimension=WIDTH))
    return [(issue.code, issue.record_id) for issue in report.issues]


def with_value(value, place):
    """The second row holds `value`. The first holds the largest numbers that are allowed."""
    first, second = ([number / WIDTH for number in range(WIDTH)] for _ in range(2))
    first[:2] = LARGEST_FLOAT32, -LARGEST_FLOAT32
    second[place] = value
    table = changed(NAME_TABLE, "vector", values=[first, second], width=WIDTH)
    return ROLES.put(PROFILES_FILE, profiles(profile(dimensions=WIDTH))).put(NAME_VECTORS, arrow_file(table))


@pytest.mark.parametrize("place", [0, 2**16 - WIDTH - 1, 2**16 - WIDTH, WIDTH - 1])
@pytest.mark.parametrize("value", [math.nan, -math.nan, math.inf, -math.inf])
def test_a_value_that_is_not_finite_is_named_by_its_row(value, place):
    assert issues(with_value(value, place)) == [("OCTX_VECTOR_VALUE_INVALID", ENTITY_2)]


@pytest.mark.parametrize("value", [LARGEST_FLOAT32, -LARGEST_FLOAT32, 1e-45, -0.0])
def test_every_finite_value_is_allowed(value):
    assert issues(with_value(value, WIDTH - 1)) == []


@pytest.mark.parametrize("text", ["", "a" * 63, "a" * 65, "A" * 64, "a" * 63 + "\n", "é" * 32, "\u0661" * 64])
def test_a_malformed_input_hash_is_named_by_its_row(text):
    table = changed(NAME_TABLE, "input_sha256", values=["a" * 64, text])
    assert issues(ROLES.put(NAME_VECTORS, arrow_file(table))) == [("OCTX_VECTOR_INPUT_HASH_INVALID", ENTITY_2)]
