"""What the state remembers of a packed file: enough to see that it changed, or where its page went.

A fresh checkout has no earlier copy of the pages, so a page's fingerprint includes the hashes of a few short,
evenly spaced samples of its text. They are cheap to take; only a page that might be a move pays to look for them.
"""

import hashlib
from binascii import a2b_base64, b2a_base64
from typing import NamedTuple

from octx.container.compression import zlib

_SAMPLES = 10
_SAMPLE_BYTES = 3
_SAMPLE_MASK = 2 ** (8 * _SAMPLE_BYTES) - 1
_HASH_DIGITS = 12
# Of the samples, how many a moved page must still hold.
SIMILAR = 7
_COMMON = 50
# Starts the text hash of a page that is known only as it was packed. Its hash and samples are of the body alone.
BODY_ONLY = "-"


class Fingerprint(NamedTuple):
    """Stored as its non-empty fields, joined by spaces. Only Markdown has more than the first.

    Attributes:
        packed: The start of the packed file's SHA-256.
        text: The start of the SHA-256 of the author's text, with LF line ends.
        plain: The CRC of the author's bytes, if packing did no more than add keys and an ID to them.
    """

    packed: str
    text: str = ""
    size: str = ""
    samples: str = ""
    plain: str = ""

    def __str__(self) -> str:
        return " ".join(self).rstrip()

    def matches(self, sha256: str) -> bool:
        """Whether the packed file had this hash."""
        return bool(self.packed) and sha256.startswith(self.packed)


def short(sha256: str) -> str:
    """As much of a hash as the state keeps."""
    return sha256[:_HASH_DIGITS]


def normalized(raw: bytes) -> bytes:
    """A page with LF line ends."""
    return raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in raw else raw


def text_hash(raw: bytes) -> str:
    """The `text` field for a page."""
    return short(hashlib.sha256(normalized(raw)).hexdigest())


def of_page(raw: bytes, sha256: str | None = None) -> Fingerprint:
    """The fingerprint of an author's bytes, but for `packed`. Their SHA-256, if it is at hand, spares hashing them."""
    text = normalized(raw)
    hashed = short(sha256) if sha256 and text is raw else text_hash(text)
    samples = b2a_base64(b"".join(_samples(text, len(text), 0)), newline=False).decode()
    return Fingerprint("", hashed, str(len(text)), samples, f"{zlib.crc32(raw):x}")


def body_hash(body: bytes) -> str:
    """The `text` field for a page of which only the body can be compared."""
    return BODY_ONLY + text_hash(body)


def of_body(sha256: str, body: bytes) -> Fingerprint:
    """The fingerprint of a packed page whose author's text is not at hand. Packing changed its frontmatter."""
    body = body.lstrip(b"\r\n")
    mark = of_page(body)
    return mark._replace(packed=short(sha256), text=BODY_ONLY + mark.text, plain="")


def _samples(text: bytes, size: int, shift: int) -> list[bytes]:
    """The samples of `text`, taken where those of a text of `size` bytes lie, moved on by `shift`."""
    width = _width(size)
    last = max(0, size - width)
    starts = [shift + last * step // (_SAMPLES - 1) for step in range(_SAMPLES)]
    return [(zlib.crc32(text[at : at + width]) & _SAMPLE_MASK).to_bytes(_SAMPLE_BYTES) for at in starts]


def resembles(mark: Fingerprint, raw: bytes) -> bool:
    """Whether `raw` could be that page after a small edit."""
    if not mark.samples:
        return False
    text, size, stored = normalized(raw), int(mark.size), a2b_base64(mark.samples)
    # One edit leaves each sample where it was, or moves it by the change in size. That spares the search.
    places = zip(_samples(text, size, 0), _samples(text, size, len(text) - size), strict=True)
    kept = sum(stored[_SAMPLE_BYTES * step :].startswith(place) for step, place in enumerate(places))
    return _alike(size, len(text)) and (kept >= SIMILAR or SampleIndex({"": mark}).scores(raw).get("", 0) >= SIMILAR)


def _width(size: int) -> int:
    if size >= 400:
        return 16
    return 8 if size >= 120 else 4


class SampleIndex:
    """The samples of several earlier pages, to score a new page against all of them at once."""

    def __init__(self, earlier: dict[str, Fingerprint]) -> None:
        self._sizes = {path: int(mark.size) for path, mark in earlier.items() if mark.samples}
        self._distinct_sizes = set(self._sizes.values())
        self._owners: dict[int, dict[int, list[str]]] = {}
        for path, size in self._sizes.items():
            samples, owners = a2b_base64(earlier[path].samples), self._owners.setdefault(_width(size), {})
            for at in range(0, len(samples), _SAMPLE_BYTES):
                owners.setdefault(int.from_bytes(samples[at : at + _SAMPLE_BYTES]), []).append(path)

    def scores(self, raw: bytes) -> dict[str, int]:
        """For each earlier page of a like size, how many of its samples `raw` holds."""
        text = normalized(raw)
        scores: dict[str, int] = {}
        is_possible = any(_alike(size, len(text)) for size in self._distinct_sizes)
        for width, owners in self._owners.items() if is_possible else ():
            windows = {zlib.crc32(text[at : at + width]) & _SAMPLE_MASK for at in range(len(text) - width + 1)}
            for sample in owners.keys() & windows:
                # What very many pages share says nothing of which one this is.
                for path in owners[sample] if len(owners[sample]) <= _COMMON else ():
                    scores[path] = scores.get(path, 0) + 1
        return {path: score for path, score in scores.items() if _alike(self._sizes[path], len(text))}


def _alike(size: int, other: int) -> bool:
    return max(size, other) <= 2 * min(size, other) + 64
