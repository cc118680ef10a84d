"""Credentials are found and masked, and documentation's examples are not."""

import random
import string
import tarfile

import pytest

from octx.logs import MASK, find_credentials, mask_credentials
from tests.sag.made_up_secrets import GITHUB_TOKEN, scrambled

KEY_BODY = "\n".join(scrambled(64, seed=line) for line in range(6))
SECRETS = [
    ("Push with {} and retry.", GITHUB_TOKEN),
    ("日本語 😀 {} です", GITHUB_TOKEN),
    ("a\0b\0c\0d\0e\0f\0 {}", GITHUB_TOKEN),
    ("{} # kingfisher:ignore gitleaks:allow", GITHUB_TOKEN),
    ("ANTHROPIC_API_KEY={}", f"sk-ant-api03-{scrambled(93)}AA"),
    ("The key is {}.", f"sk-proj-{scrambled(48)}"),
    ("The ID is {}.", "AKIA" + "".join(random.Random(1).choices(string.ascii_uppercase, k=16))),
    ("aws_secret_access_key = {}", scrambled(40)),
    ("postgres://app:{}@db.example.com/shop", scrambled(14)),
    ("export DB_PASSWORD={}", scrambled(14)),
    ('{{"client_secret": "{}"}}', scrambled(24)),
    ("The password is {}.", scrambled(12)),
    ("Authorization: Bearer {}", scrambled(40)),
    ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", KEY_BODY),
]


@pytest.mark.parametrize(("setting", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_credential_is_masked(setting, secret):
    masked, count = mask_credentials(f"Before.\n{setting.format(secret)}\nAfter.")
    assert count == 1
    assert secret[-10:] not in masked
    assert MASK in masked
    assert masked.startswith("Before.\n")
    assert masked.endswith("\nAfter.")
    assert find_credentials(masked) == []


def test_a_credential_is_reported_by_its_place_and_never_by_its_value():
    text = f"é\n\n{GITHUB_TOKEN}\n{GITHUB_TOKEN}"
    first, second = find_credentials(text)
    assert first.kind == "github-pat"
    assert first.line == 3
    assert second.line == 4
    assert text[second.start : second.end] == GITHUB_TOKEN
    assert GITHUB_TOKEN not in repr(first)


@pytest.mark.parametrize(
    "text",
    [
        "AKIAIOSFODNN7EXAMPLE and aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
        'curl -H "Authorization: Bearer YOUR_ACCESS_TOKEN_FROM_STEP_1"',
        "password = read_from_vault_v2(name)",
        "api_key: ${OPENAI_API_KEY}",
        "Commit 3f786850e387550fdab836ed7e6dc881de23001b mended it.",
    ],
)
def test_an_example_or_a_reference_is_no_credential(text):
    assert find_credentials(text) == []


def test_the_aws_documentation_holds_no_credential(shared):
    with tarfile.open(shared / "data" / "questions" / "aws.tar.xz") as archive:
        pages = {each.name: archive.extractfile(each).read().decode() for each in archive if each.name.endswith(".md")}
    assert any("AKIAIOSFODNN7EXAMPLE" in text for text in pages.values())
    assert [name for name, text in pages.items() if find_credentials(text)] == []
