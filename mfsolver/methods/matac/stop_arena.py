"""Random games at stops to train on. The one reward is minus the growth of the makespan."""

import jax
import jax.numpy as jnp
import numpy as np

from mfsolver.generators import generate_roadmap
from mfsolver.learning.arrays import random_weights
from mfsolver.learning.checkpoint import Weights
from mfsolver.methods.matac import scorer, stops
from mfsolver.methods.matac.episodes import Episodes, Opening, Turn
from mfsolver.methods.matac.holders import DONE, WAITING, all_delivered
from mfsolver.methods.matac.stops import StopState, StopTables
from mfsolver.model import RoadGraph, RoadNetwork
from mfsolver.model.arrays import Floats

# The mix of games is a rule of thumb, centred on the paper's experiments: 30 or 63 nodes, 4 or 5
# warehouses, 8 or 10 packages, and 3 vehicles that hold 2.
_NUM_MAPS = 300
_FIRST_MAP_SEED = 10**6  # Benchmarks and tests stay below it, so their maps are unseen.
_MAP_NODES = (24, 70)  # From, and up to but not including.
_NUM_SITES = 24  # The nodes of each map that games may use.
_MAX_PACKAGES, _MAX_VEHICLES = 10, 4  # Smaller games are padded to these.

# Each game draws one entry of each, so a repeated entry is a likelier one.
_PACKAGES = (5, 7, 8, 8, 9, 10, 10)
_VEHICLES = (1, 2, 2, 3, 3, 3, 3, 4, 4)
_WAREHOUSES = (1, 2, 3, 4, 4, 4, 5, 5, 14)
_DESTINATIONS = (3, 5, 10, 10, 10)
_DEPOTS = (1, _NUM_SITES, _NUM_SITES, _NUM_SITES, _NUM_SITES)
_PICKUP_SERVICE = (0, 0.12, 0.12, 0.25)  # In mean distances between sites.
_RETURNS_HOME = (False, False, False, True)
_LOAD = (1, 0.5, 0.5, 0.5, 0.5, 0.33, 0.25)  # Of each package, as a share of the capacity.
_NUM_DRAWS = 12  # The random keys that one game takes.


class StopArena:
    """Games on ``network``, or on generated maps. The mover is the only agent."""

    num_vehicles = _MAX_VEHICLES
    horizon = stops.longest_game(_MAX_PACKAGES, _MAX_VEHICLES)
    window = horizon
    discount = 1.0  # So the rewards add up to minus the makespan.

    def __init__(self, network: RoadNetwork | None) -> None:
        self._distances = jnp.asarray(_site_distances(network), jnp.float32)

    def initial_weights(self, key: jax.Array) -> Weights:
        rng = np.random.default_rng(np.asarray(jax.random.key_data(key)))
        return jax.device_put(random_weights(scorer.LAYERS, rng))

    def draw(self, key: jax.Array, batch: int) -> Opening:
        return jax.vmap(self._draw_one)(jax.random.split(key, batch))

    def turn(self, setting: StopTables, state: StopState) -> Turn:
        return Turn(
            allowed=stops.allowed_stops(setting, state)[:, None],
            vehicles=stops.mover(state)[:, None],
            is_over=all_delivered(state.holder),
        )

    def scores(self, weights: Weights, setting: StopTables, state: StopState) -> jax.Array:
        return scorer.scores(weights, setting, state)[:, None]

    def advance(
        self, setting: StopTables, state: StopState, actions: jax.Array
    ) -> tuple[StopState, jax.Array]:
        after = stops.go_to_stop(setting, state, actions[:, 0])
        reward = stops.makespan_so_far(setting, state) - stops.makespan_so_far(setting, after)
        return after, reward[:, None]

    def figures(self, episodes: Episodes) -> dict[str, jax.Array]:
        """The cost is the mean makespan, in typical legs."""
        return {"cost": -episodes.rewards.sum(axis=1).mean()}

    def _draw_one(self, key: jax.Array) -> Opening:
        """What a seed trains depends on the order of these draws."""
        keys = iter(jax.random.split(key, _NUM_DRAWS))
        packages, vehicles = jnp.arange(_MAX_PACKAGES), jnp.arange(_MAX_VEHICLES)
        first_start = 2 * _MAX_PACKAGES

        def one_of(options: tuple[float, ...]) -> jax.Array:
            return jax.random.choice(next(keys), jnp.array(options))

        # Warehouses are the first of the shuffled sites, and destinations the last.
        shuffled = jax.random.permutation(next(keys), _NUM_SITES)
        pickups = jax.random.randint(next(keys), packages.shape, 0, one_of(_WAREHOUSES))
        dropoffs = _NUM_SITES - 1 - packages % one_of(_DESTINATIONS)
        starts = jax.random.randint(next(keys), vehicles.shape, 0, one_of(_DEPOTS))
        sites = shuffled[jnp.concatenate([pickups, dropoffs, starts])]
        distances = jax.random.choice(next(keys), self._distances)[sites[:, None], sites]

        points = jnp.arange(len(sites))
        times = distances + jnp.where(points < _MAX_PACKAGES, one_of(_PICKUP_SERVICE), 0)
        must_return = (points < first_start) & one_of(_RETURNS_HOME)
        home = jnp.where(must_return, distances[:, first_start:].T, 0)
        # As in ``StopGame.unit``. The small term is for a map on which all sites coincide.
        unit = times[_MAX_PACKAGES:first_start, :_MAX_PACKAGES].mean() + 1e-6
        tables = StopTables(times / unit, home / unit, jnp.full(_MAX_PACKAGES, one_of(_LOAD)))

        holder = jnp.where(packages < one_of(_PACKAGES), WAITING, DONE)
        active = vehicles < one_of(_VEHICLES)
        state = StopState(first_start + vehicles, jnp.zeros(_MAX_VEHICLES), active, holder)
        return Opening(tables, state)


def _site_distances(network: RoadNetwork | None) -> Floats:
    """(maps, sites, sites) between random nodes, with a mean of 1 on each map."""
    rng = np.random.default_rng(0)
    sites = np.arange(_NUM_SITES)
    tables = []
    for seed in range(_FIRST_MAP_SEED, _FIRST_MAP_SEED + _NUM_MAPS):
        roads = network
        if roads is None:
            roads = generate_roadmap(0, seed=seed, nodes=int(rng.integers(*_MAP_NODES))).network()
        nodes = rng.choice(roads.core, _NUM_SITES, replace=len(roads.core) < _NUM_SITES)
        table = RoadGraph(roads, nodes).block(sites, sites)
        tables.append(table / (table.mean() or 1))
    return np.array(tables)
