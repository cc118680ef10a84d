"""The library that deflates, inflates and computes CRCs.

isal has zlib's interface and several times its speed, but no wheel for Windows on ARM64. Each reads what the other
wrote. They deflate to different bytes, which changes an archive's digest and never a Package Digest.
"""

__all__ = ["zlib"]

try:
    from isal import isal_zlib as zlib
except ModuleNotFoundError:
    import zlib  # type: ignore[no-redef]
