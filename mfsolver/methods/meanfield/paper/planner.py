"""Applies a policy from the paper's recipe to one cell model, and fine-tunes it there."""

import math

import jax
import numpy as np

from mfsolver.errors import InputError
from mfsolver.learning.checkpoint import Checkpoint
from mfsolver.learning.updates import Learner
from mfsolver.methods.meanfield.model import CellModel, FlowPlan, Moves, per_cell
from mfsolver.methods.meanfield.paper import environment
from mfsolver.methods.meanfield.paper.ppo import Agent
from mfsolver.methods.meanfield.policy.dynamics import Scenario
from mfsolver.model.arrays import Floats

_MINIBATCH, _LEARNING_RATE = 10_000, 3e-5  # Section 4.1 of the paper.


class PaperPlanner:
    def __init__(self, checkpoint: Checkpoint, model: CellModel, is_finite: bool) -> None:
        size = int(checkpoint.settings["clusters"])
        if model.num_cells > size:
            raise InputError(
                f"{checkpoint.path} was trained for {size} clusters, not {model.num_cells}. "
                "Leave --clusters out, or use the shipped policy, which takes any number."
            )
        self._model, limits = model, model.limits
        self._agent = Agent(size, bool(checkpoint.settings["rank_one"]), limits.max_jobs)
        blank = jax.eval_shape(self._agent.initial_weights, jax.random.key(0))
        weights = checkpoint.fitting({name: array.shape for name, array in blank.items()})

        # Spare clusters are copies of the depot, and the map gets the size of those in training.
        scenario, total = Scenario.of(model), int(model.counts.sum())
        self._nodes = np.minimum(np.arange(size + 1), model.num_cells)
        distances = scenario.distances[np.ix_(self._nodes, self._nodes)]
        wanted = max(math.ceil(total / environment.RATIO), limits.min_routes)
        self._fleet = min(wanted, limits.max_routes)
        self._start = environment.reset(
            2 * distances / (distances.max() or 1),
            jax.numpy.pad(scenario.demand, (0, size - model.num_cells)),
            total / self._fleet,
        )
        self._num_vehicles = self._fleet if is_finite else None
        self._learner = Learner.of(weights)
        self._least, self._best = self._play()

    def step(self, key: jax.Array, progress: float) -> None:
        rate = _LEARNING_RATE * (1 - progress)
        self._learner = self._agent.update(
            self._learner, key, rate, _MINIBATCH, self._start, self._num_vehicles
        )
        distance, moves = self._play()
        if distance < self._least:
            self._least, self._best = distance, moves

    def plan(self) -> FlowPlan:
        return FlowPlan(_by_jobs_done(self._model, self._best), moves=self._best)

    def _play(self) -> tuple[float, Moves]:
        """The distance per vehicle on the limit model, and the moves between the model's cells."""
        last, steps = self._agent.episode(self._learner.parameters, self._start, jax.random.key(0))
        vehicles, moves, is_live = jax.device_get(
            (steps.state.vehicles, steps.moves, steps.is_live)
        )
        # The depot and its copies share one row, in which each counts by the vehicles that it has.
        flows = (vehicles.astype(np.float64) + 1e-12)[is_live, :, None] * moves[is_live]
        merge = np.eye(self._model.num_cells + 1)[self._nodes]
        flows = merge.T @ flows @ merge
        chances = flows / flows.sum(axis=2, keepdims=True)
        distance = float(environment.total_distance(last))
        return distance, Moves(chances, np.ones(len(chances), bool), self._fleet)


def _by_jobs_done(model: CellModel, moves: Moves) -> Floats:
    """The (kinds, epochs) plan, in which an epoch counts a vehicle's jobs and not its moves."""
    epochs, kinds = model.limits.max_jobs, (model.origins, model.destinations)
    vehicles = np.zeros((model.num_cells + 1, epochs + 1))  # By cell, and by jobs done.
    vehicles[-1, 0] = moves.num_vehicles
    served = np.zeros((len(model.counts), epochs))
    for chances in moves.chances:
        offered = vehicles[model.origins, :-1] * chances[kinds][:, None]
        waiting = model.counts - served.sum(axis=1)
        taken = offered * np.clip(waiting / (offered.sum(axis=1) + 1e-12), 0, 1)[:, None]
        served += taken
        vehicles = chances.T @ vehicles
        arrived = per_cell(model.destinations, taken, len(vehicles))
        vehicles[:, :-1] -= arrived
        vehicles[:, 1:] += arrived
    return served
