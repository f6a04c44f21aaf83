"""Lower bounds on the empty distance of vehicles that carry one job at a time.

The empty links of any plan are a transport from drop-offs and the depot to pickups and the depot,
with at least ``min_routes`` departures. That forgets how long each route is, so a far district
can seem to need no visit. Epoch potentials bring that back.
"""

import contextlib

import numpy as np

from mfsolver.kernels.space import Space
from mfsolver.methods.bounds.potentials import charged_sides
from mfsolver.methods.bounds.transport import OutOfTime, Side, Transport
from mfsolver.model import Instance
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.route_limits import RouteLimits
from mfsolver.runtime.run import Run

# These trade a bound's strength against its time, and none bears on whether it is valid. All are
# rules of thumb.
_GAP = 1e-3  # Of the transport's cost: small beside what the relaxation itself gives away.
_MAX_ROUNDS = 12  # Of pricing, on single places.
_ROUNDS_WITH_POTENTIALS = 2  # Each takes one search for each epoch.
_MAX_NODES = 60_000  # A side, at effort 1. A time limit is the only cap where there is one.
_FEW_PLACES = 1024  # Up to so many, the bound is worth every round: it may prove a plan optimal.
_NEVER_TIGHT = 30_000  # Places. With more, the bound is too coarse to prove a plan optimal.
_WORTHWHILE_GAIN = 0.04  # Of the bound on the cells, for potentials on many places.

_LEAST_SECONDS = 0.4  # That a bound in the background gets,
_MAX_SHARE = 0.45  # unless that is more than this share of the time left.
_SECONDS_TO_CERTIFY = 2e-6  # For each place and lane.
# Of the time that a bound was given:
_DEPARTURES_SHARE = 1 / 3  # the most for finding the number of routes,
_LEAST_SOLVING_SHARE = 1 / 3  # the least for the flow, however long its certificate will take,
_OVERTIME = 2  # and when the certificate is given up. Without it, all the rest was in vain.

# The number of routes is found on rough transports, and only roughly.
_PROBE_GAP, _PROBE_ROUNDS, _PROBE_NODES = 0.01, 2, 400
_PROBE_GROWTH = 4  # From one number to the next, until one is enough.
_PROBE_RESOLUTION = 30  # The bisection ends within one part in so many.

_JUST_UNDER = 1 - 1e-13  # Covers the rounding in sums that the evaluator takes in another order.


