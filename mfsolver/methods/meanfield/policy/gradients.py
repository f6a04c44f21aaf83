"""Trains and fine-tunes the policy by gradients of the empty distance, through the dynamics."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from mfsolver.learning.checkpoint import Weights
from mfsolver.learning.updates import Learner, cosine_decay
from mfsolver.methods.meanfield.model import CellModel, FlowPlan
from mfsolver.methods.meanfield.policy import network
from mfsolver.methods.meanfield.policy.dynamics import (
    TINY,
    Scenario,
    flow_plan,
    rollout,
    sinkhorn,
    surpluses,
)
from mfsolver.methods.meanfield.policy.scenarios import random_scenario

# Cells, horizons and the batch size relative to the setting. The steps take them in turn.
_STAGES = ((6, (8, 16), 2.0), (16, (8, 16), 1.0), (12, (2, 7), 1.5), (48, (10, 16), 0.4))
_LONG_STAGE, _LONG_EVERY = (9, (17, 48), 0.5), 9
_BLURS = (0.05, 0.02, 0.008, 0.003)  # Entropic regularisation, as shares of the longest distance.
_OFFSET_GAIN = 30.0  # The offsets learn this much faster than the weights.

compiled_rollout = jax.jit(rollout, static_argnames="num_epochs")


def empty_distance(scenario: Scenario, served: jax.Array, steps: int) -> jax.Array:
    """Per job, by ``steps`` of Sinkhorn's method at each blur. Its gradient is the prices."""
    surplus = surpluses(served)
    cost, prices = _transport(*jax.lax.stop_gradient((scenario.distances, surplus)), steps)
    linear = (prices * surplus).sum()
    return cost + linear - jax.lax.stop_gradient(linear)


def _transport(distances: jax.Array, surplus: jax.Array, steps: int) -> tuple[jax.Array, jax.Array]:
    """The cost of evening out each row of ``surplus``, and what one more vehicle adds to it."""
    total = jnp.abs(surplus).sum(axis=1, keepdims=True) / 2 + TINY
    supply, demand = (jnp.maximum(sign * surplus / total, 1e-10) for sign in (1, -1))

    def sharpen(prices: jax.Array, blur: jax.Array) -> tuple[jax.Array, jax.Array]:
        kernel = jnp.exp(
            -jnp.minimum((distances - prices[:, :, None] + prices[:, None]) / blur, 40)
        )
        u, v = sinkhorn(kernel, supply, demand, steps)
        at_demand = prices + blur * jnp.log(u.mT @ kernel)[:, 0]
        # An exact minimum makes the prices consistent with every distance.
        at_demand = jnp.where(demand > 1e-10, at_demand, at_demand.max() + distances.max())
        prices = (distances + at_demand[:, None]).min(axis=2)
        cost = (total[:, :, None] * (u * kernel * v) * distances).sum()
        return prices - prices[:, -1:], cost

    blurs = jnp.array(_BLURS) * distances.max() + TINY
    prices, costs = jax.lax.scan(sharpen, jnp.zeros_like(surplus), blurs)
    return costs[-1], prices


def _costs(weights: Weights, scenario: Scenario, num_epochs: int) -> tuple[jax.Array, jax.Array]:
    """Empty and loaded distance per job."""
    empty = empty_distance(scenario, rollout(weights, scenario, num_epochs), steps=20)
    return empty, (scenario.demand * scenario.distances[:-1, :-1]).sum()


def _batch_costs(weights: Weights, key: jax.Array, stage: tuple) -> tuple[jax.Array, jax.Array]:
    num_cells, horizons, size = stage
    draw = partial(random_scenario, num_cells=num_cells, horizons=horizons)
    scenarios = jax.vmap(draw)(jax.random.split(key, size))
    return jax.vmap(lambda scenario: _costs(weights, scenario, horizons[1]))(scenarios)


