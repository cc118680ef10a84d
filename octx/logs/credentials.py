"""Find credentials in text with Kingfisher's rules, and mask them. Nothing is sent to a provider to check one."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from octx.errors import OctxUsageError

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "[masked credential]"

# Kingfisher reports what it could check with a provider. These find the secrets that only nearby text gives away.
_SETTINGS = {
    # A presigned URL shows its key's ID on purpose.
    "aws-access-key-id": re.compile(r"(?<!Credential=)\b(?P<secret>(?:AKIA|ASIA)[A-Z0-9]{16})\b", re.ASCII),
    "api-key": re.compile(r"(?<![\w-])(?P<secret>sk-[\w-]{32,})", re.ASCII),
    "authorization-header": re.compile(
        r"\b(?:Bearer|Authorization: (?:Basic|[Tt]oken)) (?P<secret>[\w.~+/=-]{20,})", re.ASCII
    ),
    "url-password": re.compile(r"://[^\s/:@]{0,100}:(?P<secret>[^\s/@<>{}$]{8,200})@"),
    "password": re.compile(
        r"(?:passw(?:or)?d|secret|(?:api|access|secret)[_-]?key|(?:api|access|auth|refresh|bot)[_-]?token"
        r"|(?-i:_TOKEN))"
        r"""(?:\\?["'])?(?: ?[:=] ?| is )(?:\\?["'`])?"""
        r"""(?P<secret>[\w+/=@#%!~^&*-]{10,4000}+)(?![\w+/=@#%!~^&*(\[:…-]|\.[\w.])""",
        re.IGNORECASE | re.ASCII,
    ),
}
# How each of those can start. Trying a pattern only there is several times as fast as searching with it.
_STARTS = {
    "aws-access-key-id": (b"akia", b"asia"),
    "api-key": (b"sk-",),
    "authorization-header": (b"bearer ", b"authorization: "),
    "url-password": (b"://",),
    "password": (b"passw", b"secret", b"api", b"access", b"auth", b"refresh", b"bot", b"_token"),
}
_EXAMPLE = re.compile(r"(?i:example)|\.\.\.|^[A-Z]+(?:_[A-Z0-9]+)+$")
_PLACEHOLDER = re.compile(
    r"sample|xmpl|dummy|placeholder|your|changeme|pass.?word|secret|xxxx|\*{3}|abc123|123456", re.I
)


class Credential(NamedTuple):
    """Where a credential stands in a text. It does not hold the secret, so it can be shown.

    Attributes:
        kind: The rule that found it, such as `github-pat`.
        line: From 1.
    """

    kind: str
    line: int
    start: int
    end: int


def find_credentials(text: str) -> list[Credential]:
    """The credentials in `text`, in order. Documentation's examples and placeholders are not among them."""
    found: list[Credential] = []
    line, counted = 1, 0
    for start, end, kind in sorted([*_by_provider(text), *_by_setting(text)], key=lambda each: each[0]):
        if found and start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(end, found[-1].end))
            continue
        line, counted = line + text.count("\n", counted, start), start
        found.append(Credential(kind, line, start, end))
    return found


def mask_credentials(text: str, *, keep_lines: bool = False) -> tuple[str, int]:
    """The text with `MASK` in place of each credential, and how many there were.

    Args:
        keep_lines: Leave blank lines for a credential of several, so that later lines keep their numbers.
    """
    found = find_credentials(text)
    pieces, position = [], 0
    for credential in found:
        pieces += [text[position : credential.start], MASK]
        if keep_lines:
            pieces.append("\n" * text.count("\n", credential.start, credential.end))
        position = credential.end
    return "".join([*pieces, text[position:]]), len(found)


@cache
def _scanner() -> "Scanner":
    try:
        from kingfisher_sdk import Scanner
    except ModuleNotFoundError:
        message = 'a log is checked for credentials, which needs the "logs" extra. In a clone: pip install ".[logs]"'
        raise OctxUsageError(message) from None
    return Scanner()


def _by_provider(text: str) -> Iterator[tuple[int, int, str]]:
    # The scanner would take a text with many NULs for UTF-16, and count its offsets in that.
    data = text.replace("\0", " ").encode(errors="replace")
    for finding in _scanner().scan(data):
        kind = re.split(r"[./]", finding.rule_id)[-1]
        # A hidden finding is the other half of a pair: a host or an account, but sometimes the secret itself.
        is_secret = finding.visible or "secret" in kind
        if is_secret and not _EXAMPLE.search(finding.secret):
            start = len(data[: finding.location["start_offset"]].decode(errors="ignore"))
            end = len(data[: finding.location["end_offset"]].decode(errors="ignore"))
            yield start, end, kind


def _by_setting(text: str) -> Iterator[tuple[int, int, str]]:
    folded = text.encode("ascii", "replace").lower()  # one byte for each character, so that positions agree
    for kind, pattern in _SETTINGS.items():
        present = [start for start in _STARTS[kind] if start in folded]
        starts = (found.start() for start in present for found in re.finditer(start, folded))
        for match in filter(None, (pattern.match(text, start) for start in starts)):
            secret = match["secret"]
            is_random = kind == "aws-access-key-id" or (re.search(r"\d", secret) and re.search("[A-Za-z]", secret))
            if is_random and not _EXAMPLE.search(secret) and not _PLACEHOLDER.search(secret):
                yield *match.span("secret"), kind
