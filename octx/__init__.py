"""Pack, validate and read OCTX Packages."""

from octx.errors import OctxError
from octx.format.ids import is_id, new_id

__all__ = ["OctxError", "is_id", "new_id"]
__version__ = "0.2.0"
