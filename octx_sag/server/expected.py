"""The errors that a workflow can end in through no fault of its own, for HTTP and MCP alike."""

import sqlite3

from octx import OctxError
from octx_sag.errors import SagError

EXPECTED = (OctxError, OSError, sqlite3.DatabaseError, UnicodeEncodeError, OverflowError)


def as_octx_error(error: Exception) -> OctxError:
    """One of `EXPECTED`, with a code and a message for the caller."""
    match error:
        case OctxError():
            return error
        case UnicodeEncodeError():
            return SagError("The request holds text that is not valid Unicode.", code="OCTX_USAGE_ERROR")
        case OverflowError():
            return SagError("The request holds a number that is too large.", code="OCTX_USAGE_ERROR")
        case sqlite3.DatabaseError():
            return SagError(f"The store cannot be used: {error}", code="OCTX_SAG_STORE")
    return SagError(str(error), code="OCTX_IO_ERROR")
