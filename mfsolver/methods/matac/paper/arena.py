"""Random episodes of the Markov game on one map, to train on."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from mfsolver.learning.arrays import Array
from mfsolver.learning.checkpoint import Weights
from mfsolver.methods.matac.episodes import Episodes, Opening, Turn
from mfsolver.methods.matac.holders import DONE, all_delivered
from mfsolver.methods.matac.paper.encoder import MarkovEncoder
from mfsolver.methods.matac.paper.game import (
    MarkovMap,
    MarkovState,
    Packages,
    markov_actions,
    markov_step,
)
from mfsolver.methods.matac.paper.map_tie import median_edge
from mfsolver.model import RoadNetwork
from mfsolver.model.arrays import Ints

# Rules of thumb. The horizon, T_max, is 109 steps on 30 nodes, where the paper's greedy plans take
# 33 to 41 (table 1).
_STEPS_PER_ROOT_NODE = 20
_SHORT_EDGE = 4  # Steps. Where the median edge takes more, episodes are longer in proportion.
_STEPS_PER_PACKAGE_LEFT = 10  # What validation charges for an unfinished episode.

_NUM_WAREHOUSES, _NUM_DESTINATIONS = 4, 8  # Where a map marks none: as on the paper's small maps.


class MarkovArena:
    """Each episode puts the vehicles anywhere, and a package for each destination in a warehouse.

    Every vehicle is an agent in every step.
    """

    window = 8  # A rule of thumb, as is the discount.
    discount = 0.95

    def __init__(
        self, network: RoadNetwork, step_length: float, vehicles: int, capacity: int
    ) -> None:
        self.map = MarkovMap.of(network, step_length)
        self.num_vehicles = vehicles
        stretch = max(median_edge(network) / step_length / _SHORT_EDGE, 1)
        self.horizon = int(_STEPS_PER_ROOT_NODE * len(network) ** 0.5 * stretch)
        self._capacity = capacity
        self._encoder = MarkovEncoder(capacity)
        self._initialise = jax.jit(self._encoder.init)
        self._core = network.core
        self._warehouses, self._destinations = _warehouses_and_destinations(network)

    def initial_weights(self, key: jax.Array) -> Weights:
        # Flax looks only at the shapes of a game.
        destinations = jnp.asarray(self._destinations)
        packages = Packages(destinations, destinations)
        state = MarkovState.at(jnp.zeros(self.num_vehicles, int), len(destinations))
        return flatten_dict(self._initialise(key, self.map, packages, state)["params"], sep="/")

    def draw(self, key: jax.Array, batch: int) -> Opening:
        origin_key, start_key = jax.random.split(key)
        num_packages = len(self._destinations)
        shape = (batch, num_packages)
        origins = jax.random.choice(origin_key, jnp.asarray(self._warehouses), shape)
        starts = jax.random.choice(start_key, jnp.asarray(self._core), (batch, self.num_vehicles))
        packages = Packages(origins, jnp.broadcast_to(self._destinations, shape))
        states = jax.vmap(partial(MarkovState.at, num_packages=num_packages))(starts)
        return Opening(packages, states)

    def turn(self, setting: Packages, state: MarkovState) -> Turn:
        actions = partial(markov_actions, self.map, capacity=self._capacity)
        return Turn(
            allowed=jax.vmap(actions)(setting, state),
            vehicles=jnp.broadcast_to(jnp.arange(self.num_vehicles), state.source.shape),
            is_over=all_delivered(state.holder),
        )

    def scores(self, weights: Weights, setting: Packages, state: MarkovState) -> Array:
        variables = {"params": unflatten_dict(weights, sep="/")}
        return jax.vmap(partial(self._encoder.apply, variables, self.map))(setting, state)

    def advance(
        self, setting: Packages, state: MarkovState, actions: jax.Array
    ) -> tuple[MarkovState, jax.Array]:
        step = partial(markov_step, self.map, horizon=self.horizon)
        return jax.vmap(step)(setting, state, actions)

    def figures(self, episodes: Episodes) -> dict[str, jax.Array]:
        """The cost is the mean makespan in steps, with a charge for the packages left."""
        left = (episodes.states.holder != DONE).sum(axis=2)  # (episodes, states)
        steps = (left[:, :-1] > 0).sum(axis=1)
        left_at_end = left[:, -1]
        cost = steps + _STEPS_PER_PACKAGE_LEFT * left_at_end
        return {"cost": cost.mean(), "packages left": left_at_end.mean()}


def _warehouses_and_destinations(network: RoadNetwork) -> tuple[Ints, Ints]:
    """Those that the map marks, or else some at random."""
    roles = np.asarray(network.roles)
    warehouses = np.flatnonzero(roles == "warehouse")
    destinations = np.flatnonzero(roles == "destination")
    if len(warehouses) and len(destinations):
        return warehouses, destinations
    wanted = _NUM_WAREHOUSES + _NUM_DESTINATIONS
    chosen = np.random.default_rng(0).permutation(network.core)[:wanted]
    num_warehouses = max(len(chosen) * _NUM_WAREHOUSES // wanted, 1)
    return chosen[:num_warehouses], chosen[num_warehouses:]
