"""Exact search for the targets with the least ``distance + toll``.

Targets come in curve order, so runs of them are compact. A binary tree over the runs holds, for
each node, a box and a tilted plane that no toll in the box is below. Transport prices fall as fast
as distance grows along a flow, and there the tilt prunes what the least toll alone cannot.
"""

import numpy as np
from numba import types

from mfsolver.kernels.distance import GEOMETRY, Geometry, distance
from mfsolver.kernels.jit import helper, inlined, kernel, reads, writes
from mfsolver.model.arrays import Floats, Ints

TOLERANCE = 1e-11
"""How far above the true minimum a result may be. Without it, ties could not be pruned."""

_LEAF = 16
_CENTRE, _HALF, _SLOPE, _LEVEL, _LEAST = 0, 3, 6, 9, 10  # Columns of a node; the first 3 are xyz.


@helper
def _fit(node: Floats, points: Floats, targets: Ints, tolls: Floats) -> None:
    count = len(targets)
    for axis in range(3):
        low, high = np.inf, -np.inf
        for target in targets:
            low, high = min(low, points[target, axis]), max(high, points[target, axis])
        node[_CENTRE + axis], node[_HALF + axis] = (low + high) / 2, (high - low) / 2
    # Least squares by coordinate descent on a sample: any slope is valid, and a good one prunes.
    step = 1 + count // 32
    for turn in range(9):
        axis = turn % 3
        size = sum_x = sum_r = sum_xx = sum_xr = 0.0
        for index in range(0, count, step):
            x = points[targets[index], axis] - node[_CENTRE + axis]
            residual = tolls[index] - _tilt(node, points, targets[index])
            size, sum_x, sum_r = size + 1, sum_x + x, sum_r + residual
            sum_xx, sum_xr = sum_xx + x * x, sum_xr + x * residual
        change = (size * sum_xr - sum_x * sum_r) / (size * sum_xx - sum_x * sum_x + 1e-24)
        node[_SLOPE + axis] = min(max(node[_SLOPE + axis] + change, -1.0), 1.0)
    node[_LEVEL] = np.inf
    for index in range(count):
        node[_LEVEL] = min(node[_LEVEL], tolls[index] - _tilt(node, points, targets[index]))
        node[_LEAST] = min(node[_LEAST], tolls[index])


@inlined
def _tilt(node: Floats, points: Floats, place: int) -> float:
    height = 0.0
    for axis in range(3):
        height += node[_SLOPE + axis] * (points[place, axis] - node[_CENTRE + axis])
    return height


@kernel(reads(types.f8, 2), reads(types.i8), reads(types.f8))
def build_tree(points: Floats, targets: Ints, tolls: Floats) -> Floats:
    """Node 1 is the root, and node ``n`` has the children ``2 n`` and ``2 n + 1``."""
    width = 1
    while width * _LEAF < len(targets):
        width *= 2
    tree = np.zeros((2 * width, _LEAST + 1))
    for node in range(2 * width):
        tree[node, _LEAST] = np.inf
    size = _LEAF
    while width:
        for first in range(0, len(targets), size):
            run = slice(first, first + size)
            _fit(tree[width + first // size], points, targets[run], tolls[run])
        width, size = width // 2, size * 2
    return tree


@inlined
def _floor(tree: Floats, node: int, x: float, y: float, z: float) -> float:
    """A value that ``distance + toll`` from (x, y, z) is not below anywhere in the node."""
    dx, dy, dz = tree[node, _CENTRE] - x, tree[node, _CENTRE + 1] - y, tree[node, _CENTRE + 2] - z
    hx, hy, hz = tree[node, _HALF], tree[node, _HALF + 1], tree[node, _HALF + 2]
    gx, gy, gz = max(abs(dx) - hx, 0.0), max(abs(dy) - hy, 0.0), max(abs(dz) - hz, 0.0)
    by_box = np.sqrt(gx * gx + gy * gy + gz * gz) + tree[node, _LEAST]
    # Distance is convex, so it lies above its tangent plane at the centre.
    reach = np.sqrt(dx * dx + dy * dy + dz * dz)
    inverse = 1 / (reach + 1e-300)
    dip = (
        hx * abs(dx * inverse + tree[node, _SLOPE])
        + hy * abs(dy * inverse + tree[node, _SLOPE + 1])
        + hz * abs(dz * inverse + tree[node, _SLOPE + 2])
    )
    return max(by_box, reach + tree[node, _LEVEL] - dip)


@inlined
def keep_best(found: Ints, values: Floats, item: int, value: float) -> None:
    """Puts ``item`` among those with the least, rising ``values``. The last one drops out."""
    column = len(values) - 1
    while column and values[column - 1] > value:
        found[column], values[column] = found[column - 1], values[column - 1]
        column -= 1
    found[column], values[column] = item, value


@kernel(
    GEOMETRY,
    reads(types.f8, 2),
    reads(types.i8),
    reads(types.f8),
    reads(types.i8),
    types.boolean,
    writes(types.i8, 2),
    writes(types.f8, 2),
)
def search(
    geometry: Geometry,
    tree: Floats,
    targets: Ints,
    tolls: Floats,
    sources: Ints,
    inbound: bool,
    found: Ints,
    values: Floats,
) -> None:
    """Fills row ``i`` of ``found`` and ``values`` with source ``i``'s best targets, best first.

    Distance runs from the target to the source if ``inbound``. Rows that cannot be filled end
    in -1 and infinity.
    """
    points = geometry[0]
    first_leaf, last = len(tree) // 2, found.shape[1] - 1
    nodes, floors = np.empty(64, np.int64), np.empty(64)
    for row, source in enumerate(sources):
        for column in range(last + 1):
            found[row, column], values[row, column] = -1, np.inf
        x, y, z = points[source, 0], points[source, 1], points[source, 2]
        nodes[0], floors[0], depth = 1, -np.inf, 1
        while depth:
            depth -= 1
            node = nodes[depth]
            if floors[depth] >= values[row, last] - TOLERANCE:
                continue
            if node < first_leaf:
                left, right = _floor(tree, 2 * node, x, y, z), _floor(tree, 2 * node + 1, x, y, z)
                nodes[depth], floors[depth] = 2 * node + (left <= right), max(left, right)
                nodes[depth + 1], floors[depth + 1] = 2 * node + (left > right), min(left, right)
                depth += 2
                continue
            first = (node - first_leaf) * _LEAF
            for index in range(first, min(first + _LEAF, len(targets))):
                ends = (targets[index], source) if inbound else (source, targets[index])
                value = distance(geometry, ends[0], ends[1]) + tolls[index]
                if value < values[row, last]:
                    keep_best(found[row], values[row], index, value)


@helper
def remove(tree: Floats, tolls: Floats, index: int) -> None:
    """Takes a target out of later searches."""
    tolls[index] = least = np.inf
    first = index - index % _LEAF
    for toll in tolls[first : first + _LEAF]:
        least = min(least, toll)
    node = len(tree) // 2 + index // _LEAF
    while node and tree[node, _LEAST] != least:
        tree[node, _LEAST] = least
        least, node = min(least, tree[node ^ 1, _LEAST]), node // 2
