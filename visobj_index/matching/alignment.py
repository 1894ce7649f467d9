"""Aligning a query with a scene on a pair of vectors, and bending the best alignments to the viewpoint."""

import math

import numpy as np

from ..compiled import Array, helper, kernel
from .model import LEVEL, LONGEST, ORIENTATION, PART, RIM, SHORTEST
from .nearest import NONE, nearest
from .similarity import COS, HALF, ONE, SIN, ZERO, X, Y, gfs, local_similarities

# An alignment takes a place p of the model to (TX, TY) + [[A, B], [C, D]] p / (1 + (PX, PY) . p).
# It notes the seed and the scene's vector that it came from, and its IGFS.
A, B, TX, C, D, TY, PX, PY, SEED, VECTOR, IGFS = range(11)
PARAMETERS = 8
GFS, PARTNER = 4, 5  # the rows that follow x, y, cosine and sine for paired points

SEEDED = 128  # of a scene's parts, the most salient
PAIRS = 320  # that are aligned. Their least LFS is the paper's Thr
# Steps of bending, points, their tolerance as a share of the radius, and the alignments that go on.
ROUNDS = ((0, 13, 0.2, 32), (0, 34, 0.12, 12), (3, 42, 0.09, 4), (4, 89, 0.05, 3))
NARROWING = 1.45  # of the tolerance, from one step to the next
STRETCHES = (1.0, 0.68, 1.4)  # across the seed: one pair of vectors says nothing of a tilt
LONG = 60  # px; up to here, a longer vector fixes an alignment better
SLACK = 2  # px that a polygon may stray from its contour
TURNED = np.float32(0.6)  # the worth of a part of the rim whose lighter side has changed, with the ground
STIFFNESS, FLATNESS, DAMPING = 0.007, 0.05, 0.0005  # pulls towards no stretch, no perspective and no step
SAME = 0.12  # of the radius: alignments that differ by less are one


@kernel
def align(
    asked: Array, points: Array, seeds: Array, seed_parts: Array, vectors: Array, columns: Array, table: Array
) -> Array:
    """The best few alignments. Each round keeps fewer, and judges them at more points with less tolerance."""
    pair = asked, points, seeds, vectors, columns, table
    likeness = local_similarities(seed_parts, columns, min(SEEDED, len(vectors)))
    found = _on_pairs(likeness, seeds, vectors)
    for number, (steps, count, tolerance, kept) in enumerate(ROUNDS):
        if number == 1:
            found = _stretched(found, seeds, vectors)
        for step in range(steps):
            _bend(pair, found, count, tolerance * NARROWING ** (steps - step - 1))
        found = _best(pair, found, count, tolerance, kept)
    return found


def as_homography(alignment: Array) -> Array:
    a, b, x, c, d, y, px, py = alignment[:PARAMETERS].tolist()
    return np.array([[a + x * px, b + x * py, x], [c + y * px, d + y * py, y], [px, py, 1]])


@helper
def radius_of(alignment: Array) -> float:
    """The model's radius in the scene."""
    return math.sqrt(abs(alignment[A] * alignment[D] - alignment[B] * alignment[C]))


@helper
def carried(alignment: Array, points: Array, n: int) -> tuple[float, ...]:
    """A point's x, y, cosine and sine in the scene."""
    x, y, cosine, sine = points[n, X], points[n, Y], points[n, COS], points[n, SIN]
    nearness = ONE / (ONE + alignment[PX] * x + alignment[PY] * y)
    u, v = (alignment[A] * x + alignment[B] * y) * nearness, (alignment[C] * x + alignment[D] * y) * nearness
    receding = alignment[PX] * cosine + alignment[PY] * sine
    du = alignment[A] * cosine + alignment[B] * sine - u * receding
    dv = alignment[C] * cosine + alignment[D] * sine - v * receding
    length = math.sqrt(du * du + dv * dv)
    return alignment[TX] + u, alignment[TY] + v, du / length, dv / length


