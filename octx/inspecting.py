"""`inspect_octx`: what a Package says about itself. Nothing is validated."""

from typing import Any

from octx.format import paths
from octx.format.limits import ArchiveLimits
from octx.package import OctxPackage, StrPath, borrowed, payloads_of


def inspect_octx(
    package_or_source: OctxPackage | StrPath, *, limits: ArchiveLimits | None = None, files: bool = False
) -> dict[str, Any]:
    """The summary that `octx inspect --json` prints. Raises what `open_octx` does without validation.

    Args:
        files: Add `file_list`, with each listed file's path, size and SHA-256.
    """
    with borrowed(package_or_source, limits) as package:
        payloads = payloads_of(package)
        manifest, sizes = payloads.manifest, payloads.container.sizes
        summary = {key: manifest.data.get(key) for key in ("format", "format_version", "asset", "release")} | {
            "capabilities": manifest.data.get("capabilities", {}),
            "files": len(manifest.hashes),
            "documents": sum(map(paths.is_concept, manifest.hashes)),
            "size": sum(sizes.get(path, 0) for path in manifest.hashes),
            "source_kind": package.source_kind,
            "archive_digest": package.archive_digest(),
            "validation_performed": False,
        }
        if files:
            summary["file_list"] = [
                {"path": path, "size": sizes.get(path), "sha256": sha256} for path, sha256 in manifest.hashes.items()
            ]
        return summary
