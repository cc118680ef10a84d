"""`sign_octx`: put a signature beside a Package."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from octx.delivery.releases import release_of
from octx.format.limits import ArchiveLimits
from octx.package import StrPath, open_octx
from octx.payloads import Progress
from octx.signatures import Signer, sign_digest, signature_beside, verify_signature
from octx.staging import staged_file


@dataclass(frozen=True)
class SignResult:
    """The signature's file, who made it, and what it is over."""

    signature: Path
    signer: Signer
    package_digest: str

    def to_dict(self) -> dict[str, Any]:
        """The result as `octx sign --json` prints it."""
        return {"signature": str(self.signature), "signer": vars(self.signer), "package_digest": self.package_digest}


def sign_octx(
    package: StrPath,
    key: StrPath,
    *,
    limits: ArchiveLimits | None = None,
    rules: str | None = None,
    progress: Progress | None = None,
) -> SignResult:
    """Validate a Package, sign its Package Digest, and write `PACKAGE.sig` in place of any that is there.

    Args:
        key: An OpenSSH private key, or the public half of one that `ssh-agent` holds.

    Raises:
        OctxValidationError: The Package is invalid.
        OctxUsageError: The key cannot sign.
    """
    with open_octx(package, limits=limits, rules=rules, progress=progress) as opened:
        digest = release_of(opened.manifest).package_digest
        signature = signature_beside(opened.source)
    armored = sign_digest(digest, Path(os.path.expanduser(key)))
    with staged_file(signature) as file:
        file.write(armored)
    return SignResult(signature, verify_signature(digest, signature), digest)
