"""What installing a Package would do, and what a person must confirm first. Pure: it knows no store."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import semver

from octx import ValidationReport
from octx_sag.errors import ConfirmationRequired, Conflict, SagError

CONFIRMATIONS = ("conflict", "rollback", "rebuild", "recover", "name", "signer")
Action = Literal["installed", "upgraded", "unchanged", "switched"]


class KnownRelease(Protocol):
    """A Release of the Asset that the target holds, or has held."""

    @property
    def version(self) -> str:
        """Its SemVer."""

    @property
    def package_digest(self) -> str:
        """Its Package Digest."""


@dataclass(frozen=True)
class Candidate:
    """A Package as validation found it. If its format layer is invalid, the identity is only what it claims.

    Attributes:
        signer: The fingerprint of the key whose signature was verified.
        signer_is_listed: Whether the user gave a list of signers, which has that key.
    """

    asset_id: str | None
    name: str | None
    version: str | None
    package_digest: str | None
    report: ValidationReport
    signer: str | None = None
    signer_is_listed: bool = False

    @property
    def structure(self) -> Literal["valid", "absent", "invalid"]:
        """Its `sag-structured` layer. A version that we do not know counts as absent."""
        layer = self.report.capabilities.get("sag-structured")
        if not layer or layer.valid is None:
            return "absent"
        return "valid" if layer.valid else "invalid"

    @property
    def has_vectors(self) -> bool:
        """Whether its `vectors` layer is valid."""
        return "vectors" in self.report.capabilities and self.report.capabilities["vectors"].valid is True


@dataclass(frozen=True)
class Plan:
    """What would happen.

    Attributes:
        current: The Release that serves now. A recovery has none, since it makes a new Asset.
        confirmations: Why each confirmation is needed, by its kind.
        notes: What is worth knowing and needs no confirmation.
        left_out: For a recovery, why each file would not be in it.
    """

    action: Action
    candidate: Candidate
    current: KnownRelease | None
    confirmations: dict[str, str]
    notes: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)

    def require(self, confirmed: Collection[str]) -> None:
        """Check that each confirmation was given. None stands in for another.

        Raises:
            ConfirmationRequired: One is missing. Its plan lists those under `missing`.
        """
        if unknown := sorted(set(confirmed) - set(CONFIRMATIONS)):
            raise SagError(f"{unknown[0]!r} cannot be confirmed. The choices are {', '.join(CONFIRMATIONS)}.")
        if missing := [kind for kind in self.confirmations if kind not in confirmed]:
            reasons = "\n".join(self.confirmations[kind] for kind in missing)
            raise ConfirmationRequired(reasons, self.to_dict() | {"missing": missing})

    def to_dict(self) -> dict[str, Any]:
        """The plan as JSON data."""
        candidate, current = self.candidate, self.current
        return {
            "action": self.action,
            "asset_id": candidate.asset_id,
            "name": candidate.name,
            "version": candidate.version,
            "package_digest": candidate.package_digest,
            "signer": candidate.signer,
            "current": current and {"version": current.version, "package_digest": current.package_digest},
            "confirmations": [{"kind": kind, "reason": reason} for kind, reason in self.confirmations.items()],
            "notes": list(self.notes),
            "left_out": listed_reasons(self.left_out),
            "validation": candidate.report.to_dict(),
        }


def listed_reasons(left_out: dict[str, str]) -> list[dict[str, str]]:
    """The files that a recovery leaves out, as JSON data."""
    return [{"path": path, "reason": reason} for path, reason in left_out.items()]


def make_plan(
    candidate: Candidate,
    current: KnownRelease | None,
    known: Sequence[KnownRelease] = (),
    *,
    namesakes: Sequence[str] = (),
    expected_signer: str | None = None,
) -> Plan:
    """Decide what to do with `candidate`, given the Release of its Asset that serves and those that have served.

    Args:
        namesakes: The IDs of the other installed Assets that have its name.
        expected_signer: The key that has signed its Asset so far.
    """
    report = candidate.report
    if not report.format.valid:
        # Nothing that it claims counts, so it can neither match nor replace an installed Release.
        reason = (
            f"The Package is invalid ({_first_error(report, 'format')}). Its readable Markdown can be recovered as a "
            "Derived Asset with a new identity, whose text may not be what the publisher released."
        )
        return Plan("installed", candidate, None, {"recover": reason})
    if current and current.package_digest == candidate.package_digest:
        return Plan("unchanged", candidate, current, {})

    confirmations = _version_confirmations(candidate, current, known) if current else {}
    action: Action
    if not current:
        action = "installed"
    elif precedence(candidate.version) > precedence(current.version) and not confirmations:
        action = "upgraded"
    else:
        action = "switched"
    if candidate.structure == "invalid":
        confirmations["rebuild"] = (
            f"The Package's structure is invalid ({_first_error(report, 'sag-structured')}). "
            "All of it can be dropped, and rebuilt here from the Markdown."
        )
    if namesakes:
        confirmations["name"] = (
            f"Another Asset named {candidate.name} is installed ({', '.join(namesakes)}), and this one "
            f"({candidate.asset_id}) does not replace it: search would give the text of both. If it is meant to, "
            "remove the other first."
        )
    if other_signer := signer_change(candidate, expected_signer):
        confirmations["signer"] = other_signer
    return Plan(action, candidate, current, confirmations, _notes(report))


def signer_change(candidate: Candidate, expected: str | None) -> str | None:
    """Why a person must confirm the candidate's signer, if they must. Signers that the user lists overrule the past."""
    if expected in (None, candidate.signer) or candidate.signer_is_listed:
        return None
    now = f"is signed by {candidate.signer}" if candidate.signer else "is not signed"
    return (
        f"{candidate.name} was signed by {expected}, but {candidate.version} {now}. "
        "Anyone with a copy of an Asset can make a Release of it, so ask its publisher first."
    )


