"""The errors that `octx` raises, split by what the caller can do next."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from octx.format.report import ValidationReport


class OctxError(Exception):
    """The root of every error here.

    Attributes:
        code: A stable name that starts with `OCTX_`.
        path: The file that the error is about, if there is one.
        line: The line in that file, counted from 1.
    """

    code = "OCTX_ERROR"

    def __init__(
        self, message: str, *, code: str | None = None, path: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.path = path
        self.line = line

    def __str__(self) -> str:
        if not self.path or self.path in self.message or self.message.startswith(f"{os.path.basename(self.path)} is "):
            return self.message
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.message}"

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses take other arguments, so unpickling must not call __init__.
        return _restore, (type(self), self.message), self.__dict__

    def to_dict(self) -> dict[str, Any]:
        """The `error` object of the CLI's JSON output."""
        return {"code": self.code, "message": str(self)} | ({"path": self.path} if self.path else {})


def _restore(kind: type[OctxError], message: str) -> OctxError:
    return kind.__new__(kind, message)


class OctxUsageError(OctxError, ValueError):
    """An argument or a setting cannot be used as given."""

    code = "OCTX_USAGE_ERROR"


class OctxOpenError(OctxError):
    """The source cannot be opened as a Package."""

    code = "OCTX_OPEN_ERROR"


class OctxFormatError(OctxOpenError):
    """The bytes are not what the format says."""

    code = "OCTX_FORMAT_ERROR"


class OctxSecurityError(OctxOpenError):
    """A name or an entry would be unsafe to read or write."""

    code = "OCTX_SECURITY_ERROR"


class OctxResourceLimitError(OctxSecurityError):
    """The input passes one of the `ArchiveLimits`."""

    code = "OCTX_RESOURCE_LIMIT"


class OctxIntegrityError(OctxError):
    """A file no longer has the bytes that the manifest lists."""

    code = "OCTX_INTEGRITY_ERROR"


class OctxValidationError(OctxError):
    """The Package, or what was to become one, is invalid. `report` lists every problem."""

    code = "OCTX_VALIDATION_ERROR"

    def __init__(self, message: str, report: ValidationReport, *, path: str | None = None) -> None:
        super().__init__(message, path=path)
        self.report = report


class ReleaseVersionError(OctxError):
    """The content needs another version than the one given."""

    code = "OCTX_RELEASE_VERSION_REQUIRED"


class DerivationRequired(OctxError):
    """Someone else's Package was changed, so it can only become a Derived Asset."""

    code = "OCTX_DERIVATION_REQUIRED"


class OutputExistsError(OctxError):
    """The output holds something other than this Package."""

    code = "OCTX_OUTPUT_EXISTS"


class SourceError(OctxError):
    """A source or a feed cannot be reached, read or written. Trying again may help."""

    code = "OCTX_SOURCE_UNAVAILABLE"


class ReleaseNotFoundError(OctxError):
    """The source was read, and has no Release in the range."""

    code = "OCTX_RELEASE_NOT_FOUND"


class SourceRefusedError(OctxError):
    """A source gave something other than what it promised, or than what was asked for."""

    code = "OCTX_SOURCE_REFUSED"


class PushRefusedError(OctxError):
    """The feed holds another Asset, or other content under this version."""

    code = "OCTX_RELEASE_CONFLICT"


class SignatureError(OctxError):
    """The signature is missing, does not fit the Package, or was made by a key that is not listed."""

    code = "OCTX_SIGNATURE_INVALID"


# These say that a Package or its source is at fault, and not the request or the machine. The commands exit with 1.
PACKAGE_FAULTS = (
    OctxValidationError,
    OctxFormatError,
    OctxSecurityError,
    OctxIntegrityError,
    SignatureError,
    SourceRefusedError,
)
