"""Lower bounds on the empty distance of vehicles that carry one job at a time.

The empty links of any plan are a transport from drop-offs and the depot to pickups and the depot,
with at least ``min_routes`` departures. That forgets how long each route is, so a far district
can seem to need no visit. Epoch potentials bring that back.
"""

import contextlib
from dataclasses import replace

import numpy as np

from mfsolver.kernels.nearest import build_tree, search
from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.transport import OutOfTime, Side, Transport
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.route_limits import RouteLimits
from mfsolver.runtime.run import Run

_GAP, _MAX_ROUNDS = 1e-3, 12
_NEIGHBOURS = 10
_LEAST_SECONDS = 0.4
_NEVER_TIGHT = 30_000  # Places. With more, the bound is too coarse to prove a plan optimal.
_MAX_NODES = 60_000  # At effort 1. A time limit is the only cap where there is one.


class LinkBounds:
    """Proves bounds on one instance, and reports each to the run."""

    def __init__(self, instance: Instance, space: Space, run: Run) -> None:
        self._space, self._run, self._limits = space, run, RouteLimits.of(instance)
        self._loaded = instance.metric.pairs(*instance.jobs.places.T).sum()
        # The kernels measure links before rounding.
        self._rounding = instance.metric.rounding.shortfall * (
            instance.num_jobs + self._limits.max_routes
        )
        self._is_small = space.num_places <= 1024

    def by_depot_legs(self) -> None:
        """The shortest ways out and home. It is weak, but takes no time."""
        space, count = self._space, self._limits.min_routes
        legs = (space.depot_legs(space.pickups, True), space.depot_legs(space.dropoffs, False))
        self.prove_links(sum(np.partition(lengths, count - 1)[:count].sum() for lengths in legs))

    def by_transport(self, share: float) -> Transport:
        """The transport bound, given ``share`` of the time left."""
        space = self._space
        sides = _sides(space, space.dropoffs, space.pickups, self._departures(share / 3))
        return self._solve(*sides, 0.0, share, _MAX_ROUNDS)

    def begin_transport(self, share: float) -> None:
        """Starts :meth:`by_transport` in the background. A short run gives it a larger share."""
        share = float(np.clip(_LEAST_SECONDS / max(self._run.remaining, 1e-9), share, 0.45))
        self._run.meanwhile(lambda: self.by_transport(share))

    def settle(self) -> None:
        """Waits for the bound where it could end a run of fixed work, or the plan would vary."""
        if not self._run.is_timed and self._space.num_places < _NEVER_TIGHT:
            self._run.join()

    def can_use_potentials(self, share: float) -> bool:
        """Whether :meth:`by_potentials` could finish in ``share`` of the time left."""
        seconds, run = self._seconds_to_certify(self._limits.max_jobs), self._run
        return self._limits.max_jobs > 1 and seconds < share * run.remaining / 2 and not run.stopped

    def potentials_help(self, centre_of_place: Ints, value: float) -> bool:
        """Whether potentials that prove ``value`` on the cells are worth the time.

        They are if plain transport on the same cells falls well short of that value.
        """
        space, limits, run = self._space, self._limits, self._run
        ends = centre_of_place[space.dropoffs], centre_of_place[space.pickups]
        transport = Transport(space, *_sides(space, *ends, limits.min_routes))
        transport.improve(run.should_stop, _GAP, _MAX_ROUNDS)
        margin = 0.0 if self._is_small else 0.04
        return value > (1 + margin) * transport.cost

    def by_potentials(
        self, centres: Ints, free: Floats, waiting: Floats, departures: int, share: float
    ) -> None:
        """The transport bound, on costs reduced by (cells, epochs + 1) potentials at ``centres``.

        Along a route, charging each link ``free − waiting`` and each job ``waiting − free`` at
        their own epochs adds up to nothing. Taking the least charge over the epochs can only lower
        a plan's cost, so the bound is valid for any potentials, and better for good ones.
        """
        space = self._space
        tails, heads = _sides(space, space.dropoffs, space.pickups, departures)
        free = _interpolate(space, centres, free[:, 1:], tails.places)
        waiting = _interpolate(space, centres, waiting[:, :-1], heads.places)
        origins = np.searchsorted(heads.places, space.pickups)
        destinations = np.searchsorted(tails.places, space.dropoffs)
        charges = np.full(space.num_jobs, np.inf)
        for before, after in zip(waiting, free, strict=True):
            np.minimum(charges, before[origins] - after[destinations], out=charges)
        tails = replace(
            tails, surcharges=free[:-1], depot_costs=tails.depot_costs + free.min(axis=0)
        )
        heads = replace(heads, surcharges=-waiting[1:], depot_costs=heads.depot_costs - waiting[0])
        self._solve(tails, heads, charges.sum(), share, _MAX_ROUNDS if self._is_small else 2)

    def _departures(self, share: float) -> int:
        """The best number of routes, at which prices prove most. Depots and open ends raise it."""
        space, stop = self._space, self._run.stop_after(share)
        low = high = self._limits.min_routes
        if len(np.union1d(space.starts, space.ends)) == 1:
            return low

        def wants_more(count: int) -> bool:
            transport = Transport(space, *_sides(space, space.dropoffs, space.pickups, count))
            transport.improve(stop, 0.01, 2, max_nodes=400)
            return transport.wants_departures and not stop()

        while high < space.num_jobs and wants_more(high):
            low, high = high, min(4 * high, space.num_jobs)
        while high - low > max(high // 30, 1) and not stop():
            middle = (low + high) // 2
            low, high = (middle, high) if wants_more(middle) else (low, middle)
        return high

    def _solve(
        self, tails: Side, heads: Side, constant: float, share: float, max_rounds: int
    ) -> Transport:
        run = self._run
        reserve = self._seconds_to_certify(len(tails.surcharges)) / max(run.remaining, 1e-9)
        soft, hard = run.stop_after(max(share - reserve, share / 3)), run.stop_after(2 * share)
        transport = Transport(self._space, tails, heads)
        # Only an exact bound can prove a plan optimal.
        gap = 0.0 if self._is_small else _GAP
        transport.improve(
            soft, gap, max_rounds, np.inf if run.is_timed else _MAX_NODES * run.effort
        )
        with contextlib.suppress(OutOfTime):
            base, rate = transport.certificate(hard)
            self.prove_links(constant + base + rate * self._limits.min_routes)
        return transport

    def _seconds_to_certify(self, num_lanes: int) -> float:
        return 2e-6 * num_lanes * self._space.num_places

    def prove_links(self, empty: float, fixed: int | None = None) -> None:
        """From a bound on the links in the space's unit, which leaves out ``fixed`` fixed costs."""
        # The last factor covers the rounding in sums that the evaluator takes in another order.
        empty = max(empty * self._space.unit - self._rounding, 0)
        fleet, routes = (
            self._run.instance.fleet,
            self._limits.min_routes if fixed is None else fixed,
        )
        cost = (self._loaded + empty) * fleet.distance_cost.min() + routes * fleet.fixed_cost.min()
        self._run.prove(cost * (1 - 1e-13))


def _sides(space: Space, dropoffs: Ints, pickups: Ints, departures: int) -> tuple[Side, Side]:
    tails = Side.of(space, dropoffs, departures, is_heads=False)
    return tails, Side.of(space, pickups, departures, is_heads=True)


def _interpolate(space: Space, centres: Ints, values: Floats, places: Ints) -> Floats:
    """(lanes, places) from (centres, lanes), by Shepard's method on the nearest centres.

    It must be smooth: transport would exploit every step at a cell's border.
    """
    order = np.argsort(centres)
    tolls = np.zeros(len(centres))
    tree = build_tree(space.geometry[0], centres[order], tolls)
    nearest = np.empty((len(places), min(_NEIGHBOURS, len(centres))), np.int64)
    distances = np.empty(nearest.shape)
    search(space.geometry, tree, centres[order], tolls, places, False, nearest, distances)
    closeness = 1 / (distances + 1e-12)
    weights = closeness - closeness[:, -1:] + 1e-9
    weights /= weights.sum(axis=1, keepdims=True)
    return np.array([(lane[nearest] * weights).sum(axis=1) for lane in values[order].T])
