"""The network. It treats all cells alike, and sees only shares and scaled distances.

Cells exchange messages as averages weighted by mass: along the waiting jobs in both directions,
over a near and a wide neighbourhood, and over everything. So a cell without mass changes nothing,
and splitting a cell in two changes little, which is what lets one set of weights serve any number.

The code runs on NumPy and on JAX arrays alike. Planning on a CPU then needs no compilation.
"""

from functools import partial

from mfsolver.learning import arrays
from mfsolver.learning.arrays import Array
from mfsolver.learning.checkpoint import Weights

NUM_INPUTS, NUM_OUTPUTS = 30, 4
_WIDTH, _HIDDEN, _ROUNDS, _NUM_AVERAGES = 32, 48, 2, 4

_LAYERS = {"embed": (NUM_INPUTS, _HIDDEN), "narrow": (_HIDDEN, _WIDTH)}
for _round in range(_ROUNDS):
    _LAYERS[f"mix{_round}"] = ((_NUM_AVERAGES + 2) * _WIDTH, _HIDDEN)
    _LAYERS[f"merge{_round}"] = (_HIDDEN, _WIDTH)
_LAYERS["decide"] = (_WIDTH, NUM_OUTPUTS)

SHAPES = arrays.shapes_of(_LAYERS)
initial_weights = partial(arrays.random_weights, _LAYERS)


def outputs(weights: Weights, inputs: Array, averages: Array, shares: Array) -> Array:
    """(cells, outputs) from (cells, inputs).

    Each row of the (4, cells, cells) ``averages`` sums to 1, and so do the cells' ``shares``.
    """
    xp = inputs.__array_namespace__()
    dense = partial(arrays.dense, weights)

    def activate(x: Array) -> Array:
        return (x + xp.sqrt(x * x + 0.25)) / 2  # A smooth ramp that needs no exponential.

    state = dense("narrow", activate(dense("embed", inputs)))
    for index in range(_ROUNDS):
        overall = xp.broadcast_to(shares @ state, state.shape)
        messages = xp.concatenate([state, overall, *(mean @ state for mean in averages)], axis=1)
        state = state + dense(f"merge{index}", activate(dense(f"mix{index}", messages)))
    return dense("decide", state)
