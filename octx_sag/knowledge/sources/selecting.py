"""Share a source's excerpts out among windows, and tell later whether the source still says the same."""

import codecs
import hashlib
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from octx import OctxUsageError, logs
from octx.logs import MASK, mask_credentials
from octx_sag.errors import Refused
from octx_sag.knowledge.sources.excerpts import MAX_WINDOW_BYTES, Cut, Reading, refusal, require_utf8
from octx_sag.knowledge.sources.windows import Excerpt, LineRange, Origin, Selection, SourceState

_OMISSIONS = {
    "damaged": "Damaged records, such as a torn line, were left out",
    "injected": "Instructions, summaries and notices that no person typed were left out",
    "reasoning": "Passages of a model's reasoning were left out",
    "no_text": "Records or parts without text were left out",
}


def source_version(data: bytes | memoryview) -> str:
    """What a window keeps of its source, to notice a change."""
    return "sha256:" + hashlib.sha256(data).hexdigest()


def select(reading: Reading, version: str, limitations: Sequence[str] = ()) -> Selection:
    """All of a reading, as one window.

    Raises:
        Refused: It holds no text, or more than a window can.
    """
    if not reading.cuts:
        raise refusal(reading.origin, f"The chosen {reading.unit} hold no text.")
    size = 0
    for cut in reading.cuts:
        size += cut.size
        if size > MAX_WINDOW_BYTES:
            limit = f"A window holds at most {MAX_WINDOW_BYTES // 1024} KiB of text"
            raise refusal(reading.origin, f"{limit}, which is passed at {cut.excerpt.ref}. Choose fewer lines.")
    masked = sum(cut.excerpt.text.count(MASK) for cut in reading.cuts)
    return Selection(
        origin=reading.origin,
        source_version=version,
        lines=reading.ranges,
        limitations=[*(mask_credentials(each)[0] for each in limitations), *_limitations(reading, masked)],
        excerpts=[cut.excerpt for cut in reading.cuts],
        masked_credentials=masked,
    )


def split(reading: Reading, size: int, taken: Container[Excerpt] = ()) -> Iterator[Reading]:
    """A reading in stretches of at most `size` bytes, which end before a user's turn where they can.

    An excerpt that is larger has a stretch to itself.

    Args:
        taken: Excerpts to pass over, because a window has them.
    """
    if not reading.cuts:
        yield reading
    start = 1
    following = {cut.excerpt.ref: after.first for cut, after in zip(reading.cuts, reading.cuts[1:], strict=False)}
    for is_taken, run in groupby(reading.cuts, key=lambda cut: cut.excerpt in taken):
        for cuts in _stretches(list(run), size):
            end = max(following.get(cuts[-1].excerpt.ref, reading.length + 1) - 1, cuts[-1].last)
            start = min(start, cuts[0].first)
            ranges = [(max(first, start), min(last, end)) for first, last in reading.ranges]
            if not is_taken:
                yield reading._replace(ranges=[(first, last) for first, last in ranges if first <= last], cuts=cuts)
            start = end + 1


def _stretches(cuts: list[Cut], size: int) -> Iterator[list[Cut]]:
    held: list[Cut] = []
    used = 0
    for cut in cuts:
        while held and used + cut.size > size:
            turns = [at for at, each in enumerate([*held, cut]) if each.excerpt.role == "user" and at >= len(held) / 2]
            end = turns[-1] if turns else len(held)
            yield held[:end]
            held = held[end:]
            used = sum(each.size for each in held)
        held.append(cut)
        used += cut.size
    yield held


def _limitations(reading: Reading, masked: int) -> Iterator[str]:
    if reading.ranges != [(1, reading.length)]:
        chosen = ", ".join(f"{first}-{last}" for first, last in reading.ranges)
        yield f"Only {reading.unit} {chosen} of {reading.length} were chosen."
    left_out = Counter(why for position, why in reading.omissions if _is_within(position, reading.ranges))
    for why, sentence in _OMISSIONS.items():
        if left_out[why]:
            yield f"{sentence}: {left_out[why]}."
    if shortened := sum(cut.is_shortened for cut in reading.cuts):
        yield f"Long excerpts were shortened at […]: {shortened}."
    if masked:
        yield f"Credentials were masked: {masked}."


def _is_within(position: int, ranges: list[LineRange]) -> bool:
    return any(first <= position <= last for first, last in ranges)


def parse_log(origin: Origin, data: bytes) -> logs.Log:
    """The log in a source.

    Raises:
        Refused: It is not one.
    """
    try:
        return logs.read_log(data)
    except OctxUsageError as error:
        raise refusal(origin, f"It cannot be read as a log: {error.message}.") from error


def compare(frozen: Selection, data: bytes) -> SourceState:
    """Hold a selection against its source as that is now. A chat log may grow; any other change is a mismatch."""
    origin = frozen.origin
    if source_version(memoryview(data)[: origin.size] if origin.format == "chat" else data) == frozen.source_version:
        detail = f"{origin.name} has grown since the window was made." if len(data) > origin.size else ""
        return SourceState(status="available", detail=detail)
    try:
        if origin.format == "chat":
            parse_log(origin, data)
        else:
            rows = data.removeprefix(codecs.BOM_UTF8).splitlines()
            for first, last in frozen.lines:
                require_utf8(origin, rows, first, last)
    except Refused as error:
        return SourceState(status="invalid_source", detail=error.message)
    return SourceState(status="version_mismatch", detail=f"{origin.name} has changed since the window was made.")
