"""What MATAC and MADQN train on: the paper's game on one map, or the game at stops on any."""

import hashlib
from collections.abc import Mapping
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from mfsolver.errors import InputError, alert
from mfsolver.generators import generate_roadmap
from mfsolver.io.maps.roads import read_roads
from mfsolver.learning.arrays import random_weights
from mfsolver.learning.checkpoint import Weights
from mfsolver.methods.matac import game, scorer, stops
from mfsolver.methods.matac.encoder import Network
from mfsolver.methods.matac.learner import Episodes, Trainer
from mfsolver.model import RoadGraph, RoadNetwork

_NUM_MAPS, _NUM_POINTS = 300, 24  # In the pool that the game at stops draws from.
_NUM_PACKAGES = 10
_SHORT_EDGE = 4  # Steps. Where the median edge takes more, episodes are longer in proportion.
_LONG_EDGE = 20  # Where it takes more than this, a discount of 0.95 hides the next reward.


class StopArena:
    """Random fleets and packages. The one reward is minus the growth of the makespan."""

    num_vehicles, discount = 4, 1.0
    horizon = window = 2 * _NUM_PACKAGES + num_vehicles - 1

    def __init__(self, network: RoadNetwork | None) -> None:
        rng, tables = np.random.default_rng(0), []
        for seed in range(10**6, 10**6 + _NUM_MAPS):
            roads = (
                network or generate_roadmap(0, seed=seed, nodes=int(rng.integers(24, 70))).network()
            )
            used = rng.choice(roads.core, _NUM_POINTS, replace=len(roads.core) < _NUM_POINTS)
            table = RoadGraph(roads, used).block(*[np.arange(_NUM_POINTS)] * 2)
            tables.append(table / (table.mean() or 1))
        self._tables = jnp.asarray(np.array(tables), jnp.float32)

    def initial_weights(self, key: jax.Array) -> Weights:
        rng = np.random.default_rng(np.asarray(jax.random.key_data(key)))
        return jax.device_put(random_weights(scorer.LAYERS, rng))

    def reset(self, key: jax.Array, batch: int) -> tuple[stops.Problem, stops.State]:
        return jax.vmap(self._draw)(jax.random.split(key, batch))

    def look(self, setting: Any, state: Any) -> tuple[jax.Array, jax.Array, jax.Array]:
        allowed = stops.allowed(setting, state)[:, None]
        return allowed, stops.mover(state)[:, None], stops.is_over(state)

    def scores(self, weights: Weights, setting: Any, state: Any) -> jax.Array:
        return scorer.scores(weights, setting, state)[:, None]

    def step(self, setting: Any, state: Any, actions: jax.Array) -> tuple[Any, jax.Array]:
        after = stops.step(setting, state, actions[:, 0])
        return after, (stops.span(setting, state) - stops.span(setting, after))[:, None]

    def figures(self, episodes: Episodes) -> dict[str, jax.Array]:
        return {"cost": -episodes.rewards.sum(axis=1).mean()}

    def _draw(self, key: jax.Array) -> tuple[stops.Problem, stops.State]:
        keys, count, fleet = iter(jax.random.split(key, 12)), _NUM_PACKAGES, self.num_vehicles

        def pick(*options: float) -> jax.Array:
            return jax.random.choice(next(keys), jnp.array(options))

        order = jax.random.permutation(next(keys), _NUM_POINTS)
        pickups = jax.random.randint(next(keys), (count,), 0, pick(1, 2, 3, 4, 4, 4, 5, 5, 14))
        dropoffs = _NUM_POINTS - 1 - jnp.arange(count) % pick(3, 5, count, count, count)
        starts = jax.random.randint(next(keys), (fleet,), 0, pick(1, *[_NUM_POINTS] * 4))
        points = order[jnp.concatenate([pickups, dropoffs, starts])]
        table = jax.random.choice(next(keys), self._tables)[points[:, None], points]
        is_pickup, is_stop = (jnp.arange(len(points)) < limit for limit in (count, 2 * count))
        times = table + pick(0, 0.12, 0.12, 0.25) * is_pickup
        home = table[:, 2 * count :].T * is_stop * pick(0, 0, 0, 1)
        unit = times[count : 2 * count, :count].mean() + 1e-6
        loads = jnp.full(count, pick(1, 0.5, 0.5, 0.5, 0.5, 0.33, 0.25))
        holder = jnp.where(
            jnp.arange(count) < pick(5, 7, 8, 8, 9, 10, 10), stops.WAITING, stops.DONE
        )
        active = jnp.arange(fleet) < pick(1, 2, 2, 3, 3, 3, 3, 4, 4)
        first = stops.State(2 * count + jnp.arange(fleet), jnp.zeros(fleet), active, holder)
        return stops.Problem(times / unit, home / unit, loads), first