@kernel
def _pair_up(pair: tuple[Array, ...], alignment: Array, tolerance: float, paired: Array) -> None:
    """Fill in as many points as `paired` has columns: where each lies, its best GFS, and the vector that gives it."""
    asked, levels, seeds, vectors, columns, table = pair
    points, orientation = levels[int(seeds[int(alignment[SEED]), LEVEL])], int(seeds[int(alignment[SEED]), ORIENTATION])
    reach = np.float32(SLACK + tolerance * radius_of(alignment))
    for n in range(paired.shape[1]):
        paired[X, n], paired[Y, n], paired[COS, n], paired[SIN, n] = carried(alignment, points, n)
        paired[GFS, n] = 0
    for turned in range(2):
        opposite, worth = orientation ^ turned, TURNED if turned else ONE
        for n in range(paired.shape[1]):
            if paired[GFS, n] < worth and turned <= points[n, RIM]:
                at = paired[X, n], paired[Y, n], paired[COS, n], paired[SIN, n]
                j = nearest(table, at, opposite)
                if j != NONE:
                    value = worth * gfs(asked, int(points[n, PART]) + opposite, at, vectors, columns, j, reach)
                    if value > paired[GFS, n]:
                        paired[GFS, n], paired[PARTNER, n] = value, j


@kernel
def _on_pairs(likeness: Array, seeds: Array, vectors: Array) -> Array:
    """An alignment for each of the pairs with the highest LFS, among those whose lengths suit the seed's level."""
    counts, ranks = np.zeros(257, np.int64), np.zeros(likeness.shape, np.int64)
    for i in range(len(seeds)):
        for j in range(likeness.shape[1]):
            length = 2 * vectors[j, HALF]
            if seeds[i, SHORTEST] <= length <= seeds[i, LONGEST]:
                ranks[i, j] = 1 + int(225 * likeness[i, j] + 28 * min(length / LONG, 1))
                counts[ranks[i, j]] += 1
    threshold, total = 256, 0
    while threshold > 1 and total < PAIRS:
        threshold -= 1
        total += counts[threshold]
    found, total = np.zeros((total, IGFS + 1), np.float32), 0
    for i in range(len(seeds)):
        for j in range(likeness.shape[1]):
            if ranks[i, j] >= threshold:
                _on_pair(found[total], seeds, i, vectors, j, 1.0)
                total += 1
    return found


