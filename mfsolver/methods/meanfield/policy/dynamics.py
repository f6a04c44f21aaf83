"""The mean-field dynamics with one empty move and one job in each epoch, under the policy.

An action says which of the waiting jobs to do now. It is built so that every job is done by the
last epoch, and the empty moves follow by transport. Masses are shares of all jobs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mfsolver.learning.arrays import Array, scan
from mfsolver.learning.checkpoint import Weights
from mfsolver.methods.meanfield.model import CellModel, FlowPlan
from mfsolver.methods.meanfield.policy import network

TINY = 1e-9
_BLUR = 0.02  # The entropic regularisation of transport, as a share of the longest distance.
_REACHES = (0.04, 0.2, 0.7)  # Of the neighbourhoods, in units of the typical distance.


class Scenario(NamedTuple):
    """A :class:`CellModel` without units. It may be padded with cells that have no jobs.

    Attributes
    ----------
    distances
        (cells + 1, cells + 1) with the depot last.
    demand
        (cells, cells) the share of jobs from each cell to each: ν₀ in the paper.
    horizon
        The number of epochs.
    fleet
        The least and the most vehicles, per job.
    """

    distances: Array
    demand: Array
    horizon: Array
    fleet: Array

    @classmethod
    def of(cls, model: CellModel) -> "Scenario":
        total, limits = model.counts.sum(), model.limits
        demand = np.zeros((model.num_cells, model.num_cells))
        demand[model.origins, model.destinations] = model.counts / total
        fleet = np.array([limits.min_routes, limits.max_routes]) / total
        fields = (model.distances, demand, limits.max_jobs, fleet)
        return cls(*(np.asarray(field, np.float32) for field in fields))


def rollout(
    weights: Weights,
    scenario: Scenario,
    num_epochs: int,
    offsets: Array | None = None,
    realise: Callable[[Array, Array], Array] | None = None,
) -> Array:
    """The (epochs, cells, cells) jobs that the policy does. Epochs past the horizon are empty.

    ``offsets`` (epochs, cells, outputs) are added to the network's outputs. ``realise`` turns an
    epoch and its action into what a finite fleet does.
    """
    xp = scenario.demand.__array_namespace__()
    view = _View.of(scenario)

    def advance(state: tuple[Array, Array], epoch: Array) -> tuple[tuple[Array, Array], Array]:
        free, waiting = state
        left = xp.maximum(scenario.horizon - epoch.astype("float32"), 1)
        on_road = xp.where(epoch == 0, scenario.fleet[1], free.sum())
        inputs, averages, shares = _observe(view, free, waiting, left, on_road)
        outputs = network.outputs(weights, inputs, averages, shares)
        outputs = outputs if offsets is None else outputs + offsets[epoch]

        needed = xp.maximum(waiting.sum() / left, (epoch == 0) * scenario.fleet[0])
        wanted = needed * (1 + _sigmoid(shares @ outputs[:, 3] - 4))
        working = xp.maximum(xp.minimum(wanted, on_road), needed)
        served = xp.where(left > 1, _choose_jobs(outputs, free, waiting, working), waiting)
        served = served if realise is None else xp.minimum(realise(epoch, served), waiting)
        return (served.sum(axis=0), waiting - served), served

    return scan(
        advance, (xp.zeros_like(scenario.demand[0]), scenario.demand), xp.arange(num_epochs)
    )[1]


def flow_plan(model: CellModel, served: Array) -> FlowPlan:
    """The result of a :func:`rollout`, in jobs of each of the model's kinds."""
    by_kind = np.asarray(served)[:, model.origins, model.destinations].T.astype(np.float64)
    return FlowPlan(np.maximum(by_kind, 0) * model.counts.sum())


def surpluses(served: Array) -> Array:
    """(epochs + 1, cells + 1) free vehicles less needed ones before each epoch, and at the end."""
    xp = served.__array_namespace__()
    free = xp.pad(served.sum(axis=1), ((1, 0), (0, 0)))
    surplus = free - xp.pad(served.sum(axis=2), ((0, 1), (0, 0)))
    return xp.concatenate([surplus, -surplus.sum(axis=1, keepdims=True)], axis=1)


def sinkhorn(kernel: Array, supply: Array, demand: Array, steps: int) -> tuple[Array, Array]:
    """A column ``u`` and a row ``v`` that give ``u * kernel * v`` these margins. It batches."""
    xp = kernel.__array_namespace__()

    def balance(scalings: tuple[Array, Array], _: Array) -> tuple[tuple[Array, Array], Array]:
        u = supply[..., :, None] / (kernel @ scalings[1].mT + 1e-25)
        return (u, demand[..., None, :] / (u.mT @ kernel + 1e-25)), _

    u, v = scan(balance, (supply[..., :, None], demand[..., None, :]), xp.arange(steps))[0]
    return u, v


