"""Vowpal Wabbit's text: `label importance base 'tag |namespace:scale name name:value key:category`."""

import numpy as np

from winnow._jit import compiled, inlined, shared
from winnow._jit.words import at, byte_at, wide
from winnow.features.names import key_of, look_up
from winnow.features.vocabulary import ABSENT, CATEGORY, FULL, NAMESPACE, PLAIN
from winnow.readers.text import faults
from winnow.readers.text.decimals import ZERO, inline_number, named_number, number, without_zeros
from winnow.readers.text.scan import (
    BAR,
    COLON,
    IGNORED,
    LF,
    SPACE,
    TAB,
    Scan,
    end_line,
    fail,
    field_of,
    is_line_end,
    put_token,
)

MARK = BAR
_QUOTE = ord("'")


@compiled
def parse(scan: Scan) -> int:
    """Read lines up to the end of the block, or up to one that has a fault or needs room."""
    text, stops = scan.text, scan.stops
    while scan.stop < len(stops):
        # Find the first bar, and where the words before it end.
        stop, start, last_start, last_end, tab = scan.stop, scan.start, 0, -1, -1
        while True:
            end = wide(stops[at(stop)])
            byte = byte_at(text, end)
            if byte != COLON:
                if end > start:
                    last_start, last_end = start, end
                if byte == BAR or is_line_end(byte):
                    break
                start, tab = end + 1, end if byte == TAB else tab
            stop += 1
        count, missing, tag = wide(-1), wide(0), last_end
        if byte == BAR:
            if tab >= 0:
                return fail(scan, faults.TAB_IN_HEAD, tab)
            if last_end == end or (last_end >= 0 and byte_at(text, last_start) == _QUOTE):
                tag = last_start
            fault = _head(scan, tag, last_end)
            if not fault:
                fault, stop, count, missing = _groups(scan, stop)
            if fault:
                return fault
        elif last_end >= 0 and (byte == LF or byte_at(text, end + 1) == LF):
            return fail(scan, faults.NO_BAR, scan.start)
        fault = end_line(scan, stop, count, missing)
        if fault:
            return fault
        if count >= 0:
            for i in range(tag + (tag < last_end and byte_at(text, tag) == _QUOTE), last_end):
                scan.tags[at(scan.tag_bytes)] = byte_at(text, i)
                scan.tag_bytes += 1
            scan.tags[at(scan.tag_bytes)] = LF
            scan.tag_bytes += 1
    return faults.FINE


@shared
def _head(scan: Scan, tag: int, tag_end: int) -> int:
    """Read the label, the importance and the base, which come before `tag`."""
    text, heads, row, stop, start, words = scan.text, scan.heads, scan.rows, scan.stop, scan.start, 0
    heads[0, row], heads[1, row], heads[2, row] = np.nan, 1.0, 0.0
    while start < tag:
        while byte_at(text, scan.stops[stop]) == COLON:
            stop += 1
        end = wide(scan.stops[stop])
        if end > start:
            if words == 3:
                return fail(scan, faults.LONG_HEAD, start)
            if words == 0 and scan.classes.count:
                word, kind = key_of(PLAIN, text, start, end)
                value = float(look_up(scan.classes, word, kind, text, start, end, False))
                if value < 0:
                    return fail(scan, faults.UNKNOWN_CLASS, start)
            else:
                value = number(text, start, end)
            if not abs(value) < np.inf:
                return fail(scan, (faults.BAD_LABEL, faults.BAD_IMPORTANCE, faults.BAD_BASE)[words], start)
            if words == 1 and value < 0:
                return fail(scan, faults.NEGATIVE_IMPORTANCE, start)
            heads[words, row] = value
            words += 1
        start, stop = end + 1, stop + 1
    scan.has_weights |= words > 1
    if words == 0 and tag < tag_end and not scan.doubtful_line and abs(number(text, tag, tag_end)) < np.inf:
        scan.doubtful_line = scan.line
    return faults.FINE


