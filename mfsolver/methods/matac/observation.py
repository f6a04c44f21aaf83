"""What the network sees of the game at stops: figures by package, by vehicle, and by pair of both.

Times are in typical legs. Whole batches are computed at once, so masks stand for conditions. The
constants are rules of thumb that keep the inputs near 1. They and the order of the columns are part
of every trained policy: to change one is to train again.
"""

from typing import NamedTuple

import numpy as np

from mfsolver.learning.arrays import Array
from mfsolver.methods.matac.holders import WAITING, holdings
from mfsolver.methods.matac.stops import StopState, StopTables, has_room, makespan_so_far

PAIR_INPUTS, PACKAGE_INPUTS, VEHICLE_INPUTS = 17, 8, 9

_CLOSE = 0.3  # Legs. A stop so near counts as at hand.
_FAR = 3.0  # Legs. The most for a nearest stop, and what stands in where there is none.
_NEVER = 99  # Legs until a package is done that is no vehicle's concern.
_LARGEST_INPUT = 6  # By pair and by vehicle, in either sign.
_AFFINITY_DECAY = 2  # Per leg between two packages.
_EMPTY_RUN = 0.5  # Legs that a waiting package is reckoned to take beside its own way.
_MOST_CARGO = 4  # Packages. With more on board, a vehicle looks the same.
_MOST_WORK = 8  # Legs for each vehicle, likewise.


class Affinities(NamedTuple):
    """(batch, packages, packages) from 0 to 1: how well a package combines with a waiting one."""

    alongside: Array
    before: Array
    after: Array


class Observation(NamedTuple):
    """The network's inputs, in float32.

    Attributes
    ----------
    pairs, packages, vehicles
        (batch, vehicles, packages, inputs), (batch, packages, inputs), (batch, vehicles, inputs).
    concerns
        (batch, vehicles, packages) 1 where the vehicle holds the package or may yet fetch it.
    """

    pairs: Array
    packages: Array
    vehicles: Array
    concerns: Array
    affinities: Affinities

    @property
    def lag(self) -> Array:
        """(batch, vehicles, packages) how much later than the quickest a vehicle would be done."""
        return self.pairs[..., 0]


def observe(tables: StopTables, state: StopState) -> Observation:
    demand = _Demand(tables, state)
    supply = _Supply(tables, state, demand)
    return Observation(
        pairs=_pair_inputs(tables, demand, supply),
        packages=_package_inputs(demand),
        vehicles=_vehicle_inputs(state, demand, supply),
        concerns=supply.concerns.astype("float32"),
        affinities=demand.affinities,
    )


class _Demand:
    """The packages, as (batch, packages), and the (batch, from, to) times between their stops."""

    def __init__(self, tables: StopTables, state: StopState) -> None:
        xp = state.at.__array_namespace__()
        count = state.holder.shape[1]
        self.pickups, self.dropoffs = slice(count), slice(count, 2 * count)
        self.pickup_to_pickup = tables.times[:, self.pickups, self.pickups]
        self.pickup_to_dropoff = tables.times[:, self.pickups, self.dropoffs]
        self.dropoff_to_pickup = tables.times[:, self.dropoffs, self.pickups]
        self.dropoff_to_dropoff = tables.times[:, self.dropoffs, self.dropoffs]

        self.is_waiting = state.holder == WAITING
        self.loads = tables.loads.astype("float32")
        self.own_way = xp.diagonal(self.pickup_to_dropoff, axis1=1, axis2=2)

        # Two packages share a ride well if both their ends are close. To follow one another, only
        # one leg counts, so that one is doubled.
        is_partner = self.is_waiting[:, None] & ~xp.eye(count, dtype=bool)
        pooling = self.pickup_to_pickup + self.dropoff_to_dropoff
        gaps = (pooling, 2 * self.dropoff_to_pickup, 2 * self.dropoff_to_pickup.mT)
        self.affinities = Affinities(*(xp.exp(-_AFFINITY_DECAY * gap) * is_partner for gap in gaps))
        self.nearest_to_pool = _nearest(pooling, is_partner)
        self.nearest_to_follow = _nearest(self.dropoff_to_pickup, is_partner)
        self.nearest_pickup = _nearest(self.pickup_to_pickup, is_partner)


class _Supply:
    """The vehicles, as (batch, vehicles) or (batch, vehicles, packages). Times count from now."""

    def __init__(self, tables: StopTables, state: StopState, demand: _Demand) -> None:
        xp = state.at.__array_namespace__()
        now = xp.where(state.active, state.ready, np.inf).min(axis=1, keepdims=True)
        self.busy = state.ready - now
        self.slack = makespan_so_far(tables, state)[:, None] - now  # (batch, 1)

        self.holds = holdings(state.holder, state.at.shape[1])
        self.cargo = self.holds.sum(axis=-1)
        self.concerns = self.holds | (demand.is_waiting[:, None] & state.active[..., None])

        reach = xp.take_along_axis(tables.times, state.at[..., None], axis=1)
        to_dropoff = reach[..., demand.dropoffs]
        self.to_next_stop = xp.where(self.holds, to_dropoff, reach[..., demand.pickups])
        # The mean way to the drop-offs of what is on board.
        self.errand = (self.holds * to_dropoff).sum(axis=-1) / xp.maximum(self.cargo, 1)


