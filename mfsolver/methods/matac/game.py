"""The Markov game of the MATAC paper's section 3.1: all vehicles act in every step.

An action is 0 to wait, ``1 + n`` to set out for the adjacent node ``n``, or ``1 + nodes + n`` to
load a package for node ``n``. The functions take one game; ``jax.vmap`` gives batches.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from mfsolver.errors import UnsupportedError
from mfsolver.methods.matac.stops import DONE, WAITING
from mfsolver.model import RoadNetwork

MAX_NODES = 512  # The encoder attends from every node to every node.
DELIVERY_REWARD = 0.5


class Map(NamedTuple):
    """``steps`` is (nodes, nodes), and 0 where there is no edge. ``points`` lie around ±1."""

    steps: jax.Array
    points: jax.Array

    @classmethod
    def of(cls, network: RoadNetwork, step_length: float = 1.0) -> "Map":
        """An edge of weight w takes ⌈w⌉ steps (section 2.1.4), in units of ``step_length``."""
        if len(network) > MAX_NODES:
            raise UnsupportedError(
                f"The map has {len(network):,} nodes, and the paper's policy takes up to "
                f"{MAX_NODES}. Use the improved recipe, which takes any map."
            )
        steps = np.zeros((len(network), len(network)), np.int32)
        taken = np.ceil(network.lengths / step_length).clip(1, np.iinfo(np.int32).max)
        steps[network.tails, network.heads] = taken
        points = network.points
        if points is None:
            points = np.random.default_rng(0).normal(size=(len(network), 2))
        points = (points - points.mean(axis=0)) / (2 * points.std(axis=0) + 1e-12)
        return cls(jnp.asarray(steps), jnp.asarray(points, jnp.float32))


class Packages(NamedTuple):
    origins: jax.Array
    destinations: jax.Array


class State(NamedTuple):
    """Each vehicle is ``elapsed`` steps along an edge, or at a node if its two ends are one."""

    source: jax.Array
    target: jax.Array
    elapsed: jax.Array
    holder: jax.Array


def start(nodes: jax.Array, num_packages: int) -> State:
    return State(nodes, nodes, jnp.zeros_like(nodes), jnp.full(num_packages, WAITING, nodes.dtype))


def allowed(roads: Map, packages: Packages, state: State, capacity: int) -> jax.Array:
    """(vehicles, 1 + 2 nodes)."""
    is_free = (state.source == state.target)[:, None]
    has_room = _holds(state).sum(axis=1, keepdims=True) < capacity
    at_hand = (packages.origins == state.source[:, None]) & (state.holder == WAITING)
    loadable = at_hand @ jax.nn.one_hot(packages.destinations, len(roads.steps)) > 0
    moves = roads.steps[state.source] > 0
    return jnp.hstack([jnp.ones_like(is_free), moves & is_free, loadable & is_free & has_room])


def step(
    roads: Map, packages: Packages, state: State, actions: jax.Array, horizon: int
) -> tuple[State, jax.Array]:
    """The next state and each vehicle's reward, for allowed actions.

    If several vehicles load the same package, the first gets it, and the others lose the step.
    """
    size, holder = len(roads.steps), state.holder
    for vehicle in range(len(actions)):
        wanted = (packages.destinations == actions[vehicle] - 1 - size) & (holder == WAITING)
        wanted &= packages.origins == state.source[vehicle]
        holder = jnp.where(wanted & (jnp.cumsum(wanted) == 1), vehicle, holder)
    target = jnp.where((actions >= 1) & (actions <= size), actions - 1, state.target)
    has_arrived = state.elapsed + 1 >= roads.steps[state.source, target]
    source = jnp.where(has_arrived, target, state.source)
    moved = State(source, target, jnp.where(has_arrived, 0, state.elapsed + 1), holder)
    loads = _holds(moved) & ~_holds(state)
    unloads = _holds(moved) & has_arrived[:, None] & (packages.destinations == source[:, None])
    rewards = DELIVERY_REWARD * (loads.sum(axis=1) + unloads.sum(axis=1)) - 1 / horizon
    return moved._replace(holder=jnp.where(unloads.any(axis=0), DONE, holder)), rewards


def _holds(state: State) -> jax.Array:
    return state.holder == jnp.arange(len(state.source))[:, None]
