"""The network. It treats all cells alike, and sees only shares and scaled distances.

Cells exchange messages as averages weighted by mass: along the waiting jobs in both directions,
over a near and a wide neighbourhood, and over everything. So a cell without mass changes nothing,
and splitting a cell in two changes little, which is what lets one set of weights serve any number.

The code runs on NumPy and on JAX arrays alike. Planning on a CPU then needs no compilation.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from mfsolver.learning import arrays
from mfsolver.learning.arrays import Array
from mfsolver.learning.checkpoint import Weights

NUM_INPUTS, NUM_OUTPUTS = 30, 4  # For each cell. `observation` and `action` say what they are.
_NUM_AVERAGES = 4
_WIDTH = 32  # Of a cell's state.
_HIDDEN = 48
_ROUNDS = 2  # Of messages.


class CellObservation(NamedTuple):
    """What the network is given in one epoch.

    Attributes
    ----------
    inputs
        (cells, inputs).
    averages
        Four (cells, cells) matrices, each of whose rows sums to 1.
    shares
        (cells,) how much each cell matters. They sum to 1.
    """

    inputs: Array
    averages: list[Array]
    shares: Array


def _layers() -> arrays.Layers:
    """Checkpoints hold these names, and a seed's first weights are drawn in this order."""
    layers = {"embed": (NUM_INPUTS, _HIDDEN), "narrow": (_HIDDEN, _WIDTH)}
    num_messages = _NUM_AVERAGES + 2  # The cell's own state, and the mean over all cells.
    for index in range(_ROUNDS):
        layers[f"mix{index}"] = (num_messages * _WIDTH, _HIDDEN)
        layers[f"merge{index}"] = (_HIDDEN, _WIDTH)
    layers["decide"] = (_WIDTH, NUM_OUTPUTS)
    return layers


SHAPES = arrays.shapes_of(_layers())


def initial_weights(rng: np.random.Generator) -> Weights:
    """Weights whose outputs are nearly 0."""
    return arrays.random_weights(_layers(), rng)


def cell_outputs(weights: Weights, observation: CellObservation) -> Array:
    """The (cells, outputs) from which the action is made."""
    xp = observation.inputs.__array_namespace__()
    dense = partial(arrays.dense, weights)
    state = dense("narrow", _ramp(dense("embed", observation.inputs)))
    for index in range(_ROUNDS):
        overall = xp.broadcast_to(observation.shares @ state, state.shape)
        heard = [average @ state for average in observation.averages]
        messages = xp.concatenate([state, overall, *heard], axis=1)
        state = state + dense(f"merge{index}", _ramp(dense(f"mix{index}", messages)))
    return dense("decide", state)


def _ramp(x: Array) -> Array:
    """A smooth ``max(x, 0)`` that needs no exponential."""
    return (x + x.__array_namespace__().sqrt(x * x + 0.25)) / 2
