"""The adapter's errors, split by what the caller can do next. Each face maps them to its own status."""

from typing import Any

from octx import OctxError


class SagError(OctxError):
    """A usage or environment problem. CLI exit 2."""

    code = "OCTX_SAG_ERROR"


class NotFound(SagError):
    """Nothing, or more than one thing, has that name or ID. CLI exit 2."""

    code = "OCTX_SAG_NOT_FOUND"


class Unreadable(SagError):
    """A record is in the store, but damaged. CLI exit 2."""

    code = "OCTX_SAG_UNREADABLE"


class Refused(SagError):
    """The input breaks a rule, and nothing changed. CLI exit 1."""

    code = "OCTX_SAG_REFUSED"


class Conflict(Refused):
    """The expected version is stale, and nothing changed: read again and retry. CLI exit 1."""

    code = "OCTX_SAG_CONFLICT"


class ConfirmationRequired(SagError):
    """A person must agree to `plan` first, and nothing changed. CLI exit 3."""

    code = "OCTX_SAG_CONFIRMATION_REQUIRED"

    def __init__(self, message: str, plan: dict[str, Any]) -> None:
        super().__init__(message)
        self.plan = plan
