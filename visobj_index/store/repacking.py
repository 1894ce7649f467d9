"""The SQL functions with which schema 4 packs what earlier ones stored plainly."""

import sqlite3

lazy import numpy as np

lazy from ..features.keypoints import CODE_BYTES, SHAPE, Keypoints
lazy from .fragments import pairs_bytes


def register(connection: sqlite3.Connection) -> None:
    connection.create_function("visobj_packed_keypoints", 1, _keypoints)
    connection.create_function("visobj_packed_inliers", 1, _inliers)


def _keypoints(data: bytes) -> bytes:
    """They were all the codes, then the shapes, then three bytes of each word."""
    count = len(data) // (CODE_BYTES + SHAPE.itemsize + 3)
    codes, shapes = np.frombuffer(data, "<u8", 2 * count), np.frombuffer(data, SHAPE, count, count * CODE_BYTES)
    words = np.frombuffer(data[len(data) - 3 * count :], np.uint8).reshape(count, 3) @ (1, 1 << 8, 1 << 16)
    return Keypoints((0, 0), shapes, codes.reshape(2, count), words).to_bytes()


def _inliers(data: bytes) -> bytes:
    return pairs_bytes(np.frombuffer(data, "<u2").reshape(-1, 2))