def _package_inputs(demand: _Demand) -> Array:
    xp = demand.is_waiting.__array_namespace__()
    return _columns(
        is_waiting=demand.is_waiting,
        own_way=demand.own_way,
        load=demand.loads,
        nearest_to_pool=demand.nearest_to_pool,
        nearest_to_follow=demand.nearest_to_follow,
        nearest_pickup=demand.nearest_pickup,
        partners_to_pool=xp.log1p(demand.affinities.alongside.sum(axis=-1)),
        partners_to_follow=xp.log1p(demand.affinities.before.sum(axis=-1)),
    )


def _vehicle_inputs(state: StopState, demand: _Demand, supply: _Supply) -> Array:
    xp = state.at.__array_namespace__()
    num_active = state.active.sum(axis=1, keepdims=True)
    num_waiting = demand.is_waiting.sum(axis=1, keepdims=True)
    work = (demand.is_waiting * (demand.own_way + _EMPTY_RUN)).sum(axis=1, keepdims=True)
    inputs = _columns(
        busy=xp.maximum(supply.busy, 0),
        load=(supply.holds * demand.loads[:, None]).sum(axis=-1),
        cargo=xp.minimum(supply.cargo, _MOST_CARGO),
        errand=supply.errand,
        is_active=state.active,
        slack=supply.slack,
        work_for_each=xp.minimum(work / num_active, _MOST_WORK) / 2,
        share_of_fleet=1 / num_active,
        nearness_of_end=2 / (1 + num_waiting),
    )
    return xp.clip(inputs, -_LARGEST_INPUT, _LARGEST_INPUT)


def _pair_inputs(tables: StopTables, demand: _Demand, supply: _Supply) -> Array:
    xp = supply.holds.__array_namespace__()
    holds, concerns, to_next_stop = supply.holds, supply.concerns, supply.to_next_stop
    busy, errand = supply.busy[..., None], supply.errand[..., None]
    own_way = demand.own_way[:, None]
    fits = holds | has_room(tables, holds)

    # The mean ways between each package's stops and the drop-offs of what a vehicle holds.
    share = (holds / xp.maximum(supply.cargo, 1)[..., None]).astype("float32")
    pickup_to_cargo = share @ demand.pickup_to_dropoff.mT
    dropoff_to_cargo = share @ demand.dropoff_to_dropoff.mT
    cargo_to_pickup = share @ demand.dropoff_to_pickup

    # When the package would be delivered: at once, or after the cargo if it does not fit.
    done_directly = busy + to_next_stop + own_way * ~holds
    done = xp.where(fits, done_directly, busy + errand + cargo_to_pickup + own_way)
    soonest = xp.where(concerns, done, _NEVER).min(axis=1, keepdims=True)
    latest = xp.where(concerns, done_directly, 0).max(axis=2, keepdims=True)
    home = tables.home[..., demand.dropoffs]

    inputs = _columns(
        lag=done - soonest,
        done_directly=done_directly,
        to_next_stop=to_next_stop,
        holds=holds,
        fits=fits,
        pickup_to_cargo=pickup_to_cargo,
        dropoff_to_cargo=dropoff_to_cargo,
        cargo_to_pickup=cargo_to_pickup,
        beyond_nearest_stop=to_next_stop - _nearest(to_next_stop, concerns & fits)[..., None],
        detour=to_next_stop + pickup_to_cargo - errand,
        home=home,
        growth_of_makespan=xp.maximum(done_directly + home - supply.slack[..., None], 0),
        is_at_hand=to_next_stop < _CLOSE,
        soonest=soonest,
        first_leg_to_next_stop=xp.minimum(to_next_stop, 1),
        next_pickup_once_delivered=holds * demand.nearest_to_follow[:, None],
        before_latest=done_directly - latest,
    )
    return xp.clip(inputs, -_LARGEST_INPUT, _LARGEST_INPUT)


def _nearest(times: Array, counts: Array) -> Array:
    """The least of the ``times`` that count, along the last axis."""
    xp = counts.__array_namespace__()
    return xp.minimum(xp.where(counts, times, _FAR).min(axis=-1), _FAR)


def _columns(**columns: Array) -> Array:
    """Stacks them along a new last axis, in the order given. Their names are for the reader."""
    arrays = list(columns.values())
    xp = arrays[0].__array_namespace__()
    return xp.stack(xp.broadcast_arrays(*arrays), axis=-1).astype("float32")
