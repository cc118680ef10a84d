"""pyarrow, which only vectors need. It has no wheel for Windows on ARM64, so the base install leaves it out there."""

from octx.errors import OctxUsageError

__all__ = ["pa"]

try:
    import pyarrow as pa
except ModuleNotFoundError:
    raise OctxUsageError(
        'vectors need pyarrow, which is not installed. On Windows for ARM64, install ".[vectors]" in an x64 Python',
        code="OCTX_PYARROW_MISSING",
    ) from None
