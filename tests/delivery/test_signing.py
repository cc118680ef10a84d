"""`octx sign`, and `validate --signers`."""

import shutil
import subprocess
from pathlib import Path

import pytest

import octx
from tests.core.builders import entries, rezip, run, run_json
from tests.delivery.publisher import Key, build


def test_openssh_accepts_our_signature(key):
    status, result = run_json("sign", build("1.0.0"), "--key", key.private)
    assert status == 0
    verify = ["ssh-keygen", "-Y", "verify", "-n", "octx", "-f", key.signers, "-I", "ci@example.com"]
    checked = subprocess.check_output([*verify, "-s", result["signature"]], input=result["package_digest"], text=True)
    assert result["signer"]["fingerprint"] in checked


@pytest.mark.parametrize(("namespace", "valid"), [("octx", True), ("git", False)])
def test_we_accept_a_signature_by_openssh_in_our_namespace_only(key, namespace, valid):
    package = build("1.0.0")
    sign = ["ssh-keygen", "-q", "-Y", "sign", "-n", namespace, "-f", key.private]
    signature = subprocess.check_output(sign, input=octx.validate_octx(package).package_digest.encode())
    Path(f"{package}.sig").write_bytes(signature)
    assert octx.validate_octx(package, signers=key.signers).valid is valid


def test_a_signature_survives_another_archiver(key):
    package = build("1.0.0", key=key)
    rezip(package, entries(package))
    status, report = run_json("validate", package, "--signers", key.signers)
    assert status == 0
    assert report["signer"]["principal"] == "ci@example.com"


def test_a_missing_a_borrowed_and_a_strangers_signature_each_have_their_code(key):
    unsigned, borrowed, signed = build("1.0.0"), build("1.0.1"), build("1.0.2", key=Key.make("stranger"))
    shutil.copy(f"{build('1.0.3', key=key)}.sig", f"{borrowed}.sig")
    codes = {unsigned: "SIGNATURE_MISSING", borrowed: "SIGNATURE_INVALID", signed: "SIGNER_NOT_ALLOWED"}
    for package, code in codes.items():
        status, report = run_json("validate", package, "--signers", key.signers)
        assert status == 1
        assert [issue["code"] for issue in report["issues"]] == [f"OCTX_{code}"]


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("\ufeff# Our CI\r\n\r\nci@example.com KEY\r\n", True),
        ("*@example.com KEY", True),
        ('a@example.com,b@example.com namespaces="git,octx" KEY', True),
        ('person@example.com namespaces="git" KEY\nci@example.com namespaces="octx" KEY', True),
        ('ci@example.com namespaces="git" KEY', False),
        ('ci@example.com valid-before="20200101" KEY', False),
    ],
)
def test_a_signers_file_means_what_it_does_to_openssh(key, text, valid):
    key.signers.write_bytes(text.replace("KEY", key.public).encode())
    assert octx.validate_octx(build("1.0.0", key=key), signers=key.signers).valid is valid


def test_a_signature_checked_out_on_windows_is_read(key):
    signature = Path(f"{build('1.0.0', key=key)}.sig")
    signature.write_bytes(signature.read_bytes().replace(b"\n", b"\r\n"))
    assert octx.validate_octx(signature.with_suffix(""), signers=key.signers).valid


@pytest.mark.parametrize(("file", "cause"), [("ci.pub", "needs a name"), ("absent", "cannot be read"), ("", "cannot")])
def test_a_file_that_lists_no_signer_is_a_usage_error(key, file, cause):
    done = run("validate", build("1.0.0", key=key), "--signers", file)
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_key_that_cannot_sign_is_explained(key):
    package = build("1.0.0")
    locked = Key.make("locked", "-N", "a passphrase")
    done = run("sign", package, "--key", locked.private, stdin=subprocess.DEVNULL, start_new_session=True)
    assert "ssh-agent" in done.stderr
    key.private.write_bytes(key.private.read_bytes().replace(b"\n", b"\r\n"))
    assert "LF line endings" in run("sign", package, "--key", key.private).stderr
    key.private.chmod(0o644)
    assert "chmod 600" in run("sign", package, "--key", key.private).stderr
    assert not Path(f"{package}.sig").exists()


def test_an_invalid_package_is_not_signed(key):
    package = build("1.0.0")
    rezip(package, entries(package) | {"knowledge/page.md": b"changed"})
    with pytest.raises(octx.OctxValidationError):
        octx.sign_octx(package, key.private)
