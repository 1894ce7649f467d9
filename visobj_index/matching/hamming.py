"""The nearest code both ways between two views, by adding up tabulated distances of half bytes.

Only some processors count bits in vectors, and all can add bytes. So the distance from each value of each half byte to
a tile of codes is tabulated once, and a code's distances to the whole tile are the sum of 32 lines.
"""

from functools import reduce
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from ..compiled import Array, helper, kernel, lane_counts, lowest_bit, splat, vector_at

MAX_DISTANCE = 30  # differing bits of 128
DIGITS, VALUES = 32, 16  # the half bytes of a code
LINE = 64  # bytes. Each holds the distances of two codes, so the table fits the first cache
TILE = 2 * LINE
STEP = 8  # a digit is kept as its line's offset over this, which fits a byte and which an address can scale
CARRYLESS = 3  # lines whose sum still fits half a byte
_WORD, _LINE = ir.IntType(64), ir.VectorType(ir.IntType(8), LINE)


@kernel
def nearest_both_ways(codes_a: Array, codes_b: Array, focus: Array) -> tuple[Array, Array]:
    """The nearest in b for each of the focus, and in the focus for each of b: the first of equals, or -1."""
    count = codes_b.shape[1]
    digits, distances = np.empty((len(focus), DIGITS), np.uint8), np.empty(TILE, np.uint8)
    room, tile = np.empty((DIGITS * VALUES + 1) * LINE, np.uint8), np.empty((DIGITS, TILE), np.uint8)
    table = room[-np.int64(room.ctypes.data) % LINE :]
    nearest_a, least_a = np.empty(len(focus), np.int64), np.empty(len(focus), np.uint8)
    nearest_b, least_b = np.empty(count + TILE, np.int64), np.empty(TILE, np.uint8)
    for i in range(len(focus)):
        nearest_a[i], least_a[i] = -1, MAX_DISTANCE + 1
        for k in range(DIGITS):
            digits[i, k] = _digit(codes_a, focus[i], k) * (LINE // STEP)
    for first in range(0, count, TILE):
        for lane in range(TILE):
            nearest_b[first + lane], least_b[lane] = -1, MAX_DISTANCE + 1
            for k in range(DIGITS):
                tile[k, lane] = _digit(codes_b, min(first + lane, count - 1), k)  # a repeat is never the first
        for k in range(DIGITS):
            _tabulate(tile, k, table)
        for i in range(len(focus)):
            for half, nearer in enumerate(_sum_lines(table, digits, i, least_a[i], least_b, distances)):
                while nearer:
                    lane, nearer = half * LINE + lowest_bit(nearer), nearer & (nearer - 1)
                    if distances[lane] < least_a[i]:
                        nearest_a[i], least_a[i] = first + lane, distances[lane]
                    if distances[lane] < least_b[lane]:
                        nearest_b[first + lane], least_b[lane] = i, distances[lane]
    return nearest_a, nearest_b[:count]


@helper
def _digit(codes: Array, i: int, k: int) -> int:
    return int(np.int64(codes[k // 16, i]) >> 4 * (k % 16) & 15)


@intrinsic
def _tabulate(_context: Any, tile: Any, k: Any, table: Any) -> Any:
    """Fill in the lines of digit k. A byte holds one distance from each half of the tile."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        theirs, lines = (
            context.make_array(one)(context, builder, arguments[n]).data for n, one in ((0, tile), (2, table))
        )
        theirs = builder.gep(theirs, [builder.mul(arguments[1], _WORD(TILE))])
        lines = builder.gep(lines, [builder.mul(arguments[1], _WORD(VALUES * LINE))])
        halves = [_load(builder, theirs, _WORD(first)) for first in (0, LINE)]
        for value in range(VALUES):
            lower, upper = (lane_counts(builder, builder.xor(half, _LINE(value))) for half in halves)
            _store(builder, lines, _WORD(value * LINE), builder.or_(lower, builder.shl(upper, _LINE(4))))
        return context.get_dummy_value()

    return numba.void(tile, numba.int64, table), emit


@intrinsic
def _sum_lines(_context: Any, table: Any, digits: Any, i: Any, least: Any, leasts: Any, distances: Any) -> Any:
    """Fill in code i's distances to the tile. Returns a word for each half, with bits for those under either least."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lines, own, bounds, found = (
            context.make_array(signature.args[n])(context, builder, arguments[n]).data for n in (0, 1, 4, 5)
        )
        own = builder.gep(own, [builder.mul(arguments[2], _WORD(DIGITS))])

        def line_of(k: int) -> Any:
            offset = builder.mul(builder.zext(builder.load(builder.gep(own, [_WORD(k)])), _WORD), _WORD(STEP))
            return _load(builder, lines, builder.add(offset, _WORD(k * VALUES * LINE)))

        both = upper = _LINE(0)
        for first in range(0, DIGITS, CARRYLESS):
            some = reduce(builder.add, map(line_of, range(DIGITS)[first : first + CARRYLESS]))
            both, upper = builder.add(both, some), builder.add(upper, builder.lshr(some, _LINE(4)))
        masks = []
        for first, sums in ((0, builder.sub(both, builder.shl(upper, _LINE(4)))), (LINE, upper)):
            _store(builder, found, _WORD(first), sums)
            theirs, mine = _load(builder, bounds, _WORD(first)), splat(builder, arguments[3], _LINE)
            bound = builder.select(builder.icmp_unsigned("<", theirs, mine), mine, theirs)
            masks.append(builder.bitcast(builder.icmp_unsigned("<", sums, bound), _WORD))
        return context.make_tuple(builder, signature.return_type, masks)

    return numba.types.UniTuple(numba.int64, 2)(table, digits, numba.int64, numba.uint8, leasts, distances), emit


def _load(builder: Any, data: Any, index: Any) -> Any:
    return builder.load(vector_at(builder, data, index, _LINE), align=1)


def _store(builder: Any, data: Any, index: Any, line: Any) -> None:
    builder.store(line, vector_at(builder, data, index, _LINE), align=1)
