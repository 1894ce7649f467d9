"""The closed contours around the edges of an image and around their holes, by Suzuki and Abe's border following.

OpenCV's findContours gives the same, but takes the GIL twice for each, and a photo has about a thousand.
"""

import numpy as np

from ..compiled import Array, helper, kernel

SEEN, CLOSED = 1, 2  # marks: a contour runs through this pixel; one has passed between it and the blank to its right
EAST, WEST = 0, 4  # of eight directions, anticlockwise
_ACROSS, _DOWN = np.array([1, 1, 0, -1, -1, -1, 0, 1]), np.array([0, -1, -1, -1, 0, 1, 1, 1])


@kernel
def follow_borders(edges: Array, shortest: int) -> tuple[Array, Array]:
    """The pixels of the contours that are longer than `shortest`, one contour after another, and how many each has.

    `edges` are 0 or 255.
    """
    width, size = edges.shape[1] + 2, 0
    marks = np.zeros((len(edges) + 2) * width, np.uint8)  # the edges, with a blank frame
    for y in range(len(edges)):
        row = marks[(y + 1) * width + 1 :]
        for x in range(width - 2):
            row[x], size = edges[y, x], size + (edges[y, x] > 0)
    # A pixel has four sides, so contours pass it at most four times.
    points, counts = np.empty((4 * size, 2), np.int32), np.empty(4 * size // shortest + 1, np.int64)
    total = count = 0
    for at in range(width, len(marks) - width):
        if not marks[at]:
            continue
        for blank in (WEST, EAST):
            if not marks[at + _ACROSS[blank]] and (marks[at] > CLOSED if blank == WEST else marks[at] != CLOSED):
                length = _follow(marks, width, at, blank, points, total)
                if length > shortest:
                    counts[count], count, total = length, count + 1, total + length
    return points[:total], counts[:count]


@helper
def _follow(marks: Array, width: int, start: int, blank: int, points: Array, first: int) -> int:
    """Walk from a pixel with a blank neighbour until the first step comes again. Returns the number of pixels."""
    back = (blank - 1) & 7
    while back != blank and not marks[start + _DOWN[back] * width + _ACROSS[back]]:
        back = (back - 1) & 7
    if back == blank:
        marks[start] = CLOSED
        return 0
    last, at, count = start + _DOWN[back] * width + _ACROSS[back], start, 0
    x, y = start % width - 1, start // width - 1
    while True:
        way = (back + 1) & 7
        while not marks[at + _DOWN[way] * width + _ACROSS[way]]:
            way = (way + 1) & 7
        marks[at] = CLOSED if 0 < way <= back or marks[at] == CLOSED else SEEN
        points[first + count, 0], points[first + count, 1], count = x, y, count + 1
        following = at + _DOWN[way] * width + _ACROSS[way]
        if at == last and following == start:
            return count
        at, x, y, back = following, x + _ACROSS[way], y + _DOWN[way], (way + 4) & 7
