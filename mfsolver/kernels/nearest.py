"""Exact search for the targets with the least ``distance + toll``.

Targets come in curve order, so runs of them are compact. A binary tree over the runs holds, for
each node, a box and a tilted plane that no toll in the box is below. Transport prices fall as fast
as distance grows along a flow, and there the tilt prunes what the least toll alone cannot.

Any other order is searched correctly too, only more slowly.
"""

import numpy as np
from numba import types

from mfsolver.kernels.distance import GEOMETRY, Geometry, distance
from mfsolver.kernels.jit import helper, inlined, kernel, reads, writes
from mfsolver.model.arrays import Floats, Ints

TOLERANCE = 1e-11
"""How far above the true minimum a result may be. Without it, ties could not be pruned."""

# A tree is a table with a row for each node. These are its columns, three for each vector.
_CENTRE = 0  # Of the box around the node's targets.
_HALF = 3  # Half of the box's sides.
_SLOPE = 6  # Of the plane under the tolls.
_LEVEL = 9  # The height of that plane at the centre.
_LEAST = 10  # The least toll. It is infinite if the node has no target left.
_NUM_COLUMNS = 11

_ROOT = 1  # Node `n` has the children `2 n` and `2 n + 1`, and the leaves are the second half.
_MAX_DEPTH = 64  # No tree that fits in memory is deeper.

# Rules of thumb, which weigh the time to build against the time to search. No result depends on
# them, but for the choice among ties.
_LEAF = 16  # Targets in a leaf.
_FIT_SAMPLE = 32  # About so many of a node's targets decide its slope,
_FIT_PASSES = 3  # in so many passes over the three axes.


@inlined
def _tilt(node: Floats, points: Floats, place: int) -> float:
    """How far the node's plane at ``place`` is above its level at the centre."""
    height = 0.0
    for axis in range(3):
        height += node[_SLOPE + axis] * (points[place, axis] - node[_CENTRE + axis])
    return height


