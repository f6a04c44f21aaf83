"""The network. It treats all cells alike, and sees only shares and scaled distances.

Cells exchange messages as averages weighted by mass: along the waiting jobs in both directions,
over a near and a wide neighbourhood, and over everything. So a cell without mass changes nothing,
and splitting a cell in two changes little, which is what lets one set of weights serve any number.

The code runs on NumPy and on JAX arrays alike. Planning on a CPU then needs no compilation.
"""

from typing import Any, TypeAlias

import numpy as np

from mfsolver.learning.checkpoint import Weights

Array: TypeAlias = Any  # NumPy's or JAX's.

NUM_INPUTS, NUM_OUTPUTS = 30, 4
_WIDTH, _HIDDEN, _ROUNDS, _NUM_AVERAGES = 32, 48, 2, 4

_LAYERS = {"embed": (NUM_INPUTS, _HIDDEN), "narrow": (_HIDDEN, _WIDTH)}
for _round in range(_ROUNDS):
    _LAYERS[f"mix{_round}"] = ((_NUM_AVERAGES + 2) * _WIDTH, _HIDDEN)
    _LAYERS[f"merge{_round}"] = (_HIDDEN, _WIDTH)
_LAYERS["decide"] = (_WIDTH, NUM_OUTPUTS)

SHAPES = {f"{name}/kernel": shape for name, shape in _LAYERS.items()}
SHAPES |= {f"{name}/bias": shape[1:] for name, shape in _LAYERS.items()}


def initial_weights(rng: np.random.Generator) -> Weights:
    """Random weights whose outputs are all near 0."""
    weights = {name: np.zeros(shape, np.float32) for name, shape in SHAPES.items()}
    for name, shape in _LAYERS.items():
        gain = 0.01 if name == "decide" else 1.0
        weights[f"{name}/kernel"] += rng.normal(0, gain / shape[0] ** 0.5, shape)
    return weights


def outputs(weights: Weights, inputs: Array, averages: Array, shares: Array) -> Array:
    """(cells, outputs) from (cells, inputs).

    Each row of the (4, cells, cells) ``averages`` sums to 1, and so do the cells' ``shares``.
    """
    xp = inputs.__array_namespace__()

    def dense(name: str, x: Array) -> Array:
        return x @ weights[f"{name}/kernel"] + weights[f"{name}/bias"]

    def activate(x: Array) -> Array:
        return (x + xp.sqrt(x * x + 0.25)) / 2  # A smooth ramp that needs no exponential.

    state = dense("narrow", activate(dense("embed", inputs)))
    for index in range(_ROUNDS):
        overall = xp.broadcast_to(shares @ state, state.shape)
        messages = xp.concatenate([state, overall, *(mean @ state for mean in averages)], axis=1)
        state = state + dense(f"merge{index}", activate(dense(f"mix{index}", messages)))
    return dense("decide", state)
