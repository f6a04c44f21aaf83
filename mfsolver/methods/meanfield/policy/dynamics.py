"""The mean-field dynamics with one empty move and one job in each epoch, under the policy.

An action says which of the waiting jobs to do now. It is built so that every job is done by the
last epoch, and the empty moves follow by transport. Masses are shares of all jobs.

JAX cannot branch on the values that it traces, so the code of this package selects with ``where``.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mfsolver.learning.arrays import Array, scan
from mfsolver.learning.checkpoint import Weights
from mfsolver.methods.meanfield.model import CellModel, FlowPlan
from mfsolver.methods.meanfield.policy.action import choose_jobs, working_vehicles
from mfsolver.methods.meanfield.policy.network import cell_outputs
from mfsolver.methods.meanfield.policy.observation import Survey, observe_cells
from mfsolver.methods.meanfield.policy.scenario import Scenario


class _Masses(NamedTuple):
    free: Array  # (cells,) vehicles that have just dropped a job off: μ in the paper.
    waiting: Array  # (cells, cells) jobs that are not done: ν in the paper.


def roll_out_flows(
    weights: Weights,
    scenario: Scenario,
    num_epochs: int,
    offsets: Array | None = None,
    to_whole_jobs: Callable[[Array, Array], Array] | None = None,
) -> Array:
    """The (epochs, cells, cells) jobs that the policy does. Epochs past the horizon are empty.

    ``offsets`` (epochs, cells, outputs) are added to the network's outputs. ``to_whole_jobs`` turns
    an epoch and its action into what a finite fleet does.
    """
    xp = scenario.demand.__array_namespace__()
    survey = Survey.of(scenario)

    def advance(masses: _Masses, epoch: Array) -> tuple[_Masses, Array]:
        free, waiting = masses
        epochs_left = xp.maximum(scenario.horizon - epoch.astype("float32"), 1)
        # A vehicle that sits an epoch out has gone home for good.
        on_road = xp.where(epoch == 0, scenario.max_fleet, free.sum())
        observation = observe_cells(survey, free, waiting, epochs_left, on_road)
        outputs = cell_outputs(weights, observation)
        if offsets is not None:
            outputs = outputs + offsets[epoch]

        must_depart = xp.where(epoch == 0, scenario.min_fleet, 0)
        needed = xp.maximum(waiting.sum() / epochs_left, must_depart)
        working = working_vehicles(outputs, observation.shares, needed, on_road)
        served = xp.where(epochs_left > 1, choose_jobs(outputs, free, waiting, working), waiting)
        if to_whole_jobs is not None:
            served = xp.minimum(to_whole_jobs(epoch, served), waiting)
        return _Masses(free=served.sum(axis=0), waiting=waiting - served), served

    start = _Masses(free=xp.zeros_like(scenario.demand[0]), waiting=scenario.demand)
    _, served = scan(advance, start, xp.arange(num_epochs))
    return served


def flow_plan(model: CellModel, served: Array) -> FlowPlan:
    """The result of :func:`roll_out_flows`, in jobs of each of the model's kinds."""
    by_kind = np.asarray(served)[:, model.origins, model.destinations].T.astype(np.float64)
    return FlowPlan(np.maximum(by_kind, 0) * model.counts.sum())
