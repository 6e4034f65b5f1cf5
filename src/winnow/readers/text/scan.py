"""What the two parsers share: finding the separators of a block, and turning a line's tokens into a row.

A line goes in two passes. The first checks it, lists its tokens and starts to fetch their cells of the vocabulary. The
second, only for a sound line, finds those cells waiting in the cache.
"""

import numpy as np

from winnow._jit import Array, Struct, compiled, inlined, prefetch, shared
from winnow._jit.words import at, byte_at, count_bits, lowest_bit, matches, shifted, wide, without_lowest_bit
from winnow.features.names import LOW_HALF, NameTable, find, first_cell, key_of, look_up, mix
from winnow.features.sums import place_of
from winnow.features.vocabulary import PLAIN, Vocabulary, hashed_slot
from winnow.readers.text.faults import FINE, INFINITE_SUM, LONE_CR, NEEDS_ROOM

SPACE, TAB, LF, CR, COLON, BAR, HASH = b" \t\n\r:|#"
#: The field of what is to be left out. Others are as `Interactions` numbers them.
IGNORED = -1
#: A token is its key, the key's hash, and where its name starts and ends.
WORD, KIND, HASHED, SPAN, TOKEN_SIZE = range(5)


class Scan(Struct):
    """A parser's place in a block of whole lines, and the rows that it has made of them."""

    vocabulary: Vocabulary
    grow: bool
    classes: NameTable  # The words that are labels, if labels are not numbers.
    named: NameTable  # The namespaces and plain names that are ignored or multiplied.
    named_fields: Array
    named_seen: Array

    text: Array
    stops: Array  # The position of every separator.

    # The tokens of the present line.
    tokens: Array
    token_values: Array
    token_fields: Array
    places: Array
    repeats: Array

    # By value, and by row. The head of a row is its label, its importance and its base.
    values: Array
    slots: Array
    value_fields: Array
    starts: Array
    heads: Array
    lines: Array
    tags: Array  # Each row's tag and a line feed.

    # The present line: its number, its first byte and its first separator.
    line: int = 1
    start: int = 0
    stop: int = 0
    rows: int = 0
    tag_bytes: int = 0
    missing: int = 0
    has_weights: bool = False
    has_zeros: bool = False
    keeps_zeros: bool = False
    # After a fault: a byte of the token to blame, and the features known before its line.
    blamed: int = 0
    known: int = 0
    # The room that the present line needs, in tokens.
    needed: int = 0
    # The first line whose only word before the bar is a number that touches it.
    doubtful_line: int = 0


@compiled
def find_stops(text: Array, size: int, mark: int, stops: Array) -> tuple[int, int]:
    """List the blanks, line ends, colons and `mark`s of a block, and count them and the lines.

    Both arrays have 64 entries to spare.
    """
    count = lines = 0
    for start in range(0, size, 64):
        inside = -1 if size - start >= 64 else ~shifted(-1, size - start)
        ends = matches(text, start, LF) & inside
        blanks = matches(text, start, SPACE) | matches(text, start, TAB) | matches(text, start, CR)
        found = ends | ((blanks | matches(text, start, COLON) | matches(text, start, mark)) & inside)
        lines += count_bits(ends)
        k, count = count, count + count_bits(found)
        while k < count:  # Writing too many costs less than a branch for each.
            for extra in range(12):
                stops[at(k + extra)] = start + lowest_bit(found)
                found = without_lowest_bit(found)
            k += 12
    return count, lines


@inlined
def fail(scan: Scan, fault: int, position: int) -> int:
    scan.blamed = position
    return fault


@shared
def field_of(scan: Scan, start: int, end: int) -> int:
    word, kind = key_of(PLAIN, scan.text, start, end)
    number = look_up(scan.named, word, kind, scan.text, start, end, False)
    if number < 0:
        return 0
    scan.named_seen[number] = True
    return scan.named_fields[number]


@inlined
def put_token(scan: Scan, n: int, word: int, kind: int, start: int, end: int, value: float) -> None:
    hashed, tokens, table = mix(word, kind), scan.tokens, scan.vocabulary.features
    prefetch(table.cells, first_cell(table, hashed))
    tokens[at(TOKEN_SIZE * n + WORD)], tokens[at(TOKEN_SIZE * n + KIND)] = word, kind
    tokens[at(TOKEN_SIZE * n + HASHED)], tokens[at(TOKEN_SIZE * n + SPAN)] = hashed, start << 32 | end
    scan.token_values[at(n)] = value


@inlined
def is_line_end(byte: int) -> bool:
    return (byte == LF) | (byte == CR)


@shared
def end_line(scan: Scan, stop: int, count: int, missing: int) -> int:
    """Go on past the line that ends at this separator, having made a row of its `count` tokens, unless that is −1."""
    text, tokens, slots, values, places = scan.text, scan.tokens, scan.slots, scan.values, scan.places
    last = wide(scan.stops[stop])
    if byte_at(text, last) == CR:
        if byte_at(text, last + 1) != LF:
            return fail(scan, LONE_CR, last)
        stop, last = stop + 1, last + 1
    if count >= 0:
        table, bits, grow, keeps_fields = (
            scan.vocabulary.features,
            scan.vocabulary.bits,
            scan.grow,
            len(scan.value_fields),
        )
        if 2 * count > len(places) or (grow and bits == 0 and not table.has_room(count, last - scan.start)):
            scan.needed = count
            return NEEDS_ROOM
        scan.known = table.count
        first = end = scan.starts[scan.rows]
        for n in range(count):
            value, hashed = scan.token_values[at(n)], tokens[at(TOKEN_SIZE * n + HASHED)]
            word, kind = tokens[at(TOKEN_SIZE * n + WORD)], tokens[at(TOKEN_SIZE * n + KIND)]
            span = tokens[at(TOKEN_SIZE * n + SPAN)]
            if (value != value) | ((value == 0) & (not scan.keeps_zeros)):  # NaN marks a token that is left out.
                continue
            if bits:
                slot = hashed_slot(hashed, bits)
            else:
                slot = find(table, word, kind, hashed, text, span >> 32, span & LOW_HALF, grow)
                if slot < 0:
                    continue
            place = place_of(slot, slots, first, end, places)
            if place == end:
                slots[at(end)], values[at(end)] = slot, value
                if keeps_fields:
                    scan.value_fields[at(end)] = scan.token_fields[at(n)]
                end += 1
            else:
                values[at(place)] += value
                scan.has_zeros |= values[at(place)] == 0
                if abs(values[at(place)]) == np.inf:
                    scan.blamed = span >> 32
                    return INFINITE_SUM
        scan.lines[scan.rows], scan.starts[scan.rows + 1] = scan.line, end
        scan.rows += 1
        scan.missing += missing
    scan.line, scan.start, scan.stop = scan.line + 1, last + 1, stop + 1
    return FINE
