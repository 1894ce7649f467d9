"""What all compiled kernels share."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

LANES = 16
COMPILING = "Compiling the kernels for this processor. This happens once, and takes about half a minute."

# Reordered sums let loops vectorise. The "no NaN, no infinity" promises are left out: degenerate fits produce both.
_OPTIONS = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "no_cfunc_wrapper": True,
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function on first use, keep the result on disk, and run it without the GIL."""
    return _stored(function, nogil=True)


def brief[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that keeps the GIL, since it usually ends sooner than a thread that gave it up would have it back."""
    return _stored(function, nogil=False)


def _stored[Function: Callable[..., Any]](function: Function, nogil: bool) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, nogil=nogil, **_OPTIONS)(function))
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return cast(Function, numba.njit(nogil=nogil, **_OPTIONS)(function))


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, and that makes no array.

    It is stored with them and needs no Python wrapper. Nor does it count references to the arrays that it is lent,
    which takes an atomic instruction for each, on every call.
    """
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, _nrt=False, **_OPTIONS)(function))


def aligned(count: int, dtype: DTypeLike) -> Array:
    """An empty array that starts on a cache line, since a vector that lies across two takes two loads."""
    size = count * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype)


@intrinsic
def popcount(_context: Any, bits: Any) -> Any:
    """The number of set bits of an integer, as one instruction."""
    signed = numba.types.Integer.from_bitwidth(bits.bitwidth)
    return signed(bits), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@helper
def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return popcount(~bits & (bits - 1))


def splat(builder: Any, value: Any, vector: Any) -> Any:
    """Emit a vector with one value in every lane."""
    first = builder.insert_element(vector(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, vector(None), ir.VectorType(cgutils.int32_t, vector.count)(None))


def vector_at(builder: Any, data: Any, index: Any, vector: Any) -> Any:
    """Emit the address of a vector that starts at an element."""
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def lane_counts(builder: Any, bits: Any) -> Any:
    """Emit the number of set bits in each lane of a vector."""
    name, kind = f"llvm.ctpop.v{bits.type.count}{bits.type.element}", ir.FunctionType(bits.type, [bits.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [bits])


@intrinsic
def near_lanes(_context: Any, codes: Any, first: Any, code: Any, limit: Any) -> Any:
    """A bit for each of LANES 64-bit codes from `first` on, set if it differs from `code` in at most `limit` bits.

    A loop that acts on each hit is never vectorised, and hits are rare.
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        vector, data = ir.VectorType(word, LANES), context.make_array(codes)(context, builder, arguments[0]).data
        own, most = (splat(builder, one, vector) for one in arguments[2:])
        differing = builder.xor(builder.load(vector_at(builder, data, arguments[1], vector), align=8), own)
        near = builder.icmp_signed("<=", lane_counts(builder, differing), most)
        return builder.zext(builder.bitcast(near, ir.IntType(LANES)), word)

    return numba.int64(codes, numba.int64, numba.uint64, numba.int64), emit


@intrinsic
def prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Start loading an element of a contiguous array into the cache. Any index is safe."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), emit


@contextmanager
def announcing_compiles(announce: Callable[[str], None]) -> Iterator[None]:
    """Call `announce` once if a kernel has to be compiled, and not if all come from the disk."""

    class FirstCompile(event.Listener):
        announced, depth, collecting = False, 0, False

        def on_start(self, _event: Any) -> None:
            if not self.announced:
                self.announced = True
                announce(COMPILING)
            if not self.depth:  # collecting garbage meanwhile would add a fifth to the wait
                self.collecting = gc.isenabled()
                gc.disable()
            self.depth += 1

        def on_end(self, _event: Any) -> None:
            self.depth -= 1
            if not self.depth and self.collecting:
                gc.enable()

    listener = FirstCompile()
    try:
        with event.install_listener("numba:compile", listener):
            yield
    finally:
        if listener.collecting:  # a worker may be left in the middle of a compile
            gc.enable()
