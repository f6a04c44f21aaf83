"""The network that scores the actions of the game at stops, for any map, fleet and packages.

It has one token for each pair of a vehicle and a package. Tokens exchange means over vehicles and
over packages, and over the packages that combine well with their own. The constants are rules of
thumb, and part of every trained policy.
"""

import numpy as np

from mfsolver.learning.arrays import Array, dense, shapes_of
from mfsolver.learning.checkpoint import Weights
from mfsolver.methods.matac.holders import DONE
from mfsolver.methods.matac.observation import (
    PACKAGE_INPUTS,
    PAIR_INPUTS,
    VEHICLE_INPUTS,
    Observation,
    observe,
)
from mfsolver.methods.matac.stops import StopState, StopTables, allowed_stops, mover

_WIDTH = 32  # Of a token.
_RIVAL_DECAY = 2  # How fast a rival counts for less, per leg that it lags behind the quickest.
_LONGEST_LAG = 3  # Legs. Rivals that lag by more all count alike.
_TINY = 1e-3  # Added to a sum of weights, so that the mean over nothing is 0.

LAYERS = {
    "pair": (PAIR_INPUTS, _WIDTH),
    "package": (PACKAGE_INPUTS, _WIDTH),
    "vehicle": (VEHICLE_INPUTS, _WIDTH),
    "packages": (3 * _WIDTH, _WIDTH),
    "neighbours": (4 * _WIDTH, _WIDTH),
    "vehicles": (2 * _WIDTH, _WIDTH),
    "context": (3 * _WIDTH, 2 * _WIDTH),
    "candidate": (2 * _WIDTH, 2 * _WIDTH),
    "compare": (2 * _WIDTH, _WIDTH),
    "decide": (_WIDTH, 1),
    "overall": (2 * _WIDTH, _WIDTH),
    "decide-overall": (_WIDTH, 2),
}
SHAPES = shapes_of(LAYERS)


def best_stop(weights: Weights, tables: StopTables, state: StopState, bonus: Array) -> Array:
    """(batch,) the allowed action whose score plus ``bonus`` is highest."""
    xp = state.at.__array_namespace__()
    values = scores(weights, tables, state) + bonus
    return xp.where(allowed_stops(tables, state), values, -np.inf).argmax(axis=1)


def scores(weights: Weights, tables: StopTables, state: StopState) -> Array:
    """(batch, packages + 1) the logits or the values of the mover's actions."""
    xp = state.at.__array_namespace__()
    seen = observe(tables, state)
    moving = mover(state)
    is_mover = (xp.arange(state.at.shape[1]) == moving[:, None]).astype("float32")

    # (batch, vehicles, packages, width), and 0 where the package is not the vehicle's concern.
    # These are the largest arrays, so NumPy changes them in place.
    packages = dense(weights, "package", seen.packages)
    vehicles = dense(weights, "vehicle", seen.vehicles)
    tokens = dense(weights, "pair", seen.pairs)
    tokens += packages[:, None]
    tokens += vehicles[:, :, None]
    tokens = _relu(tokens)
    tokens *= seen.concerns[..., None]
    own = xp.take_along_axis(tokens, moving[:, None, None, None], axis=1)[:, 0]

    # A package hears of the mover, its rivals and other packages, and a vehicle of its packages.
    packages = _layer(weights, "packages", own, _mean_of_rivals(seen, tokens, is_mover), packages)
    neighbours = [_mean(affinity, packages) for affinity in seen.affinities]
    packages = packages + _layer(weights, "neighbours", packages, *neighbours)
    workload = _mean(seen.concerns[:, :, None], tokens)[:, :, 0]
    vehicles = _layer(weights, "vehicles", workload, vehicles)

    # (batch, 1, 2 width). A vehicle that retired unused is padding, and is left out.
    is_other = (state.active | (state.ready > 0)) * (1 - is_mover)
    is_left = (state.holder != DONE).astype("float32")
    context = _layer(
        weights,
        "context",
        _mean(is_mover[:, None], vehicles),
        _mean(is_other[:, None], vehicles),
        _mean(is_left[:, None], packages),
    )

    # Each action's advantage, plus the value of the state.
    candidates = _relu(dense(weights, "candidate", xp.concatenate([packages, own], -1)) + context)
    overall = dense(weights, "decide-overall", _layer(weights, "overall", context))[:, 0]
    to_serve = dense(weights, "decide", _layer(weights, "compare", candidates))[..., 0]
    to_retire, value = overall[:, :1], overall[:, 1:]
    return xp.concatenate([to_serve, to_retire], axis=1) + value


def _mean_of_rivals(seen: Observation, tokens: Array, is_mover: Array) -> Array:
    """(batch, packages, width) over the other vehicles, by how soon they could be done."""
    xp = tokens.__array_namespace__()
    promptness = xp.exp(-_RIVAL_DECAY * xp.clip(seen.lag, 0, _LONGEST_LAG))
    rivalry = seen.concerns * (1 - is_mover[..., None]) * promptness
    shares = rivalry / (rivalry.sum(axis=1, keepdims=True) + _TINY)
    return (tokens * shares[..., None]).sum(axis=1)


def _mean(counts: Array, values: Array) -> Array:
    """(..., m, width) from (..., n, width) ``values`` and (..., m, n) how much each counts."""
    return (counts / (counts.sum(axis=-1, keepdims=True) + _TINY)) @ values


def _layer(weights: Weights, name: str, *inputs: Array) -> Array:
    xp = inputs[0].__array_namespace__()
    return _relu(dense(weights, name, xp.concatenate(inputs, axis=-1)))


def _relu(values: Array) -> Array:
    return values.__array_namespace__().maximum(values, 0)
