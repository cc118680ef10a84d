"""A DEFLATE (RFC 1951) and Deflate64 encoder whose output depends on its input alone."""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

END_OF_BLOCK = 256
MIN_MATCH = 4
CODE_LENGTH_ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)


def _ranges(first: int, extra_bits: list[int]) -> list[tuple[int, int]]:
    """The base value and the number of extra bits of each symbol."""
    return list(zip(accumulate((1 << bits for bits in extra_bits), initial=first), extra_bits, strict=False))


LENGTHS = _ranges(3, [max(0, symbol // 4 - 1) for symbol in range(28)])
DISTANCES = _ranges(1, [max(0, symbol // 2 - 1) for symbol in range(32)])


def deflate(data: bytes, *, wide: bool = False) -> bytes:
    """One dynamic block. `wide` is Deflate64: a 64 KiB window, and matches longer than 258 bytes."""
    tokens = [*_tokens(data, wide), ("literal", END_OF_BLOCK, "")]
    lengths = {
        alphabet: _code_lengths(Counter(symbol for kind, symbol, _ in tokens if kind == alphabet), size)
        for alphabet, size in (("literal", 286), ("distance", 32 if wide else 30))
    }
    codes = {alphabet: _codes(sizes) for alphabet, sizes in lengths.items()}
    bits = ["1", _number(2, 2), _number(286 - 257, 5), _number(len(lengths["distance"]) - 1, 5), _number(19 - 4, 4)]
    # Each code length from 0 to 15 is sent as itself, in four bits.
    bits += [_number(4 if symbol < 16 else 0, 3) for symbol in CODE_LENGTH_ORDER]
    bits += [f"{length:04b}" for length in lengths["literal"] + lengths["distance"]]
    bits += [codes[alphabet][symbol] + extra for alphabet, symbol, extra in tokens]
    stream = "".join(bits)
    return int(stream[::-1], 2).to_bytes((len(stream) + 7) // 8, "little")


def _tokens(data: bytes, wide: bool) -> Iterator[tuple[str, int, str]]:
    """Greedy LZ77, as (alphabet, symbol, extra bits)."""
    window, longest = (65536, 65538) if wide else (32768, 258)
    at = 0
    while at < len(data):
        start = data.rfind(data[at : at + MIN_MATCH], max(0, at - window), at + MIN_MATCH - 1)
        if start < 0 or at + MIN_MATCH > len(data):
            yield "literal", data[at], ""
            at += 1
            continue
        length = MIN_MATCH
        while length < min(longest, len(data) - at) and data[start + length] == data[at + length]:
            length += 1
        if length >= 258:
            yield "literal", 285, _number(length - 3, 16) if wide else ""
        else:
            symbol, extra = _symbol(length, LENGTHS)
            yield "literal", 257 + symbol, extra
        yield "distance", *_symbol(at - start, DISTANCES)
        at += length


def _symbol(value: int, ranges: list[tuple[int, int]]) -> tuple[int, str]:
    symbol = max(symbol for symbol, (base, _) in enumerate(ranges) if base <= value)
    base, bits = ranges[symbol]
    return symbol, _number(value - base, bits)


def _number(value: int, bits: int) -> str:
    return "".join(str(value >> bit & 1) for bit in range(bits))


def _code_lengths(counts: Counter[int], size: int) -> list[int]:
    """Huffman's algorithm. Two symbols are always present, so that the code is complete."""
    heap = sorted((count, [symbol]) for symbol, count in (counts + Counter([0, 1])).items())
    lengths = [0] * size
    while len(heap) > 1:
        (left_count, left), (right_count, right) = heapq.heappop(heap), heapq.heappop(heap)
        for symbol in left + right:
            lengths[symbol] += 1
        heapq.heappush(heap, (left_count + right_count, left + right))
    if max(lengths) > 15:
        raise ValueError("this data needs codes longer than DEFLATE's 15 bits")
    return lengths


def _codes(lengths: list[int]) -> dict[int, str]:
    codes, code, previous = {}, 0, 0
    for length, symbol in sorted((length, symbol) for symbol, length in enumerate(lengths) if length):
        code <<= length - previous
        codes[symbol] = f"{code:0{length}b}"
        code, previous = code + 1, length
    return codes
