"""The text of SVMlight and LIBSVM: `label qid:3 index:value index:value # comment`."""

import numpy as np

from winnow._jit import compiled, shared
from winnow._jit.words import at, byte_at, wide, word_at
from winnow.features.names import LONG, LOW_HALF, key_of, same_text
from winnow.features.vocabulary import PLAIN
from winnow.readers.text import faults
from winnow.readers.text.decimals import ZERO, inline_number, leading_digits, named_number, number, without_zeros
from winnow.readers.text.scan import (
    COLON,
    HASH,
    HASHED,
    IGNORED,
    SPACE,
    SPAN,
    TAB,
    TOKEN_SIZE,
    WORD,
    Scan,
    end_line,
    fail,
    field_of,
    is_line_end,
    put_token,
)

MARK = HASH
_QID, _COST = (int.from_bytes(word, "little") for word in (b"qid:", b"cost:"))


@compiled
def parse(scan: Scan) -> int:
    """Read lines up to the end of the block, or up to one that has a fault or needs room."""
    text, stops, selective = scan.text, scan.stops, scan.named.count > 0
    while scan.stop < len(stops):
        stop, end, byte = scan.stop - 1, scan.start - 1, SPACE
        count, missing, previous, ascending, has_query = wide(-1), wide(0), -1, True, False
        while (byte == SPACE) | (byte == TAB):
            start, stop = end + 1, stop + 1
            colon = end = wide(stops[at(stop)])
            byte = byte_at(text, end)
            if (byte != COLON) | (count < 0):
                if byte == COLON:
                    return fail(scan, faults.NO_LABEL, start)
                if end > start:
                    if count >= 0:
                        return fail(scan, faults.NO_COLON, start)
                    count, scan.heads[0, scan.rows] = 0, number(text, start, end)
                    if not abs(scan.heads[0, scan.rows]) < np.inf:
                        return fail(scan, faults.BAD_LABEL, start)
                continue
            stop += 1
            end = wide(stops[at(stop)])
            byte = byte_at(text, end)
            if byte == COLON:
                return fail(scan, faults.BAD_VALUE, start)

            digits, index = leading_digits(word_at(text, start))
            if (digits != colon - start) | (digits == 0) | (byte_at(text, start) == ZERO):
                if word_at(text, start) & LOW_HALF == _QID:
                    if count or has_query or without_zeros(text, colon + 1, end) < 0:
                        return fail(scan, faults.BAD_QUERY, start)
                    has_query = True
                    continue
                if without_zeros(text, start, colon) < 0:
                    return fail(
                        scan, faults.COST if word_at(text, start) & 2**40 - 1 == _COST else faults.BAD_INDEX, start
                    )
                ascending &= digits == colon - start
                start = without_zeros(text, start, colon)
            ascending &= index > previous
            previous = index

            value = inline_number(text, colon + 1, end)
            field = field_of(scan, start, colon) if selective else 0
            if not abs(value) < np.inf:
                named = named_number(text, colon + 1, end)
                if named == np.inf or abs(value) == np.inf:
                    return fail(scan, faults.INFINITE, start)
                if not np.isnan(named):
                    return fail(scan, faults.BAD_VALUE if end > colon + 1 else faults.NO_VALUE, start)
                value, missing = np.nan, missing + (field != IGNORED)
            if selective:
                scan.token_fields[at(count)], value = field, np.nan if field == IGNORED else value
            word, kind = key_of(PLAIN, text, start, colon)
            put_token(scan, count, word, kind, start, colon, value)
            count += 1

        while not is_line_end(byte):  # A comment.
            stop += 1
            byte = byte_at(text, stops[stop])
        fault = faults.FINE if ascending else _check_repeats(scan, count)
        fault = fault or end_line(scan, stop, count, missing)
        if fault:
            return fault
    return faults.FINE


@shared
def _check_repeats(scan: Scan, count: int) -> int:
    """Indices are compared as written, because two may share a slot or have none."""
    tokens, cells, size = scan.tokens, scan.repeats, 2 * count
    for cell in range(size):
        cells[cell] = -1
    for n in range(count):
        word, span = tokens[TOKEN_SIZE * n + WORD], tokens[TOKEN_SIZE * n + SPAN]
        start, length = span >> 32, (span & LOW_HALF) - (span >> 32)
        cell = ((tokens[TOKEN_SIZE * n + HASHED] >> 32) & LOW_HALF) * size >> 32
        while cells[cell] >= 0:
            other = TOKEN_SIZE * wide(cells[cell])
            if tokens[other + WORD] == word:
                earlier = tokens[other + SPAN] >> 32
                if (tokens[other + SPAN] & LOW_HALF) - earlier == length and (
                    length < LONG or same_text(scan.text, start, scan.text, earlier, length)
                ):
                    return fail(scan, faults.REPEATED_INDEX, start)
            cell = cell + 1 if cell + 1 < size else 0
        cells[cell] = n
    return faults.FINE
