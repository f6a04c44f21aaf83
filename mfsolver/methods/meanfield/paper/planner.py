"""Applies a policy from the paper's recipe to one cell model, and fine-tunes it there."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from mfsolver.errors import InputError
from mfsolver.learning.checkpoint import Checkpoint
from mfsolver.learning.updates import Learner
from mfsolver.methods.meanfield.model import CellModel, FlowPlan, Moves, per_cell
from mfsolver.methods.meanfield.paper import environment
from mfsolver.methods.meanfield.paper.agent import MAP_SIZE, PpoAgent
from mfsolver.methods.meanfield.paper.ppo import ppo_update
from mfsolver.methods.meanfield.policy.scenario import Scenario
from mfsolver.model.arrays import Floats

_MINIBATCH, _LEARNING_RATE = 10_000, 3e-5  # Section 4.1 of the paper.
_TRACE = 1e-12  # Of vehicles. With it, a cluster that has none still has chances for its moves.


class _JudgedMoves(NamedTuple):
    """The distance per vehicle on the limit model, and the moves between the model's cells."""

    distance: float
    moves: Moves


class PaperPlanner:
    """Holds the best moves of a policy on one model, as that policy is fine-tuned.

    With ``is_finite``, it trains on the finite system. Moves are judged on the limit model anyway,
    where their distance does not depend on luck.
    """

    def __init__(self, checkpoint: Checkpoint, model: CellModel, is_finite: bool = False) -> None:
        num_clusters = int(checkpoint.settings["clusters"])
        if model.num_cells > num_clusters:
            raise InputError(
                f"{checkpoint.path} was trained for {num_clusters} clusters, not "
                f"{model.num_cells}. Leave --clusters out, or use the shipped policy, which takes "
                "any number."
            )
        rank_one = bool(checkpoint.settings["rank_one"])
        self._model, self._is_finite = model, is_finite
        self._agent = PpoAgent(num_clusters, rank_one, horizon=model.limits.max_jobs)
        self._learner = Learner.of(checkpoint.fitting(self._agent.weight_shapes()))
        # Clusters for which the model has no cell are copies of the depot.
        self._cell_of_cluster = np.minimum(np.arange(num_clusters + 1), model.num_cells)
        self._num_vehicles = _fleet_size(model)
        self._start = self._first_state()
        self._best = self._play()

    def step(self, key: jax.Array, progress: float) -> None:
        rate = _LEARNING_RATE * (1 - progress)
        num_vehicles = self._num_vehicles if self._is_finite else None
        self._learner = ppo_update(
            self._agent, self._learner, key, rate, _MINIBATCH, self._start, num_vehicles
        )
        played = self._play()
        if played.distance < self._best.distance:
            self._best = played

    def plan(self) -> FlowPlan:
        moves = self._best.moves
        return FlowPlan(_by_jobs_done(self._model, moves), moves=moves)

    def _first_state(self) -> environment.MeanFieldState:
        """The model with the policy's number of clusters, on a map of the size that it knows."""
        model, cells = self._model, self._cell_of_cluster
        scenario = Scenario.of(model)
        distances = scenario.distances[np.ix_(cells, cells)]
        return environment.start_at_depot(
            distances=MAP_SIZE * distances / (distances.max() or 1),
            demand=jnp.pad(scenario.demand, (0, self._agent.num_clusters - model.num_cells)),
            ratio=int(model.counts.sum()) / self._num_vehicles,
        )

    def _play(self) -> _JudgedMoves:
        unused_key = jax.random.key(0)  # Nothing is drawn without exploring, in the limit.
        last, steps = self._agent.episode(self._learner.parameters, self._start, unused_key)
        vehicles, moves, is_live = jax.device_get(
            (steps.state.vehicles, steps.moves, steps.is_live)
        )
        # The depot and its copies share one row, in which each counts by the vehicles that it has.
        between_clusters = (vehicles.astype(np.float64) + _TRACE)[is_live, :, None] * moves[is_live]
        merge = np.eye(self._model.num_cells + 1)[self._cell_of_cluster]
        flows = merge.T @ between_clusters @ merge
        chances = flows / flows.sum(axis=2, keepdims=True)
        may_load = np.ones(len(chances), bool)
        distance = float(environment.total_distance(last))
        return _JudgedMoves(distance, Moves(chances, may_load, self._num_vehicles))


def _fleet_size(model: CellModel) -> int:
    """As many vehicles for the jobs as in pretraining, within the instance's limits."""
    as_trained = math.ceil(model.counts.sum() / environment.RATIO)
    return min(max(as_trained, model.limits.min_routes), model.limits.max_routes)


def _by_jobs_done(model: CellModel, moves: Moves) -> Floats:
    """The (kinds, epochs) plan, in which an epoch counts a vehicle's jobs and not its moves."""
    num_epochs = model.limits.max_jobs
    vehicles = np.zeros((model.num_cells + 1, num_epochs + 1))  # By cell, and by jobs done.
    vehicles[-1, 0] = moves.num_vehicles
    served = np.zeros((len(model.counts), num_epochs))
    for chances in moves.chances:
        # The jobs that still wait for a move are shared evenly by all vehicles that make it.
        chance_of_kind = chances[model.origins, model.destinations]
        offered = vehicles[model.origins, :-1] * chance_of_kind[:, None]
        waiting = model.counts - served.sum(axis=1)
        taken = offered * np.clip(waiting / (offered.sum(axis=1) + _TRACE), 0, 1)[:, None]
        served += taken

        # All vehicles move, and those that took a job along have done one more.
        vehicles = chances.T @ vehicles
        loaded = per_cell(model.destinations, taken, len(vehicles))
        vehicles[:, :-1] -= loaded
        vehicles[:, 1:] += loaded
    return served