@inlined
def _fit_slope(node: Floats, axis: int, points: Floats, targets: Ints, tolls: Floats) -> None:
    """Moves the slope along one axis to the least squares of a sample of the tolls.

    Any slope is valid, and a good one prunes. None steeper than distance itself is of use.
    """
    size = sum_x = sum_r = sum_xx = sum_xr = 0.0
    for index in range(0, len(targets), 1 + len(targets) // _FIT_SAMPLE):
        x = points[targets[index], axis] - node[_CENTRE + axis]
        residual = tolls[index] - _tilt(node, points, targets[index])
        size += 1
        sum_x += x
        sum_r += residual
        sum_xx += x * x
        sum_xr += x * residual
    spread = size * sum_xx - sum_x * sum_x + 1e-24  # A flat box must not divide by zero.
    change = (size * sum_xr - sum_x * sum_r) / spread
    node[_SLOPE + axis] = min(max(node[_SLOPE + axis] + change, -1.0), 1.0)


@helper
def _fit(node: Floats, points: Floats, targets: Ints, tolls: Floats) -> None:
    """Fills in an empty node: a box around the ``targets``, and a plane under their tolls."""
    for axis in range(3):
        low, high = np.inf, -np.inf
        for target in targets:
            low, high = min(low, points[target, axis]), max(high, points[target, axis])
        node[_CENTRE + axis] = (low + high) / 2
        node[_HALF + axis] = (high - low) / 2
    for _ in range(_FIT_PASSES):
        for axis in range(3):
            _fit_slope(node, axis, points, targets, tolls)
    node[_LEVEL] = np.inf
    for index in range(len(targets)):
        node[_LEVEL] = min(node[_LEVEL], tolls[index] - _tilt(node, points, targets[index]))
        node[_LEAST] = min(node[_LEAST], tolls[index])


@kernel(reads(types.f8, 2), reads(types.i8), reads(types.f8))
def build_tree(points: Floats, targets: Ints, tolls: Floats) -> Floats:
    """The tree for :func:`search`, over the places ``targets``. Each has a finite toll."""
    width = 1  # Nodes in a level, which is also the number of its first node.
    while width * _LEAF < len(targets):
        width *= 2
    tree = np.zeros((2 * width, _NUM_COLUMNS))
    for node in range(len(tree)):
        tree[node, _LEAST] = np.inf
    size = _LEAF  # Targets under each node of the level.
    while width > 0:
        for first in range(0, len(targets), size):
            run = slice(first, first + size)
            _fit(tree[width + first // size], points, targets[run], tolls[run])
        width //= 2
        size *= 2
    return tree


@inlined
def _floor(tree: Floats, node: int, x: float, y: float, z: float) -> float:
    """A value that ``distance + toll`` from (x, y, z) is not below anywhere in the node.

    It measures chords, which no arc is below. With a matrix, only the tolls count.
    """
    dx, dy, dz = tree[node, _CENTRE] - x, tree[node, _CENTRE + 1] - y, tree[node, _CENTRE + 2] - z
    hx, hy, hz = tree[node, _HALF], tree[node, _HALF + 1], tree[node, _HALF + 2]
    gx, gy, gz = max(abs(dx) - hx, 0.0), max(abs(dy) - hy, 0.0), max(abs(dz) - hz, 0.0)
    by_box = np.sqrt(gx * gx + gy * gy + gz * gz) + tree[node, _LEAST]
    # Distance is convex, so it lies above its tangent plane at the centre. The sum of that plane
    # and the tolls' is lowest in a corner of the box, by `dip`.
    reach = np.sqrt(dx * dx + dy * dy + dz * dz)
    inverse = 1 / (reach + 1e-300)
    dip = (
        hx * abs(dx * inverse + tree[node, _SLOPE])
        + hy * abs(dy * inverse + tree[node, _SLOPE + 1])
        + hz * abs(dz * inverse + tree[node, _SLOPE + 2])
    )
    by_planes = reach + tree[node, _LEVEL] - dip
    return max(by_box, by_planes)


@inlined
def keep_best(found: Ints, values: Floats, item: int, value: float) -> None:
    """Puts ``item`` among those with the least, rising ``values``. The last one drops out."""
    column = len(values) - 1
    while column > 0 and values[column - 1] > value:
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

    ``found`` gets positions in ``targets``. Distance runs from the target to the source if
    ``inbound``. Rows that cannot be filled end in -1 and infinity.
    """
    points = geometry.points
    first_leaf = len(tree) // 2
    last = found.shape[1] - 1
    # A stack of the nodes still to visit, with their floors. It holds at most two of a level.
    nodes, floors = np.empty(_MAX_DEPTH, np.int64), np.empty(_MAX_DEPTH)
    for row, source in enumerate(sources):
        for column in range(last + 1):
            found[row, column], values[row, column] = -1, np.inf
        x, y, z = points[source, 0], points[source, 1], points[source, 2]
        nodes[0], floors[0] = _ROOT, -np.inf
        depth = 1
        while depth > 0:
            depth -= 1
            node = nodes[depth]
            if floors[depth] >= values[row, last] - TOLERANCE:
                continue
            if node < first_leaf:
                left, right = 2 * node, 2 * node + 1
                to_left, to_right = _floor(tree, left, x, y, z), _floor(tree, right, x, y, z)
                # The more promising child goes on top: what it finds may rule the other out.
                worse, better = (right, left) if to_left <= to_right else (left, right)
                nodes[depth], floors[depth] = worse, max(to_left, to_right)
                nodes[depth + 1], floors[depth + 1] = better, min(to_left, to_right)
                depth += 2
                continue
            first = (node - first_leaf) * _LEAF
            for index in range(first, min(first + _LEAF, len(targets))):
                target = targets[index]
                origin, destination = (target, source) if inbound else (source, target)
                value = distance(geometry, origin, destination) + tolls[index]
                if value < values[row, last]:
                    keep_best(found[row], values[row], index, value)


@helper
def remove(tree: Floats, tolls: Floats, index: int) -> None:
    """Takes a target out of later searches, by an infinite toll.

    The least tolls above it are raised to match. Boxes and planes stay, since they still hold.
    """
    tolls[index] = np.inf
    first = index - index % _LEAF
    least = np.inf
    for toll in tolls[first : first + _LEAF]:
        least = min(least, toll)
    node = len(tree) // 2 + index // _LEAF
    while node >= _ROOT and tree[node, _LEAST] != least:
        tree[node, _LEAST] = least
        sibling = node ^ 1
        least = min(least, tree[sibling, _LEAST])
        node //= 2
