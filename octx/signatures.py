"""Signatures over a Package Digest. OpenSSH's `ssh-keygen -Y` does all the cryptography."""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from octx.errors import OctxUsageError, SignatureError
from octx.format.report import ValidationIssue, ValidationReport

NAMESPACE = "octx"
MAX_SIGNATURE_SIZE = 64 * 1024
_KEY_TYPE = r"(?:ssh|ecdsa|sk)-\S+ +AAAA"


@dataclass(frozen=True)
class Signer:
    """Who made a signature.

    Attributes:
        fingerprint: The key's, as `ssh-keygen -l` prints it: `SHA256:...`.
        principal: The name under which a signers file lists the key. None if no such file was given.
    """

    fingerprint: str
    principal: str | None = None

    def __str__(self) -> str:
        return f"{self.principal} ({self.fingerprint})" if self.principal else self.fingerprint


def signature_beside(package: Path) -> Path:
    """Where the signature of a Package's file or directory lies."""
    return package.with_name(package.name + ".sig")


def sign_digest(package_digest: str, key: Path) -> bytes:
    """Sign with a private key, or with the agent's key of which `key` is the public half.

    Raises:
        OSError: The key file is not there.
        OctxUsageError: The key cannot sign.
    """
    key.stat()
    with tempfile.TemporaryDirectory() as folder:
        # The message goes in a file, which leaves the terminal free for a passphrase.
        message = Path(folder, "digest")
        message.write_bytes(package_digest.encode("ascii"))
        has_terminal = sys.stdin is not None and sys.stdin.isatty()
        done = _keygen("sign", "-q", "-n", NAMESPACE, "-f", key, message, text=None if has_terminal else "")
        if done.returncode != 0:
            raise OctxUsageError(_why_key_failed(done.stderr), code="OCTX_KEY_UNUSABLE", path=str(key))
        return signature_beside(message).read_bytes()


def _why_key_failed(complaint: str) -> str:
    if "UNPROTECTED" in complaint:
        return "others can read this key, so OpenSSH refuses it; run `chmod 600` on it"
    if "passphrase" in complaint:
        return "the key's passphrase is missing or wrong; without a terminal, add the key to `ssh-agent` first"
    if "for public key" in complaint:
        return "this is a public key, and `ssh-agent` does not hold its private half"
    if any(sign in complaint for sign in ("libcrypto", "invalid format", "No private key")):
        return "this is not an OpenSSH private key; a key needs LF line endings, and a newline at its end"
    return f"ssh-keygen cannot sign with this key: {_last_line(complaint)}"


def verify_signature(
    package_digest: str, signature: str | os.PathLike[str], *, signers: str | os.PathLike[str] | None = None
) -> Signer:
    """Check that a signature file is over this Package Digest, and say who made it.

    Args:
        signers: An OpenSSH `allowed_signers` file that must list the key. Without it any key will do.

    Raises:
        SignatureError: The signature is missing or wrong, or its key is not listed.
        OctxUsageError: `signers` is not a signers file.
    """
    allowed = None if signers is None else read_signers(signers)
    path = os.fspath(signature)
    try:
        with open(path, "rb") as file:
            armored = file.read(MAX_SIGNATURE_SIZE)
    except FileNotFoundError:
        message = "there is no signature; `octx sign` makes one"
        raise SignatureError(message, code="OCTX_SIGNATURE_MISSING", path=path) from None

    with tempfile.TemporaryDirectory() as folder:
        # Git on Windows gives both files CRLF line endings, which OpenSSH does not read.
        copy, signers_copy = Path(folder, "signature"), Path(folder, "signers")
        copy.write_bytes(armored.replace(b"\r\n", b"\n"))
        checked = _keygen("check-novalidate", "-n", NAMESPACE, "-s", copy, text=package_digest)
        fingerprint = re.search(r"SHA256:\S+", checked.stdout)
        if checked.returncode != 0 or not fingerprint:
            cause = checked.stderr.strip().partition("\n")[0]
            raise SignatureError(f"this is not a signature of the Package {package_digest} ({cause})", path=path)
        if allowed is None:
            return Signer(fingerprint[0])
        signers_copy.write_bytes(allowed.encode())
        principal = _principal(package_digest, copy, signers_copy)
    if principal is None:
        message = f"it was signed by the key {fingerprint[0]}, which {signers} does not allow to sign for `octx`"
        raise SignatureError(message, code="OCTX_SIGNER_NOT_ALLOWED", path=path)
    return Signer(fingerprint[0], principal)


def require_signer(report: ValidationReport, package: Path, signers: str | os.PathLike[str]) -> ValidationReport:
    """The report with the Package's signer, or with an error in its format layer if that is none of `signers`."""
    if report.package_digest is None:
        return report
    try:
        signer = verify_signature(report.package_digest, signature_beside(package), signers=signers)
    except SignatureError as error:
        issue = ValidationIssue(error.code, "error", error.message, signature_beside(package).name)
        layer = replace(report.format, valid=False, issues=(issue, *report.format.issues))
        return replace(report, format=layer, package_digest=None)
    return replace(report, signer=signer)


def read_signers(signers: str | os.PathLike[str]) -> str:
    """The text of an `allowed_signers` file. Raises `OctxUsageError` if it lists nobody."""
    path = os.path.expanduser(signers)
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise OctxUsageError("the signers file is not UTF-8 text", path=path) from None
    except OSError as error:
        raise OctxUsageError(f"the signers file cannot be read: {error.strerror}", path=path) from None
    if not re.search(rf"(?m)^[ \t]*[^#\s].*[ \t]{_KEY_TYPE}", text):
        message = "it lists no signer; each line needs a name and then a public key: `ci@example.com ssh-ed25519 AAAA…`"
        raise OctxUsageError(message, path=path)
    return text


def _principal(package_digest: str, signature: Path, signers: Path) -> str | None:
    """The name under which the key may sign. Only `verify` applies a line's namespaces, so both steps are needed."""
    names = _keygen("find-principals", "-f", signers, "-s", signature).stdout.splitlines()
    # That stops at the key's first line, which may be the one that git uses.
    names += re.findall(rf"(?m)^([^#\s,]+).*namespaces=.*{NAMESPACE}", signers.read_text("utf-8"))
    for name in names:
        verified = _keygen("verify", "-n", NAMESPACE, "-f", signers, "-I", name, "-s", signature, text=package_digest)
        if verified.returncode == 0:
            return name
    return None


def _keygen(*arguments: str | Path, text: str | None = "") -> subprocess.CompletedProcess[str]:
    command = ["ssh-keygen", "-Y", *map(str, arguments)]
    try:
        return subprocess.run(command, input=text, capture_output=True, encoding="utf-8", errors="replace")
    except FileNotFoundError:
        message = "signatures need `ssh-keygen`; install OpenSSH 8.2 or later"
        raise OctxUsageError(message, code="OCTX_SSH_KEYGEN_MISSING") from None


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
