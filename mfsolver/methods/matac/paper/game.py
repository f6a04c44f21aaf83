"""The Markov game of the paper's section 3.1: all vehicles act in every step.

An action is 0 to wait, ``1 + n`` to set out for the adjacent node ``n``, or ``1 + nodes + n`` to
load a package for node ``n``. Unloading takes no action. The functions take one game, and
``jax.vmap`` gives batches, so masks stand for conditions.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from mfsolver.errors import UnsupportedError
from mfsolver.methods.matac.holders import DONE, WAITING, holdings
from mfsolver.model import RoadNetwork

_MAX_NODES = 512  # The encoder attends from every node to every node.
_DELIVERY_REWARD = 0.5  # For loading or unloading a package (equation 4).


class MarkovMap(NamedTuple):
    """A road network in whole steps.

    Attributes
    ----------
    steps
        (nodes, nodes) to drive each edge, and 0 where there is none.
    points
        (nodes, 2) coordinates, which mostly lie within ±1.
    """

    steps: jax.Array
    points: jax.Array

    @classmethod
    def of(cls, network: RoadNetwork, step_length: float = 1.0) -> "MarkovMap":
        """An edge of weight w takes ⌈w⌉ steps (section 2.1.4), in units of ``step_length``."""
        if len(network) > _MAX_NODES:
            raise UnsupportedError(
                f"The map has {len(network):,} nodes, and the paper's policy takes up to "
                f"{_MAX_NODES}. Use the improved recipe, which takes any map."
            )
        steps = np.zeros((len(network), len(network)), np.int32)
        taken = np.ceil(network.lengths / step_length).clip(1, np.iinfo(np.int32).max)
        steps[network.tails, network.heads] = taken
        points = network.points
        if points is None:  # The encoder only needs to tell the nodes apart.
            points = np.random.default_rng(0).normal(size=(len(network), 2))
        points = (points - points.mean(axis=0)) / (2 * points.std(axis=0) + 1e-12)
        return cls(jnp.asarray(steps), jnp.asarray(points, jnp.float32))

    @property
    def num_nodes(self) -> int:
        return len(self.steps)

    @property
    def first_load_action(self) -> int:
        """The action that loads a package for node 0."""
        return 1 + self.num_nodes


class Packages(NamedTuple):
    """(packages,) nodes."""

    origins: jax.Array
    destinations: jax.Array


class MarkovState(NamedTuple):
    """Where the vehicles and the packages are.

    Attributes
    ----------
    source, target, elapsed
        (vehicles,) each is so many steps along that edge, or at a node if the two ends are one.
    holder
        (packages,) a vehicle, ``WAITING`` or ``DONE``.
    """

    source: jax.Array
    target: jax.Array
    elapsed: jax.Array
    holder: jax.Array

    @classmethod
    def at(cls, nodes: jax.Array, num_packages: int) -> "MarkovState":
        """The first state, with a vehicle at each of ``nodes``."""
        holder = jnp.full(num_packages, WAITING, nodes.dtype)
        return cls(nodes, nodes, jnp.zeros_like(nodes), holder)

    @property
    def holds(self) -> jax.Array:
        """(vehicles, packages) what is on board."""
        return holdings(self.holder, len(self.source))


def markov_actions(
    roads: MarkovMap, packages: Packages, state: MarkovState, capacity: int
) -> jax.Array:
    """(vehicles, 1 + 2 nodes) which are allowed. On an edge, to wait is to drive on."""
    is_at_node = (state.source == state.target)[:, None]
    has_room = state.holds.sum(axis=1, keepdims=True) < capacity
    is_at_hand = (packages.origins == state.source[:, None]) & (state.holder == WAITING)
    is_in_stock = is_at_hand @ jax.nn.one_hot(packages.destinations, roads.num_nodes) > 0
    may_wait = jnp.ones_like(is_at_node)
    may_move = (roads.steps[state.source] > 0) & is_at_node
    may_load = is_in_stock & is_at_node & has_room
    return jnp.hstack([may_wait, may_move, may_load])


def markov_step(
    roads: MarkovMap, packages: Packages, state: MarkovState, actions: jax.Array, horizon: int
) -> tuple[MarkovState, jax.Array]:
    """The next state and each vehicle's reward (equations 3 and 4), for allowed actions."""
    sets_out = (actions >= 1) & (actions < roads.first_load_action)
    target = jnp.where(sets_out, actions - 1, state.target)
    has_arrived = state.elapsed + 1 >= roads.steps[state.source, target]
    moved = MarkovState(
        source=jnp.where(has_arrived, target, state.source),
        target=target,
        elapsed=jnp.where(has_arrived, 0, state.elapsed + 1),
        holder=_after_loading(roads, packages, state, actions),
    )
    loads = moved.holds & ~state.holds
    unloads = moved.holds & has_arrived[:, None] & (packages.destinations == moved.source[:, None])
    rewards = _DELIVERY_REWARD * (loads.sum(axis=1) + unloads.sum(axis=1)) - 1 / horizon
    return moved._replace(holder=jnp.where(unloads.any(axis=0), DONE, moved.holder)), rewards


def _after_loading(
    roads: MarkovMap, packages: Packages, state: MarkovState, actions: jax.Array
) -> jax.Array:
    """The holders. If several vehicles load one package, the first gets it and the rest nothing."""
    holder = state.holder
    for vehicle in range(len(actions)):
        destination = actions[vehicle] - roads.first_load_action  # Negative for other actions.
        is_at_hand = (packages.origins == state.source[vehicle]) & (holder == WAITING)
        is_wanted = is_at_hand & (packages.destinations == destination)
        is_first = is_wanted & (jnp.cumsum(is_wanted) == 1)
        holder = jnp.where(is_first, vehicle, holder)
    return holder