class LinkBounds:
    """Proves bounds on one instance, and reports each to the run.

    A ``share`` is one of the run's time left. Lengths and potentials are in the space's unit.
    """

    def __init__(self, instance: Instance, space: Space, run: Run) -> None:
        self._space, self._run = space, run
        self._limits = RouteLimits.of(instance)
        self._loaded_distance = instance.metric.pairs(*instance.jobs.places.T).sum()
        # The kernels measure links before rounding, which may shorten each.
        most_links = instance.num_jobs + self._limits.max_routes
        self._rounding = instance.metric.rounding.shortfall * most_links
        self._is_small = space.num_places <= _FEW_PLACES

    def by_depot_legs(self) -> None:
        """The shortest ways out and home. It is weak, but takes no time."""
        space, count = self._space, self._limits.min_routes
        out = space.depot_legs(space.pickups, outbound=True)
        home = space.depot_legs(space.dropoffs, outbound=False)
        self.prove_links(_sum_of_least(out, count) + _sum_of_least(home, count))

    def by_transport(self, share: float) -> Transport:
        """The transport bound. Returns the transport, as far as it got."""
        tails, heads = self._sides(self._best_departures(_DEPARTURES_SHARE * share))
        return self._solve(tails, heads, share, _MAX_ROUNDS)

    def begin_transport(self, share: float) -> None:
        """Starts :meth:`by_transport` in the background. A short run gives it a larger share."""
        share = min(max(share, self._share_of(_LEAST_SECONDS)), _MAX_SHARE)
        self._run.meanwhile(lambda: self.by_transport(share))

    def settle(self) -> None:
        """Waits for the bound where it could end a run of fixed work, or the plan would vary."""
        if not self._run.is_timed and self._space.num_places < _NEVER_TIGHT:
            self._run.join()

    def can_use_potentials(self, share: float) -> bool:
        """Whether :meth:`by_potentials` could finish: its certificate must fit in half the time."""
        num_epochs = self._limits.max_jobs
        if num_epochs == 1 or self._run.stopped:
            return False
        return self._share_to_certify(num_epochs) < share / 2

    def potentials_help(self, centre_of_place: Ints, value: float) -> bool:
        """Whether potentials that prove ``value`` on the cells are worth the time.

        They are if plain transport on the same cells falls well short of that value.
        """
        space, departures = self._space, self._limits.min_routes
        tails = Side.of(space, centre_of_place[space.dropoffs], departures, is_heads=False)
        heads = Side.of(space, centre_of_place[space.pickups], departures, is_heads=True)
        transport = Transport(space, tails, heads)
        transport.improve(self._run.should_stop, _GAP, _MAX_ROUNDS)
        margin = 0.0 if self._is_small else _WORTHWHILE_GAIN
        return value > (1 + margin) * transport.cost

    def by_potentials(
        self, centres: Ints, free: Floats, waiting: Floats, departures: int, share: float
    ) -> None:
        """The transport bound, on costs reduced by (cells, epochs + 1) potentials at ``centres``.

        It is valid for any potentials. See :mod:`~mfsolver.methods.bounds.potentials`.
        """
        tails, heads = self._sides(departures)
        charged = charged_sides(self._space, tails, heads, centres, free, waiting)
        max_rounds = _MAX_ROUNDS if self._is_small else _ROUNDS_WITH_POTENTIALS
        self._solve(charged.tails, charged.heads, share, max_rounds, charged.job_charges)

    def prove_links(self, empty: float, fixed: int | None = None) -> None:
        """Reports the bound on the cost that follows from one on the ``empty`` distance.

        It adds the fixed costs of ``fixed`` routes, by default the fewest that a plan can have.
        """
        fleet = self._run.instance.fleet
        num_routes = self._limits.min_routes if fixed is None else fixed
        distance = self._loaded_distance + max(empty * self._space.unit - self._rounding, 0)
        cost = distance * fleet.distance_cost.min() + num_routes * fleet.fixed_cost.min()
        self._run.prove(cost * _JUST_UNDER)

    def _sides(self, departures: int) -> tuple[Side, Side]:
        """The tails and the heads of all jobs."""
        space = self._space
        return (
            Side.of(space, space.dropoffs, departures, is_heads=False),
            Side.of(space, space.pickups, departures, is_heads=True),
        )

    def _best_departures(self, share: float) -> int:
        """The number of routes at which prices prove most. Depots and open ends raise it.

        The transport's cost is convex in that number, so this bisects on the sign of its slope.
        """
        space = self._space
        if len(np.union1d(space.starts, space.ends)) == 1:
            return self._limits.min_routes
        stop = self._run.stop_after(share)

        def is_too_few(departures: int) -> bool:
            transport = Transport(space, *self._sides(departures))
            transport.improve(stop, _PROBE_GAP, _PROBE_ROUNDS, _PROBE_NODES)
            return transport.wants_departures and not stop()

        low = high = self._limits.min_routes
        while high < space.num_jobs and is_too_few(high):
            low, high = high, min(_PROBE_GROWTH * high, space.num_jobs)
        while high - low > max(high // _PROBE_RESOLUTION, 1) and not stop():
            middle = (low + high) // 2
            if is_too_few(middle):
                low = middle
            else:
                high = middle
        return high

    def _solve(
        self, tails: Side, heads: Side, share: float, max_rounds: int, job_charges: float = 0.0
    ) -> Transport:
        """Improves a transport for most of the time, and then proves what its prices can."""
        run = self._run
        solving_share = share - self._share_to_certify(tails.num_lanes)
        stop_solving = run.stop_after(max(solving_share, _LEAST_SOLVING_SHARE * share))
        give_up = run.stop_after(_OVERTIME * share)
        gap = 0.0 if self._is_small else _GAP  # Only an exact bound can prove a plan optimal.
        transport = Transport(self._space, tails, heads)
        transport.improve(stop_solving, gap, max_rounds, max_nodes=run.budget(_MAX_NODES).steps)
        with contextlib.suppress(OutOfTime):
            certificate = transport.certificate(give_up)
            self.prove_links(job_charges + certificate.bound(self._limits.min_routes))
        return transport

    def _share_to_certify(self, num_lanes: int) -> float:
        return self._share_of(_SECONDS_TO_CERTIFY * num_lanes * self._space.num_places)

    def _share_of(self, seconds: float) -> float:
        """Of the time left. Without a time limit it is 0."""
        remaining = self._run.remaining
        return seconds / remaining if remaining > 0 else np.inf


def _sum_of_least(values: Floats, count: int) -> float:
    return np.partition(values, count - 1)[:count].sum()
