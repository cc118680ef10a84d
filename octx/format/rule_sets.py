"""The two readings of sag-structured 0.1: the glossary's, and the SAG application's."""

from collections.abc import Container
from typing import NamedTuple

from octx.errors import OctxUsageError
from octx.format.catalogue import Code
from octx.format.paths import VECTOR_CONFIG, VECTOR_PROFILES


class RuleSet(NamedTuple):
    """All that differs between the sets.

    Attributes:
        own_rule: The one rule that this set applies and the other does not.
        vector_declaration: The layout that its writers use. Readers accept both.
    """

    name: str
    own_rule: Code
    vector_declaration: str


CORE = RuleSet("core", Code.SAG_CHUNK_HAS_EVENT, VECTOR_CONFIG)
SAG = RuleSet("sag", Code.SAG_EVENT_MULTI_CHUNK, VECTOR_PROFILES)
RULE_SETS = {rules.name: rules for rules in (CORE, SAG)}


def choose_rules(name: str | None, listed: Container[str] = ()) -> RuleSet:
    """The set that was asked for, else the one that the Package's vector layout suggests."""
    if not name:
        return SAG if SAG.vector_declaration in listed else CORE
    if name not in RULE_SETS:
        raise OctxUsageError(f"{name!r} is not a rule set: --rules and OCTX_RULES take core or sag")
    return RULE_SETS[name]
