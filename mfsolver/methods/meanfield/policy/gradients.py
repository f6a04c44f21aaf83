"""Trains the policy by gradients of the empty distance, through the dynamics.

The constants are rules of thumb. The shipped weights were trained with them.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from mfsolver.learning.checkpoint import Weights
from mfsolver.learning.updates import Learner, cosine_decay
from mfsolver.methods.meanfield.policy import network
from mfsolver.methods.meanfield.policy.dynamics import roll_out_flows
from mfsolver.methods.meanfield.policy.loss import empty_distance
from mfsolver.methods.meanfield.policy.random_scenarios import ScenarioSize, random_scenario
from mfsolver.methods.meanfield.policy.scenario import TINY


class _Exercise(NamedTuple):
    """One size of scenario, and how many of them a step takes, relative to the ``batch``."""

    size: ScenarioSize
    relative_batch: float


class _Distances(NamedTuple):
    """Per job, for each scenario of a batch."""

    empty: jax.Array
    loaded: jax.Array


# The steps take these in turn. Each size is compiled, and the larger ones get smaller batches.
_EXERCISES = (
    _Exercise(ScenarioSize(num_cells=6, min_epochs=8, max_epochs=16), relative_batch=2.0),
    _Exercise(ScenarioSize(num_cells=16, min_epochs=8, max_epochs=16), relative_batch=1.0),
    _Exercise(ScenarioSize(num_cells=12, min_epochs=2, max_epochs=7), relative_batch=1.5),
    _Exercise(ScenarioSize(num_cells=48, min_epochs=10, max_epochs=16), relative_batch=0.4),
)
_LONG_EXERCISE = _Exercise(
    ScenarioSize(num_cells=9, min_epochs=17, max_epochs=48), relative_batch=0.5
)
_LONG_EVERY = 9  # Steps. It has no factor in common with 4, so it displaces each exercise alike.

_SINKHORN_STEPS = 20
# Of the loaded distance. With it, a scenario that needs hardly any empty moves cannot rule a batch.
_LOADED_WEIGHT = 0.3

_VALIDATION_SIZE = ScenarioSize(num_cells=16, min_epochs=8, max_epochs=16)
_VALIDATION_SCENARIOS = 256
_VALIDATION_SEED = 2**31 - 1  # Training refuses this seed.

compiled_flows = jax.jit(roll_out_flows, static_argnames="num_epochs")


class GradientTrainer:
    """The improved recipe."""

    def __init__(self, batch: int, learning_rate: float) -> None:
        self._batch, self._rate = batch, learning_rate

    def start(self, key: jax.Array) -> Learner:
        rng = np.random.default_rng(np.asarray(jax.random.key_data(key)))
        return Learner.of(jax.device_put(network.initial_weights(rng)))

    def step(self, state: Learner, key: jax.Array, step: int, progress: float) -> Learner:
        exercise = _LONG_EXERCISE if step % _LONG_EVERY == 0 else _EXERCISES[step % len(_EXERCISES)]
        count = max(round(exercise.relative_batch * self._batch), 1)
        return _update(state, key, self._rate, progress, exercise.size, count)

    def weights(self, state: Learner) -> Weights:
        return state.parameters

    def validate(self, weights: Weights) -> dict[str, float]:
        """The cost is the share of all distance that is empty."""
        share, distance = _validation(weights)
        return {"cost": float(share), "empty distance per job": float(distance)}


def _distances(weights: Weights, key: jax.Array, size: ScenarioSize, count: int) -> _Distances:
    """What the policy drives in ``count`` random scenarios."""

    def in_one(key: jax.Array) -> _Distances:
        scenario = random_scenario(key, size)
        served = roll_out_flows(weights, scenario, size.max_epochs)
        empty = empty_distance(scenario, served, _SINKHORN_STEPS)
        return _Distances(empty, loaded=(scenario.demand * scenario.distances[:-1, :-1]).sum())

    return jax.vmap(in_one)(jax.random.split(key, count))


@partial(jax.jit, static_argnames=("size", "count"))
def _update(
    learner: Learner, key: jax.Array, rate: float, progress: float, size: ScenarioSize, count: int
) -> Learner:
    def loss(weights: Weights) -> jax.Array:
        empty, loaded = _distances(weights, key, size, count)
        # By the logarithm, each scenario counts by its relative gain.
        return jnp.log(empty + _LOADED_WEIGHT * loaded + TINY).mean()

    return learner.descend(jax.grad(loss)(learner.parameters), rate * cosine_decay(progress))


@jax.jit
def _validation(weights: Weights) -> tuple[jax.Array, jax.Array]:
    """The mean empty share, and the mean empty distance per job."""
    key = jax.random.key(_VALIDATION_SEED)
    empty, loaded = _distances(weights, key, _VALIDATION_SIZE, _VALIDATION_SCENARIOS)
    return (empty / (empty + loaded)).mean(), empty.mean()
