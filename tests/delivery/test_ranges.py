"""Version ranges. The answers are those of npm's semver."""

import pytest

import octx

CASES = {
    "^1.2": ("1.2.0 1.10.3", "1.1.9 2.0.0 2.0.0-rc.1 1.3.0-rc.1"),
    "^0.2.3": ("0.2.3 0.2.9", "0.2.2 0.3.0"),
    "^0.0.3": ("0.0.3", "0.0.4"),
    "^0": ("0.0.1 0.9.0", "1.0.0"),
    "~1.2.3": ("1.2.3 1.2.10", "1.2.2 1.3.0"),
    "~1": ("1.9.0", "2.0.0"),
    "1.2.3": ("1.2.3 1.2.3+build", "1.2.4 1.2.3-rc.1"),
    "=1.2": ("1.2.7", "1.3.0"),
    "1.x": ("1.0.0 1.9.9", "2.0.0"),
    "*": ("0.0.1 9.0.0", "9.0.0-rc.1"),
    ">= 1.2, <3": ("1.2.0 2.9.9", "1.1.0 3.0.0"),
    ">1.2 <=2": ("1.3.0 2.9.0", "1.2.9 3.0.0"),
    "^2.0.0-rc.2": ("2.0.0-rc.2 2.0.0-rc.10 2.1.0", "2.0.0-rc.1 2.1.0-rc.1"),
}


@pytest.mark.parametrize("version_range", CASES)
def test_a_range_admits_just_its_versions(version_range):
    inside, outside = (versions.split() for versions in CASES[version_range])
    assert [version for version in inside + outside if octx.in_range(version, version_range)] == inside


@pytest.mark.parametrize("text", ["", "latest", "^", "1.*.3", "1.2-rc", "1 || 2", "1.2.3.4", ">*"])
def test_what_is_no_range_is_refused(text):
    with pytest.raises(octx.OctxUsageError, match="not a version range"):
        octx.in_range("1.0.0", text)