class _View(NamedTuple):
    """What the policy knows about a scenario before the first epoch."""

    fixed: Array  # (cells, 4) distances to and from the depot, and two more by the jobs.
    ends: Array  # (2, cells) first pickups and last drop-offs, if route length did not matter.
    kernels: Array  # (reaches, cells, cells)
    horizon: Array

    @classmethod
    def of(cls, scenario: Scenario) -> "_View":
        distances, demand = scenario.distances, scenario.demand
        xp = demand.__array_namespace__()
        pickups, dropoffs = demand.sum(axis=1), demand.sum(axis=0)
        # Beyond the cells, only the direction to the depot matters, so its distance starts at 0.
        visited = pickups + dropoffs > 0
        out, home = (
            xp.where(visited, leg - xp.where(visited, leg, xp.inf).min(), 0)
            for leg in (distances[-1, :-1], distances[:-1, -1])
        )
        between = xp.where(visited[:, None] & visited, distances[:-1, :-1], 0)
        unit = (dropoffs @ between @ pickups + (out @ pickups + home @ dropoffs) / 2) / 2 + 1e-20
        between, out, home = between / unit, out / unit, home / unit

        links = xp.block([[between, home[:, None]], [out[None], xp.zeros_like(out[None, :1])]])
        blur = _BLUR * links.max() + TINY
        is_depot = xp.arange(len(links)) == len(out)
        kernel = xp.exp(-links / blur) * ~(is_depot[:, None] & is_depot)
        supply, needs = (xp.concatenate([side, scenario.fleet[:1]]) for side in (dropoffs, pickups))
        u, v = sinkhorn(kernel, supply, needs, steps=120)
        ends = xp.stack(
            [(u[-1] * kernel[-1] * v[0])[:-1], (u[:, 0] * kernel[:, -1] * v[0, -1])[:-1]]
        )
        # What a vehicle is worth in each cell, by that transport's prices.
        price = blur * xp.log((kernel @ v[0])[:-1] + 1e-30)
        price = price - price @ (pickups + dropoffs) / 2
        fixed = xp.stack([out, home, price, between @ pickups], axis=1)
        kernels = xp.stack([xp.exp(-between / reach) for reach in _REACHES])
        return cls(xp.arcsinh(fixed), ends, kernels, scenario.horizon)


def _observe(
    view: _View, free: Array, waiting: Array, left: Array, on_road: Array
) -> tuple[Array, Array, Array]:
    """The arguments of :func:`network.outputs`."""
    xp = waiting.__array_namespace__()
    pickups, dropoffs = waiting.sum(axis=1), waiting.sum(axis=0)
    is_first = left == view.horizon
    arriving = xp.where(is_first, view.ends[0], free)
    masses = xp.stack([pickups / left, dropoffs / left, arriving, view.ends[1]], axis=1)
    size = masses.sum(axis=1)
    smoothed = [masses, *(kernel @ masses for kernel in view.kernels)]
    balances = [4 * mass / (mass.sum(axis=1, keepdims=True) + TINY) - 1 for mass in smoothed]
    reserved = xp.stack([arriving / (pickups + TINY), view.ends[1] / (dropoffs + TINY)], axis=1)
    slack = xp.minimum(on_road * left / (waiting.sum() + TINY), 2) - 1
    time = [is_first, left == 2, left == 3, 2 / left, xp.log(left) / 2, 2 / view.horizon]
    overall = xp.stack([*time, left / view.horizon, slack]).astype("float32")
    inputs = xp.concatenate(
        [view.fixed, *balances, xp.minimum(reserved, 2), xp.broadcast_to(overall, (len(size), 8))],
        axis=1,
    )
    links = (waiting, waiting.T, view.kernels[0] * size, view.kernels[1] * size)
    averages = [link / (link.sum(axis=1, keepdims=True) + TINY) for link in links]
    return inputs, averages, size / (size.sum() + TINY)


def _choose_jobs(outputs: Array, free: Array, waiting: Array, working: Array) -> Array:
    """About ``working`` of the waiting jobs: first how many from each cell, then where to."""
    xp = waiting.__array_namespace__()
    stay = _sigmoid(2 * outputs[:, 0])
    urge, appeal = (xp.exp(8 * xp.tanh(outputs[:, column] / 4)) for column in (1, 2))
    room = waiting.sum(axis=1)
    wish = urge * (stay * free + (1.001 - stay) * room * working / (room.sum() + TINY))
    wish = wish * working / (wish.sum() + TINY)
    for _ in range(3):  # Cells that run out of jobs pass the rest on.
        is_full = wish >= room
        rest = xp.maximum(working - (room * is_full).sum(), 0.01 * working)
        wish = xp.where(is_full, wish, wish * rest / ((wish * ~is_full).sum() + TINY))
    share = xp.clip(wish / (room + TINY), 1e-6, 1 - 1e-4)

    # Each job is done with odds of (its origin's factor) × (its destination's appeal).
    target = share / (1 - share)
    factor = target * (room + TINY) / (waiting @ appeal + TINY)
    for _ in range(3):
        kept = waiting / (1 + factor[:, None] * appeal)
        ratio = (kept.sum(axis=1) + 1e-14) / (factor * (kept @ appeal) + 1e-14)
        factor = xp.minimum(factor * target * ratio, 1e8)
    odds = factor[:, None] * appeal
    return waiting * (odds / (1 + odds))


def _sigmoid(x: Array) -> Array:
    return (1 + x.__array_namespace__().tanh(x / 2)) / 2
