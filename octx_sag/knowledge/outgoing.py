"""What must not leave in a Package, whoever wrote it: credentials, and text that a reviewer cannot see."""

from collections.abc import Iterator, Mapping

from octx.logs import find_credentials
from octx_sag.errors import Refused
from octx_sag.knowledge.skill_files import text_of
from octx_sag.knowledge.skill_rules import SkillProblem

_SHOWN_PLACES = 20


def credential_problems(files: Mapping[str, bytes]) -> Iterator[SkillProblem]:
    """The place and the kind of each credential in text files. The secret itself is never repeated."""
    for path, data in files.items():
        for found in find_credentials(text_of(path, data)):
            yield SkillProblem("error", path, found.line, f"it holds a credential ({found.kind})")


def refuse_credentials(name: str, files: Mapping[str, bytes]) -> None:
    """Stop the publishing of the carrier `name` if any of `files` holds a credential.

    Raises:
        Refused: With the file and the line of each.
    """
    found = list(credential_problems(files))
    if found:
        lines = [f"{name!r} cannot be published. Take out each credential, and save a new version:"]
        lines += [f"  {each.path}:{each.line}: {each.message}" for each in found[:_SHOWN_PLACES]]
        raise Refused("\n".join(lines), code="OCTX_SAG_CREDENTIAL", path=found[0].path, line=found[0].line)
