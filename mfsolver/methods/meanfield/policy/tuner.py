"""Fine-tunes the policy on one model, by the gradients that trained it."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from mfsolver.learning.checkpoint import Weights
from mfsolver.learning.updates import Learner, cosine_decay
from mfsolver.methods.meanfield.model import CellModel, FlowPlan
from mfsolver.methods.meanfield.policy import network
from mfsolver.methods.meanfield.policy.dynamics import flow_plan, roll_out_flows
from mfsolver.methods.meanfield.policy.loss import empty_distance
from mfsolver.methods.meanfield.policy.scenario import Scenario

# Rules of thumb. With them, 30 s took the plans of `benchmarks.learned` from 0.06 to 0.66% above
# the optimum to under 0.06%.
_LEARNING_RATE = 3e-4
_OFFSET_GAIN = 30.0  # The offsets learn this much faster than the weights.
# Small models come near their optimum, where any error of the transport would be exploited. So
# they get more of Sinkhorn's steps, at an equal number of steps × cells².
_SINKHORN_WORK = 40_000
_MIN_SINKHORN_STEPS, _MAX_SINKHORN_STEPS = 10, 120


class _Tuned(NamedTuple):
    """What is learned: the network, and (epochs, cells, outputs) additions to its outputs."""

    weights: Weights
    offsets: jax.Array


class GradientTuner:
    """Goes on training on one model, with an offset of its own for each epoch and cell.

    With ``is_finite``, it trains on the finite system, in which only whole jobs are done.
    """

    def __init__(self, weights: Weights, model: CellModel, is_finite: bool) -> None:
        self._model = model
        self._scenario = jax.device_put(Scenario.of(model))
        self._num_jobs = int(model.counts.sum()) if is_finite else None
        shape = (model.limits.max_jobs, model.num_cells, network.NUM_OUTPUTS)
        offsets = jax.device_put(np.zeros(shape, np.float32))
        self._learner = Learner.of(_Tuned(jax.device_put(weights), offsets))
        self._best: _Tuned = self._learner.parameters
        self._least_cost = np.inf

    def step(self, key: jax.Array, progress: float) -> None:
        before = self._learner.parameters
        self._learner, cost = _update(self._learner, self._scenario, key, progress, self._num_jobs)
        if float(cost) < self._least_cost:
            self._best, self._least_cost = before, float(cost)

    def plan(self) -> FlowPlan:
        """In NumPy, which spares a compilation."""
        best, scenario = jax.device_get((self._best, self._scenario))
        offsets = _OFFSET_GAIN * best.offsets
        return flow_plan(self._model, roll_out_flows(best.weights, scenario, len(offsets), offsets))


@jax.jit
def _update(
    learner: Learner, scenario: Scenario, key: jax.Array, progress: float, num_jobs: int | None
) -> tuple[Learner, jax.Array]:
    """The learner after one step, and its cost before it."""
    to_whole_jobs = None if num_jobs is None else partial(_to_whole_jobs, key, num_jobs)
    steps = _SINKHORN_WORK // len(scenario.demand) ** 2
    steps = min(max(steps, _MIN_SINKHORN_STEPS), _MAX_SINKHORN_STEPS)

    def loss(tuned: _Tuned) -> jax.Array:
        offsets = _OFFSET_GAIN * tuned.offsets
        served = roll_out_flows(tuned.weights, scenario, len(offsets), offsets, to_whole_jobs)
        return empty_distance(scenario, served, steps) / scenario.distances.mean()

    cost, gradients = jax.value_and_grad(loss)(learner.parameters)
    return learner.descend(gradients, _LEARNING_RATE * cosine_decay(progress)), cost


def _to_whole_jobs(key: jax.Array, num_jobs: int, epoch: jax.Array, served: jax.Array) -> jax.Array:
    """Systematic rounding along the rows of ``served``. Gradients pass straight through it."""
    so_far = jnp.cumsum(served * num_jobs) + jax.random.uniform(jax.random.fold_in(key, epoch))
    rounded = jnp.diff(jnp.floor(so_far), prepend=0).reshape(served.shape) / num_jobs
    return served + jax.lax.stop_gradient(jnp.maximum(rounded, 0) - served)
