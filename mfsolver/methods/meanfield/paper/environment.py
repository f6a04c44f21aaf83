"""The paper's decision process, in the limit (equations 2 to 4) and with N vehicles.

The depot is one more cluster, the last. An action is the matrix T: where the vehicles of each
cluster go. A vehicle takes a job along if one is waiting for that move.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

RATIO, HORIZON = 5.0, 15  # R and C in pretraining.
DELIVERY_REWARD, MISS_COST, COMPLETION_BONUS = 50.0, 30.0, 5.0


class State(NamedTuple):
    """Attributes
    ----------
    distances
        (clusters + 1, clusters + 1), which no step changes.
    ratio
        Jobs per vehicle, R.
    vehicles, waiting
        μ as shares of the fleet, and ν as shares of all jobs.
    driven
        Distance per vehicle so far.
    """

    distances: jax.Array
    ratio: jax.Array
    vehicles: jax.Array
    waiting: jax.Array
    epoch: jax.Array
    driven: jax.Array
    is_over: jax.Array


def reset(distances: jax.Array, demand: jax.Array, ratio: float | jax.Array = RATIO) -> State:
    """All vehicles at the depot, and the (clusters, clusters) ``demand`` waiting."""
    vehicles = jax.nn.one_hot(len(demand), len(distances))
    start = (jnp.int32(0), jnp.float32(0), jnp.bool_(False))
    return State(distances, jnp.float32(ratio), vehicles, jnp.pad(demand, (0, 1)), *start)


def random_start(key: jax.Array, num_clusters: int) -> State:
    """Uniform centres around a depot at the origin, and demand from a flat Dirichlet."""
    for_points, for_demand = jax.random.split(key)
    centres = jax.random.uniform(for_points, (num_clusters, 2), minval=-1, maxval=1)
    points = jnp.vstack([centres, jnp.zeros(2)])
    demand = jax.random.exponential(for_demand, (num_clusters, num_clusters))
    return reset(jnp.linalg.norm(points[:, None] - points, axis=-1), demand / demand.sum())


def step(state: State, moves: jax.Array, horizon: int = HORIZON) -> tuple[State, jax.Array]:
    """The next state of the limit model, and the reward."""
    return _advance(state, state.vehicles[:, None] * moves, horizon, resolution=0.0)


def finite_step(
    state: State, moves: jax.Array, key: jax.Array, num_vehicles: int | jax.Array, horizon: int
) -> tuple[State, jax.Array]:
    """Each of the vehicles draws its own move. They are alike, so only the counts are kept."""
    present = jnp.round(state.vehicles * num_vehicles)
    flows = jax.random.multinomial(key, present, moves) / num_vehicles
    return _advance(state, flows, horizon, resolution=0.01 / (num_vehicles * state.ratio))


def _advance(
    state: State, flows: jax.Array, horizon: int, resolution: float | jax.Array
) -> tuple[State, jax.Array]:
    waiting = state.waiting - flows / state.ratio
    waiting = jnp.where(waiting > resolution, waiting, 0)
    vehicles, left = flows.sum(axis=0), waiting.sum()
    is_over = (left == 0) | (state.epoch + 1 >= horizon)
    driven = (flows * state.distances).sum() + is_over * (vehicles @ state.distances[:, -1])
    reward = DELIVERY_REWARD * (state.waiting.sum() - left) - driven
    reward += COMPLETION_BONUS * (left == 0) - MISS_COST * left * is_over
    after = State(
        state.distances,
        state.ratio,
        vehicles,
        waiting,
        state.epoch + 1,
        state.driven + driven,
        is_over,
    )
    kept = jax.tree.map(lambda old, new: jnp.where(state.is_over, old, new), state, after)
    return kept, reward * ~state.is_over


def total_distance(state: State) -> jax.Array:
    """Per vehicle, at the end of an episode, with a round trip for each job that is left."""
    distances = state.distances
    round_trips = distances[-1, :, None] + distances + distances[:, -1]
    return state.driven + state.ratio * (state.waiting * round_trips).sum()
