"""What the policy sees. All of it is shares and scaled distances, so sizes and units drop out."""

from typing import NamedTuple

from mfsolver.learning.arrays import Array
from mfsolver.methods.meanfield.policy.network import CellObservation
from mfsolver.methods.meanfield.policy.scenario import TINY, Scenario
from mfsolver.methods.meanfield.policy.transport import BLUR, sinkhorn

_REACHES = (0.04, 0.2, 0.7)  # Of a cell's three neighbourhoods, in typical distances.
_SINKHORN_STEPS = 120
_MAX_RATIO = 2  # Ratios of two masses are cut off here, because quiet cells would make them huge.
_LEAST_UNIT = 1e-20  # A distance. All places may coincide.
_LEAST_MASS = 1e-30  # Of which a logarithm is taken.


class Survey(NamedTuple):
    """What the policy knows about a scenario before the first epoch.

    Attributes
    ----------
    geography
        (cells, 4) the ways from and to the depot, a vehicle's price, and the mean way to a pickup.
    first_pickups, last_dropoffs
        (cells,) where routes would begin and end, if their length did not matter.
    neighbourhoods
        (reaches, cells, cells) how near each cell is to each, from 0 to 1.
    """

    geography: Array
    first_pickups: Array
    last_dropoffs: Array
    neighbourhoods: Array
    horizon: Array

    @classmethod
    def of(cls, scenario: Scenario) -> "Survey":
        xp = scenario.demand.__array_namespace__()
        pickups, dropoffs = scenario.demand.sum(axis=1), scenario.demand.sum(axis=0)
        legs = _scaled_legs(scenario.distances, pickups, dropoffs)
        ends = _route_ends(legs, pickups, dropoffs, scenario.min_fleet)
        geography = xp.stack([legs.out, legs.home, ends.prices, legs.between @ pickups], axis=1)
        return cls(
            geography=xp.arcsinh(geography),  # It tames outlying cells, and keeps the sign.
            first_pickups=ends.first_pickups,
            last_dropoffs=ends.last_dropoffs,
            neighbourhoods=xp.stack([xp.exp(-legs.between / reach) for reach in _REACHES]),
            horizon=scenario.horizon,
        )


class _ScaledLegs(NamedTuple):
    between: Array  # (cells, cells)
    out: Array  # (cells,) from the depot.
    home: Array  # (cells,) to the depot.


class _RouteEnds(NamedTuple):
    first_pickups: Array
    last_dropoffs: Array
    prices: Array  # What a vehicle is worth in each cell, less the mean over all stops.


def _scaled_legs(distances: Array, pickups: Array, dropoffs: Array) -> _ScaledLegs:
    """In units of a typical distance. Cells without jobs get 0, so that padding changes nothing."""
    xp = pickups.__array_namespace__()
    is_visited = pickups + dropoffs > 0

    def beyond_shortest(legs: Array) -> Array:
        # Every route drives the shortest depot leg, so a far depot matters only by its direction.
        shortest = xp.where(is_visited, legs, xp.inf).min()
        return xp.where(is_visited, legs - shortest, 0)

    out, home = beyond_shortest(distances[-1, :-1]), beyond_shortest(distances[:-1, -1])
    between = xp.where(is_visited[:, None] & is_visited, distances[:-1, :-1], 0)
    random_link = dropoffs @ between @ pickups
    random_depot_leg = (out @ pickups + home @ dropoffs) / 2
    unit = (random_link + random_depot_leg) / 2 + _LEAST_UNIT
    return _ScaledLegs(between / unit, out / unit, home / unit)


def _route_ends(legs: _ScaledLegs, pickups: Array, dropoffs: Array, fleet: Array) -> _RouteEnds:
    """From one transport of all drop-offs to all pickups, with the ``fleet`` at the depot."""
    xp = pickups.__array_namespace__()
    corner = xp.zeros_like(legs.out[None, :1])
    links = xp.block([[legs.between, legs.home[:, None]], [legs.out[None], corner]])
    blur = BLUR * links.max() + TINY
    is_depot = xp.arange(len(links)) == len(pickups)
    stays_at_depot = is_depot[:, None] & is_depot
    kernel = xp.where(stays_at_depot, 0, xp.exp(-links / blur))
    supply, demand = xp.append(dropoffs, fleet), xp.append(pickups, fleet)
    u, v = sinkhorn(kernel, supply, demand, _SINKHORN_STEPS)

    from_depot = u[-1] * kernel[-1] * v[0]
    to_depot = u[:, 0] * kernel[:, -1] * v[0, -1]
    prices = blur * xp.log((kernel @ v[0])[:-1] + _LEAST_MASS)
    return _RouteEnds(from_depot[:-1], to_depot[:-1], prices - prices @ (pickups + dropoffs) / 2)


def observe_cells(
    survey: Survey, free: Array, waiting: Array, epochs_left: Array, on_road: Array
) -> CellObservation:
    """The network's view of the (cells,) ``free`` vehicles and the (cells, cells) ``waiting`` jobs.

    ``on_road`` is how many vehicles can still work.
    """
    xp = waiting.__array_namespace__()
    pickups, dropoffs = waiting.sum(axis=1), waiting.sum(axis=0)
    is_first = epochs_left == survey.horizon
    arriving = xp.where(is_first, survey.first_pickups, free)
    leaving = survey.last_dropoffs
    masses = xp.stack([pickups / epochs_left, dropoffs / epochs_left, arriving, leaving], axis=1)
    sizes = masses.sum(axis=1)

    # How those four masses compare, in the cell and in each neighbourhood. If alike, all are 0.
    smoothed = [masses, *(nearness @ masses for nearness in survey.neighbourhoods)]
    balances = [4 * mass / (mass.sum(axis=1, keepdims=True) + TINY) - 1 for mass in smoothed]
    # How much of a cell's work the vehicles that arrive, and the routes that end, lay claim to.
    claims = xp.stack([arriving / (pickups + TINY), leaving / (dropoffs + TINY)], axis=1)
    # How much more the fleet could do than it has to.
    slack = xp.minimum(on_road * epochs_left / (waiting.sum() + TINY), _MAX_RATIO) - 1
    overall = xp.stack([is_first, *_time_inputs(epochs_left, survey.horizon), slack])
    overall = overall.astype("float32")
    inputs = [
        survey.geography,
        *balances,
        xp.minimum(claims, _MAX_RATIO),
        xp.broadcast_to(overall, (len(sizes), len(overall))),
    ]
    return CellObservation(
        inputs=xp.concatenate(inputs, axis=1),
        averages=_averages(survey, waiting, sizes),
        shares=sizes / (sizes.sum() + TINY),
    )


def _time_inputs(epochs_left: Array, horizon: Array) -> list[Array]:
    """The time left on several scales, because the last few epochs differ the most."""
    xp = epochs_left.__array_namespace__()
    return [
        epochs_left == 2,
        epochs_left == 3,
        2 / epochs_left,
        xp.log(epochs_left) / 2,
        2 / horizon,
        epochs_left / horizon,
    ]


def _averages(survey: Survey, waiting: Array, sizes: Array) -> list[Array]:
    """Whom a cell listens to: where its jobs go, where they come from, and two neighbourhoods."""
    near, wide, _ = survey.neighbourhoods
    ties = (waiting, waiting.T, near * sizes, wide * sizes)
    return [tie / (tie.sum(axis=1, keepdims=True) + TINY) for tie in ties]