@partial(jax.jit, static_argnames="stage")
def _update(
    learner: Learner, key: jax.Array, rate: float, progress: float, stage: tuple
) -> Learner:
    def loss(weights: Weights) -> jax.Array:
        empty, loaded = _batch_costs(weights, key, stage)
        return jnp.log(empty + 0.3 * loaded + TINY).mean()  # Each scenario counts by relative gain.

    return learner.descend(jax.grad(loss)(learner.parameters), rate * cosine_decay(progress))


@jax.jit
def _validation(weights: Weights) -> tuple[jax.Array, jax.Array]:
    empty, loaded = _batch_costs(weights, jax.random.key(2**31 - 1), (16, (8, 16), 256))
    return (empty / (empty + loaded)).mean(), empty.mean()


class GradientTrainer:
    """The improved recipe."""

    def __init__(self, batch: int, learning_rate: float) -> None:
        self._batch, self._rate = batch, learning_rate

    def start(self, key: jax.Array) -> Learner:
        rng = np.random.default_rng(np.asarray(jax.random.key_data(key)))
        return Learner.of(jax.device_put(network.initial_weights(rng)))

    def step(self, state: Learner, key: jax.Array, step: int, progress: float) -> Learner:
        cells, horizons, size = _STAGES[step % len(_STAGES)] if step % _LONG_EVERY else _LONG_STAGE
        stage = (cells, horizons, max(round(size * self._batch), 1))
        return _update(state, key, self._rate, progress, stage)

    def weights(self, state: Learner) -> Weights:
        return state.parameters

    def validate(self, weights: Weights) -> dict[str, float]:
        share, distance = _validation(weights)
        return {"cost": float(share), "empty distance per job": float(distance)}


class FineTuner:
    """Goes on training on one model, with an offset of its own for each epoch and cell.

    With ``is_finite``, it trains on the finite system, in which only whole jobs are done.
    """

    def __init__(self, weights: Weights, model: CellModel, is_finite: bool) -> None:
        scenario = Scenario.of(model)
        self._model, self._scenario = model, jax.device_put(scenario)
        self._num_jobs = int(model.counts.sum()) if is_finite else None
        shape = (int(scenario.horizon), len(scenario.demand), network.NUM_OUTPUTS)
        self._learner = Learner.of(jax.device_put((weights, np.zeros(shape, np.float32))))
        self._best, self._least = self._learner.parameters, np.inf

    def step(self, key: jax.Array, progress: float) -> None:
        before = self._learner.parameters
        self._learner, cost = _tune(self._learner, self._scenario, key, progress, self._num_jobs)
        if float(cost) < self._least:
            self._best, self._least = before, float(cost)

    def plan(self) -> FlowPlan:
        (weights, offsets), scenario = jax.device_get((self._best, self._scenario))
        served = rollout(weights, scenario, len(offsets), _OFFSET_GAIN * offsets)
        return flow_plan(self._model, served)


@jax.jit
def _tune(
    learner: Learner, scenario: Scenario, key: jax.Array, progress: float, num_jobs: int | None
) -> tuple[Learner, jax.Array]:
    def whole_jobs(epoch: jax.Array, served: jax.Array) -> jax.Array:
        # Systematic rounding along the rows. Gradients pass straight through it.
        assert num_jobs is not None
        so_far = jnp.cumsum(served * num_jobs) + jax.random.uniform(jax.random.fold_in(key, epoch))
        rounded = jnp.diff(jnp.floor(so_far), prepend=0).reshape(served.shape) / num_jobs
        return served + jax.lax.stop_gradient(jnp.maximum(rounded, 0) - served)

    def loss(parameters: tuple[Weights, jax.Array]) -> jax.Array:
        weights, offsets = parameters
        realise = None if num_jobs is None else whole_jobs
        served = rollout(weights, scenario, len(offsets), _OFFSET_GAIN * offsets, realise)
        # Near the optimum, which only small models reach, any error here would be exploited.
        steps = min(max(40_000 // len(scenario.demand) ** 2, 10), 120)
        return empty_distance(scenario, served, steps) / scenario.distances.mean()

    cost, gradients = jax.value_and_grad(loss)(learner.parameters)
    return learner.descend(gradients, 3e-4 * cosine_decay(progress)), cost
