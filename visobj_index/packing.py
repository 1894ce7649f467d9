"""Storing arrays of small numbers in little more than their entropy, and reading them back quickly."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .compiled import brief

ROOM = 2**15  # bytes that zlib starts with; each time it grows them, it waits for the GIL again


def pack(*columns: NDArray[Any]) -> bytes:
    """Arrays of one length: the first byte of every item, then the second. Each such plane has a code of its own."""
    packer, blocks = zlib.compressobj(wbits=-15, memLevel=9, strategy=zlib.Z_RLE), list[bytes]()
    for column in columns:
        for plane in np.ascontiguousarray(column).view(np.uint8).reshape(-1, column.itemsize).T:
            blocks += packer.compress(plane.tobytes()), packer.flush(zlib.Z_BLOCK)
    return b"".join([*blocks, packer.flush()])


def planes_of(data: bytes, width: int) -> NDArray[np.uint8]:
    """A row for each byte of the items."""
    return np.frombuffer(zlib.decompress(data, -15, ROOM), np.uint8).reshape(width, -1)


def leading(data: bytes, count: int, dtype: DTypeLike) -> NDArray[Any]:
    """The first bytes of each of `count` items, without the cost of unpacking the rest."""
    width = np.dtype(dtype).itemsize
    planes = zlib.decompressobj(-15).decompress(data, count * width)
    return _items(np.frombuffer(planes, np.uint8).reshape(width, -1), dtype)


def unpack(data: bytes, *dtypes: DTypeLike) -> list[NDArray[Any]]:
    """The arrays are writable, or each kernel would compile a second time."""
    widths, columns = [np.dtype(dtype).itemsize for dtype in dtypes], []
    planes = planes_of(data, sum(widths))
    for dtype, width in zip(dtypes, widths):
        columns.append(_items(planes[:width], dtype))
        planes = planes[width:]
    return columns


def _items(planes: NDArray[np.uint8], dtype: DTypeLike) -> NDArray[Any]:
    return _interleaved(planes).view(dtype)


@brief
def _interleaved(planes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    width, count = planes.shape
    items = np.empty(count * width, np.uint8)
    for plane in range(width):
        for n in range(count):
            items[n * width + plane] = planes[plane, n]
    return items
