"""The few bytes that every directive of a dialect holds. A source with none of them never loads the dialects."""

# Each sign is listed under one of its bytes. Looking for one byte is many times faster than looking
# for several, and most pages are ruled out by it.
_SIGNS = {
    ord("<"): (b"8<-", b"<<<"),
    ord("@"): (b"@include:",),
    ord("!"): (b"![[",),
    ord("{"): (b"{*", b"{!", b"{{", b"{%"),
}


def signs_in(text: bytes) -> list[bytes]:
    """The signs that a text holds."""
    return [sign for byte, signs in _SIGNS.items() if byte in text for sign in signs if sign in text]