def check_current(current: KnownRelease | None, expected: str | None) -> None:
    """Refuse a request that was made while another Release served. `expected` is its digest, or "" for none.

    Raises:
        Conflict: The Release that serves is not the expected one.
    """
    if expected is not None and expected != (current.package_digest if current else ""):
        now = f"version {current.version} serves now" if current else "it is no longer installed"
        raise Conflict(f"The Installation has changed meanwhile: {now}. Nothing changed: look again, then retry.")


def previous_release(current: KnownRelease, known: Sequence[KnownRelease]) -> KnownRelease | None:
    """The Release to roll back to: the next lower in version, then in the order of `known`."""
    ordered = sorted(known, key=lambda release: precedence(release.version))
    position = [release.package_digest for release in ordered].index(current.package_digest)
    return ordered[position - 1] if position else None


def _version_confirmations(
    candidate: Candidate, current: KnownRelease, known: Sequence[KnownRelease]
) -> dict[str, str]:
    version, confirmations = precedence(candidate.version), {}
    # A conflict that was confirmed once is asked about again only when it would displace its twin.
    was_known = any(release.package_digest == candidate.package_digest for release in known)
    rivals = [current] if was_known else [current, *known]
    if twin := next((release for release in rivals if precedence(release.version) == version), None):
        confirmations["conflict"] = (
            f"Release Conflict: {candidate.name} {twin.version} is already known here with other content "
            f"({twin.package_digest}, not {candidate.package_digest}). Switching keeps both Packages."
        )
    if version < precedence(current.version):
        confirmations["rollback"] = (
            f"{candidate.name} {candidate.version} is lower than the installed {current.version}. "
            "Switching keeps both Packages."
        )
    return confirmations


def precedence(version: str | None) -> semver.Version:
    """What versions are ordered by."""
    return semver.Version.parse(version or "")


def _notes(report: ValidationReport) -> tuple[str, ...]:
    return tuple(
        f"The Package's {name} layer is not used: {_first_error(report, name) if layer.valid is False else 'unknown'}."
        for name, layer in report.capabilities.items()
        if not layer.valid and (name, layer.valid) != ("sag-structured", False)
    )


def _first_error(report: ValidationReport, layer: str) -> str:
    errors = [issue for issue in dict(report.layers)[layer].issues if issue.severity == "error"]
    if not errors:  # other layers filled the report
        return "see `octx validate`"
    where = ":".join(str(part) for part in (errors[0].path, errors[0].line) if part)
    return ": ".join(filter(None, [where, errors[0].message]))