class PaperArena:
    """One map. Each episode puts the vehicles anywhere, and the packages in random warehouses."""

    window, discount = 8, 0.95

    def __init__(
        self, network: RoadNetwork, step_length: float, vehicles: int, capacity: int
    ) -> None:
        self.map, self.num_vehicles = game.Map.of(network, step_length), vehicles
        self._capacity, self._network, self._core = capacity, Network(capacity), network.core
        stretch = max(_median_edge(network) / step_length / _SHORT_EDGE, 1)
        self.horizon = int(20 * len(network) ** 0.5 * stretch)
        self._warehouses, self._destinations = _sites(network)

    def initial_weights(self, key: jax.Array) -> Weights:
        one = jax.tree.map(lambda x: x[0], self.reset(key, 1))
        return flatten_dict(jax.jit(self._network.init)(key, self.map, *one)["params"], sep="/")

    def reset(self, key: jax.Array, batch: int) -> tuple[game.Packages, game.State]:
        keys, shape = jax.random.split(key), (batch, len(self._destinations))
        origins = jax.random.choice(keys[0], jnp.asarray(self._warehouses), shape)
        starts = jax.random.choice(keys[1], jnp.asarray(self._core), (batch, self.num_vehicles))
        packages = game.Packages(origins, jnp.broadcast_to(self._destinations, shape))
        return packages, jax.vmap(partial(game.start, num_packages=shape[1]))(starts)

    def look(self, setting: Any, state: Any) -> tuple[jax.Array, jax.Array, jax.Array]:
        allowed = jax.vmap(partial(game.allowed, self.map, capacity=self._capacity))(setting, state)
        vehicles = jnp.broadcast_to(jnp.arange(self.num_vehicles), state.source.shape)
        return allowed, vehicles, stops.is_over(state)

    def scores(self, weights: Weights, setting: Any, state: Any) -> Any:
        variables = {"params": unflatten_dict(weights, sep="/")}
        return jax.vmap(partial(self._network.apply, variables, self.map))(setting, state)

    def step(self, setting: Any, state: Any, actions: jax.Array) -> tuple[Any, jax.Array]:
        return jax.vmap(partial(game.step, self.map, horizon=self.horizon))(setting, state, actions)

    def figures(self, episodes: Episodes) -> dict[str, jax.Array]:
        left = (episodes.states.holder != stops.DONE).sum(axis=2)
        steps = (left[:, :-1] > 0).sum(axis=1)
        return {"cost": (steps + 10 * left[:, -1]).mean(), "packages left": left[:, -1].mean()}


def tied_step_length(network: RoadNetwork, settings: Mapping[str, Any]) -> float | None:
    """The step length of a checkpoint with these settings, or ``None`` if its map is another."""
    stated = settings.get("step_length")
    for length in [stated] if stated else [1.0, _coarse_step_length(network)]:
        if _fingerprint(network, length) == settings["map"]:
            return length
    return None


def trainer(
    kind: str, roads: str | None, weight: str | None, batch: int, learning_rate: float, **paper: Any
) -> Trainer:
    """The trainer of a recipe in :data:`mfsolver.training.RECIPES`."""
    network = None if roads is None else read_roads(roads, weight)
    if not kind.endswith("-paper"):
        return Trainer(StopArena(network), kind == "matac", batch, learning_rate)
    if network is None:
        raise InputError("The paper's recipe learns one map. Give it with --roads.")
    if paper["map"] is None:
        step_length = _first_step_length(network, paper["step_length"])
    elif resumed := tied_step_length(network, paper):
        step_length = resumed
    else:
        raise InputError(f"{roads} has changed since this run began. Choose another output.")
    arena = PaperArena(network, step_length, paper["vehicles"], paper["capacity"])
    tied = Trainer(arena, kind == "matac-paper", batch, learning_rate)
    tied.settings = {"map": _fingerprint(network, step_length), "step_length": step_length}
    return tied


def _first_step_length(network: RoadNetwork, given: float | None) -> float:
    """The paper's, which is 1, unless another is given or the edges are far too long for it."""
    steps, coarse = _median_edge(network) / (given or 1.0), _coarse_step_length(network)
    if steps <= _LONG_EDGE:
        return float(given or 1.0)
    fault = f"The median edge would take {steps:,.0f} steps, and the limit is {_LONG_EDGE}."
    if given:
        raise InputError(f"{fault} Give a longer --step-length, such as {coarse:.3g}.")
    message = f"{fault} A step is {coarse:.6g} long instead of 1 (set --step-length)."
    alert(message)
    return coarse


def _coarse_step_length(network: RoadNetwork) -> float:
    return _median_edge(network) / 2 or 1.0


def _median_edge(network: RoadNetwork) -> float:
    return float(np.median(network.lengths)) if len(network.lengths) else 0.0


def _fingerprint(network: RoadNetwork, step_length: float) -> str:
    """What a policy of the paper's recipe is tied to."""
    steps = np.asarray(game.Map.of(network, step_length).steps)
    return hashlib.sha256(steps.tobytes()).hexdigest()[:16]


def _sites(network: RoadNetwork) -> list[np.ndarray]:
    """The warehouses and the destinations that the map marks, or else some at random."""
    sites = [
        np.flatnonzero(np.asarray(network.roles) == role) for role in ("warehouse", "destination")
    ]
    if all(map(len, sites)):
        return sites
    chosen = np.random.default_rng(0).permutation(network.core)[:12]
    return np.split(chosen, [max(len(chosen) // 3, 1)])
