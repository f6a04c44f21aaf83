"""Random scenarios to train on: the paper's, and ones that look like real trip tables.

The ranges are rules of thumb, and the shipped weights were trained on them. Maps lie around
[-1, 1]². A seed gives the same weights only as long as the draws keep their order.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from mfsolver.methods.meanfield.policy.scenario import Scenario

_PAPER_SHARE = 0.4  # Of the scenarios. They have uniform cells, and demand from a flat Dirichlet.
_CENTRAL_DEPOT_SHARE = 0.6  # The other depots are anywhere, up to a little outside the map.
_DEPOT_RANGE = (-1.5, 1.5)
_FLEET_RANGE = (0.5, 3.0)  # The most vehicles over the least. Draws below 1 leave none to spare.

_NUM_DISTRICTS = 4
_LOG_SIZE_SPREAD = 1.5  # Of the districts' shares of the cells.
_LOG_RADIUS_RANGE = (-3.5, 0.0)  # From towns far apart to one sprawl.

_LOG_BUSY_RANGE = (0, 1.2)  # Of the spread between busy and quiet cells.
_LOG_TRIP_RANGE = (-1.0, 2.5)  # Of the length of a trip, in radii of a district.
_NOISE_POWER_RANGE = (0, 2)

_MAX_DRAWS = 20


class ScenarioSize(NamedTuple):
    """The number of cells, of which about a third or more have jobs, and the horizon's range."""

    num_cells: int
    min_epochs: int
    max_epochs: int


class _Draws:
    """Random arrays, each from the next part of one key."""

    def __init__(self, key: jax.Array) -> None:
        self._keys = iter(jax.random.split(key, _MAX_DRAWS))

    def uniform(self, low: float = 0, high: float = 1, shape: tuple[int, ...] = ()) -> jax.Array:
        return jax.random.uniform(next(self._keys), shape, minval=low, maxval=high)

    def normal(self, *shape: int) -> jax.Array:
        return jax.random.normal(next(self._keys), shape)

    def exponential(self, *shape: int) -> jax.Array:
        return jax.random.exponential(next(self._keys), shape)

    def categorical(self, logits: jax.Array, count: int) -> jax.Array:
        return jax.random.categorical(next(self._keys), logits, shape=(count,))


class _RandomMap(NamedTuple):
    distances: jax.Array  # (cells + 1, cells + 1) with the depot last.
    radius: jax.Array  # Of a district.


def random_scenario(key: jax.Array, size: ScenarioSize) -> Scenario:
    """Both sorts are drawn and one is kept, because a batch that is compiled cannot branch."""
    draw, num_cells = _Draws(key), size.num_cells
    like_paper = draw.uniform() < _PAPER_SHARE
    is_used = jnp.arange(num_cells) < draw.uniform(num_cells / 3, num_cells)
    layout = _random_map(draw, num_cells, like_paper)
    demand = _random_demand(draw, layout, like_paper)
    demand = jnp.where(is_used[:, None] & is_used, demand, 0)

    horizon = jnp.floor(draw.uniform(size.min_epochs, size.max_epochs + 1))
    spare = jnp.maximum(draw.uniform(*_FLEET_RANGE), 1)
    min_fleet, max_fleet = jnp.array([1, spare]) / horizon
    return Scenario(layout.distances, demand / demand.sum(), horizon, min_fleet, max_fleet)


def _random_map(draw: _Draws, num_cells: int, like_paper: jax.Array) -> _RandomMap:
    district_of_cell = draw.categorical(_LOG_SIZE_SPREAD * draw.normal(_NUM_DISTRICTS), num_cells)
    radius = jnp.exp(draw.uniform(*_LOG_RADIUS_RANGE))
    districts = draw.uniform(-1, 1, (_NUM_DISTRICTS, 2))
    in_districts = districts[district_of_cell] + radius * draw.normal(num_cells, 2)
    cells = jnp.where(like_paper, draw.uniform(-1, 1, (num_cells, 2)), in_districts)

    central = jnp.where(like_paper, 0, cells[0] + radius * draw.normal(2) / 2)
    is_central = draw.uniform() < _CENTRAL_DEPOT_SHARE
    depot = jnp.where(is_central, central, draw.uniform(*_DEPOT_RANGE, (2,)))
    points = jnp.vstack([cells, depot])
    return _RandomMap(jnp.linalg.norm(points[:, None] - points, axis=-1), radius)


def _random_demand(draw: _Draws, layout: _RandomMap, like_paper: jax.Array) -> jax.Array:
    """A gravity model: busy and quiet cells, some imbalance, and a liking for short trips."""
    between = layout.distances[:-1, :-1]
    num_cells = len(between)
    busy = draw.uniform(*_LOG_BUSY_RANGE) * draw.normal(num_cells)
    lean = draw.uniform() ** 2 * draw.normal(num_cells)  # Towards pickups, and mostly slight.
    trip = layout.radius * jnp.exp(draw.uniform(*_LOG_TRIP_RANGE))
    gravity = jnp.exp((busy + lean)[:, None] + (busy - lean) - between / trip)
    noise = draw.exponential(num_cells, num_cells)  # Over its sum, that is a flat Dirichlet.
    return jnp.where(like_paper, noise, gravity * noise ** draw.uniform(*_NOISE_POWER_RANGE))