@shared
def _groups(scan: Scan, stop: int) -> tuple[int, int, int, int]:
    """List the tokens from the bar at `stop` on. Gives any fault, the last stop, the tokens and the missing values."""
    text, stops, vocabulary, selective = scan.text, scan.stops, scan.vocabulary, scan.named.count > 0
    count = missing = 0
    end, byte = wide(stops[stop]), BAR
    while byte == BAR:
        heading, stop = end + 1, stop + 1
        end = wide(stops[stop])
        byte = byte_at(text, end)
        namespace, namespace_field, has_name, scale, unnamed = PLAIN, 0, end > heading, 1.0, 0
        if has_name:
            namespace_field = field_of(scan, heading, end) if selective else 0
            namespace = vocabulary.group_at(PLAIN, NAMESPACE, text, heading, end, scan.grow)
            if namespace == FULL:
                return faults.NEEDS_ROOM, stop, count, missing
        needs_feature = byte == COLON
        if byte == COLON:
            start, stop = end + 1, stop + 1
            end = wide(stops[stop])
            byte, scale = byte_at(text, end), number(text, start, end)
            if not has_name or byte == COLON or not abs(scale) < np.inf:
                return fail(scan, faults.BAD_SCALE if has_name else faults.TOUCHES_BAR, heading), stop, count, missing

        while (byte == SPACE) | (byte == TAB):
            start, stop = end + 1, stop + 1
            name_end = end = wide(stops[at(stop)])
            byte, value, is_category = byte_at(text, end), scale, False
            if byte == COLON:
                stop += 1
                end = wide(stops[at(stop)])
                byte, value = byte_at(text, end), inline_number(text, name_end + 1, end) * scale
                if (byte == COLON) | (not abs(value) < np.inf):
                    while byte == COLON:
                        stop += 1
                        end = wide(stops[stop])
                        byte = byte_at(text, end)
                    fault, is_category = _odd_value(scan, start, name_end, end)
                    if fault:
                        return fail(scan, fault, start), stop, count, missing
                    value = 1.0 if is_category else np.nan
            elif end == start:
                continue
            needs_feature = False
            if byte_at(text, start) == ZERO:
                start = max(start, without_zeros(text, start, name_end))
            field = namespace_field
            if selective:
                field = namespace_field if has_name else field_of(scan, start, name_end)
                scan.token_fields[at(count)] = field
            group = namespace
            if is_category and namespace != ABSENT and field != IGNORED:
                group = vocabulary.group_at(namespace, CATEGORY, text, start, name_end, scan.grow)
                if group == FULL:
                    return faults.NEEDS_ROOM, stop, count, missing
                start, name_end = name_end + 1, end
            word, kind = key_of(group, text, start, name_end)
            if name_end == start:
                word, kind = _numeral(unnamed, group)
                unnamed += 1
            if value != value:
                missing += field != IGNORED
            elif (group != ABSENT) & (field != IGNORED):
                put_token(scan, count, word, kind, start, name_end, value)
                count += 1
        if needs_feature:
            return fail(scan, faults.TOUCHES_BAR, heading), stop, count, missing
    return faults.FINE, stop, count, missing


@shared
def _odd_value(scan: Scan, start: int, colon: int, end: int) -> tuple[int, bool]:
    """The fault of a value that is no finite number. If it has none, whether it is a category or else missing."""
    if end == colon + 1 or byte_at(scan.text, colon + 1) == COLON:
        return faults.NO_VALUE, False
    named = named_number(scan.text, colon + 1, end)
    if named == np.inf or (named == 1 and not np.isnan(number(scan.text, colon + 1, end))):
        return faults.INFINITE, False
    if named == 1:
        return faults.HALF_NUMBER, False
    return faults.BAD_VALUE if named == 0 and colon == start else faults.FINE, named == 0


@inlined
def _numeral(whole: int, group: int) -> tuple[int, int]:
    """The key of the name that spells a whole number. No line is long enough for it to need nine digits."""
    word, size = ZERO + whole % 10, 1
    while whole >= 10:
        whole //= 10
        word, size = word << 8 | (ZERO + whole % 10), size + 1
    return word, group << 4 | size
