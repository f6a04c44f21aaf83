"""The paper's decision process, in the limit (equations 2 to 4) and with N vehicles.

The depot is one more cluster, the last. An action is the matrix T: where the vehicles of each
cluster go. A vehicle takes a job along if one is waiting for that move.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

# Section 4.1.
RATIO = 5.0  # R, the jobs per vehicle in pretraining.
HORIZON = 15  # C, the epochs in pretraining.
DELIVERY_REWARD = 50.0  # c_d, for delivering all jobs.
MISS_COST = 30.0  # c_miss, for leaving all of them.
COMPLETION_BONUS = 5.0  # r_bonus

_ROUNDING = 0.01  # Jobs. With whole vehicles, less than this can only be left by rounding.


class MeanFieldState(NamedTuple):
    """One scenario, at the start of an epoch.

    Attributes
    ----------
    distances
        (clusters + 1, clusters + 1), which no step changes.
    ratio
        Jobs per vehicle, R.
    vehicles, waiting
        μ as shares of the fleet, and ν as shares of all jobs.
    driven
        Distance per vehicle so far.
    is_over
        Whether all jobs are done or the horizon is reached. Steps then change nothing.
    """

    distances: jax.Array
    ratio: jax.Array
    vehicles: jax.Array
    waiting: jax.Array
    epoch: jax.Array
    driven: jax.Array
    is_over: jax.Array


def start_at_depot(distances: jax.Array, demand: jax.Array, ratio: float = RATIO) -> MeanFieldState:
    """All vehicles at the depot, and the (clusters, clusters) ``demand`` waiting."""
    return MeanFieldState(
        distances=distances,
        ratio=jnp.float32(ratio),
        vehicles=jax.nn.one_hot(len(demand), len(distances)),
        waiting=jnp.pad(demand, (0, 1)),
        epoch=jnp.int32(0),
        driven=jnp.float32(0),
        is_over=jnp.bool_(False),
    )


def random_start(key: jax.Array, num_clusters: int) -> MeanFieldState:
    """Uniform centres around a depot at the origin, and demand from a flat Dirichlet."""
    for_points, for_demand = jax.random.split(key)
    centres = jax.random.uniform(for_points, (num_clusters, 2), minval=-1, maxval=1)
    points = jnp.vstack([centres, jnp.zeros(2)])
    demand = jax.random.exponential(for_demand, (num_clusters, num_clusters))
    distances = jnp.linalg.norm(points[:, None] - points, axis=-1)
    return start_at_depot(distances, demand / demand.sum())


def limit_step(
    state: MeanFieldState, moves: jax.Array, horizon: int = HORIZON
) -> tuple[MeanFieldState, jax.Array]:
    """The next state of the limit model, and the reward."""
    return _advance(state, state.vehicles[:, None] * moves, horizon, resolution=0.0)


def finite_step(
    state: MeanFieldState, moves: jax.Array, key: jax.Array, num_vehicles: int, horizon: int
) -> tuple[MeanFieldState, jax.Array]:
    """Each of the vehicles draws its own move. They are alike, so only the counts are kept."""
    present = jnp.round(state.vehicles * num_vehicles)
    flows = jax.random.multinomial(key, present, moves) / num_vehicles
    num_jobs = num_vehicles * state.ratio
    return _advance(state, flows, horizon, resolution=_ROUNDING / num_jobs)


def _advance(
    state: MeanFieldState, flows: jax.Array, horizon: int, resolution: float | jax.Array
) -> tuple[MeanFieldState, jax.Array]:
    """``flows`` are μ(s) T(s, d). A share of waiting jobs up to ``resolution`` counts as none.

    Compiled code cannot branch, so flags multiply the terms that only the last epoch has.
    """
    waiting = state.waiting - flows / state.ratio  # Equation 2.
    waiting = jnp.where(waiting > resolution, waiting, 0)
    vehicles = flows.sum(axis=0)  # Equation 3.
    left = waiting.sum()
    is_complete = left == 0
    is_over = is_complete | (state.epoch + 1 >= horizon)

    way_home = vehicles @ state.distances[:, -1]
    driven = (flows * state.distances).sum() + jnp.where(is_over, way_home, 0)
    reward = DELIVERY_REWARD * (state.waiting.sum() - left) - driven  # Equation 4.
    bonus = jnp.where(is_complete, COMPLETION_BONUS, 0)  # Section 2.2.
    reward += bonus - jnp.where(is_over, MISS_COST * left, 0)

    after = state._replace(
        vehicles=vehicles,
        waiting=waiting,
        epoch=state.epoch + 1,
        driven=state.driven + driven,
        is_over=is_over,
    )
    # All episodes of a batch take the same number of steps, so one that is over stands still.
    kept = jax.tree.map(lambda old, new: jnp.where(state.is_over, old, new), state, after)
    return kept, reward * ~state.is_over


def total_distance(state: MeanFieldState) -> jax.Array:
    """Per vehicle, at the end of an episode, with a round trip for each job that is left."""
    distances = state.distances
    round_trips = distances[-1, :, None] + distances + distances[:, -1]
    return state.driven + state.ratio * (state.waiting * round_trips).sum()