@kernel
def _stretched(found: Array, seeds: Array, vectors: Array) -> Array:
    more = np.zeros((len(STRETCHES) * len(found), IGFS + 1), np.float32)
    for n in range(len(more)):
        old = found[n // len(STRETCHES)]
        _on_pair(more[n], seeds, int(old[SEED]), vectors, int(old[VECTOR]), STRETCHES[n % len(STRETCHES)])
    return more


@helper
def _on_pair(alignment: Array, seeds: Array, i: int, vectors: Array, j: int, stretch: float) -> None:
    """The turn, scale and shift that lay a seed on a scene's vector."""
    x, y = (seeds[i, 0] + seeds[i, 2]) / 2, (seeds[i, 1] + seeds[i, 3]) / 2
    dx, dy = seeds[i, 2] - seeds[i, 0], seeds[i, 3] - seeds[i, 1]
    scale = 2 * vectors[j, HALF] / (dx * dx + dy * dy)
    cosine, sine = scale * vectors[j, COS], scale * vectors[j, SIN]
    a, b = cosine * dx + stretch * sine * dy, cosine * dy - stretch * sine * dx
    c, d = sine * dx - stretch * cosine * dy, sine * dy + stretch * cosine * dx
    alignment[A], alignment[B], alignment[TX] = a, b, vectors[j, X] - a * x - b * y
    alignment[C], alignment[D], alignment[TY] = c, d, vectors[j, Y] - c * x - d * y
    alignment[SEED], alignment[VECTOR] = i, j


@kernel
def _best(pair: tuple[Array, ...], found: Array, count: int, tolerance: float, most: int) -> Array:
    """The distinct alignments with the highest IGFS: the mean over the first `count` points of their best GFS."""
    merits, paired = np.zeros(len(found)), np.empty((PARTNER + 1, count), np.float32)
    for h in range(len(found)):
        _pair_up(pair, found[h], tolerance, paired)
        total = ZERO
        for n in range(count):
            total += paired[GFS, n]
        found[h, IGFS] = total / count
        merits[h] = total * radius_of(found[h]) ** 0.125  # chance fits a small thing more easily
    best, kept = np.empty((most, IGFS + 1), np.float32), 0
    while kept < min(most, len(found)):
        top = merits.argmax()
        if not merits[top] > 0:
            break
        for k in range(IGFS + 1):
            best[kept, k] = found[top, k]
        kept, near = kept + 1, SAME * radius_of(found[top])
        for h in range(len(found)):
            apart = ZERO
            for k in range(TY + 1):
                apart = max(apart, abs(found[h, k] - found[top, k]))
            merits[h] *= apart > near
    return best[:kept]


@kernel
def _bend(pair: tuple[Array, ...], found: Array, count: int, tolerance: float) -> None:
    """One Gauss-Newton step for each alignment, that draws its points onto their partners' lines."""
    _, levels, seeds, vectors, _, _ = pair
    system, row = np.empty((PARAMETERS, PARAMETERS + 1), np.float32), np.empty(PARAMETERS + 1, np.float32)
    paired = np.empty((PARTNER + 1, count), np.float32)
    for alignment in found:
        points, radius = levels[int(seeds[int(alignment[SEED]), LEVEL])], radius_of(alignment)
        _pair_up(pair, alignment, tolerance, paired)
        _pull_flat(system, alignment, radius, tolerance)
        for n in range(count):
            if paired[GFS, n] > 0:
                at, j, weight = (paired[X, n], paired[Y, n]), int(paired[PARTNER, n]), paired[GFS, n]
                nearness = ONE / (ONE + alignment[PX] * points[n, X] + alignment[PY] * points[n, Y])
                x, y, u, v = points[n, X] * nearness, points[n, Y] * nearness, -vectors[j, SIN], vectors[j, COS]
                out = (u * (alignment[TX] - at[0]) + v * (alignment[TY] - at[1])) / radius
                row[A], row[B], row[TX], row[C], row[D], row[TY] = u * x, u * y, u, v * x, v * y, v
                row[PX], row[PY] = out * x, out * y
                row[PARAMETERS] = u * (vectors[j, X] - at[0]) + v * (vectors[j, Y] - at[1])
                for k in range(PARAMETERS):
                    for m in range(PARAMETERS + 1):
                        system[k, m] += weight / np.float32(count) * row[k] * row[m]
        _eliminate(system)
        for k in range(PARAMETERS):
            alignment[k] += system[k, PARAMETERS] / system[k, k] / (radius if k >= PX else 1)


@helper
def _pull_flat(system: Array, alignment: Array, radius: float, tolerance: float) -> None:
    """Start the normal equations with a view from straight above, which counts less as the partners get surer."""
    for k in range(PARAMETERS):
        for m in range(PARAMETERS + 1):
            system[k, m] = DAMPING * (k == m)
    for k, m, sign in ((A, D, -1), (D, A, -1), (B, C, 1), (C, B, 1)):
        system[k, k] += STIFFNESS * tolerance
        system[k, m] += STIFFNESS * tolerance * sign
        system[k, PARAMETERS] -= STIFFNESS * tolerance * (alignment[k] + sign * alignment[m])
    for k in (PX, PY):
        system[k, k] += FLATNESS * tolerance
        system[k, PARAMETERS] -= FLATNESS * tolerance * alignment[k] * radius


@helper
def _eliminate(system: Array) -> None:
    """Gauss and Jordan's method. The damping keeps every pivot above 0."""
    for k in range(PARAMETERS):
        for other in range(PARAMETERS):
            factor = system[other, k] / system[k, k] * np.float32(other != k)
            for m in range(PARAMETERS + 1):
                system[other, m] -= factor * system[k, m]
