"""Random scenarios to train on: the paper's, and ones that look like real trip tables."""

import jax
import jax.numpy as jnp
from jax import random

from mfsolver.methods.meanfield.policy.dynamics import Scenario

_PAPER_SHARE = 0.4
_NUM_DISTRICTS = 4


def random_scenario(key: jax.Array, num_cells: int, horizons: tuple[int, int]) -> Scenario:
    """A third or more of the cells have jobs. The horizon lies in the closed range."""
    keys = iter(random.split(key, 20))

    def uniform(low: float = 0.0, high: float = 1.0, shape: tuple[int, ...] = ()) -> jax.Array:
        return random.uniform(next(keys), shape, minval=low, maxval=high)

    def normal(*shape: int) -> jax.Array:
        return random.normal(next(keys), shape)

    like_paper = uniform() < _PAPER_SHARE
    is_used = jnp.arange(num_cells) < uniform(num_cells / 3, num_cells)
    sizes = 1.5 * normal(_NUM_DISTRICTS)
    district = random.categorical(next(keys), sizes, shape=(num_cells,))
    spread = jnp.exp(uniform(-3.5, 0.0))
    in_districts = uniform(-1, 1, (_NUM_DISTRICTS, 2))[district] + spread * normal(num_cells, 2)
    points = jnp.where(like_paper, uniform(-1, 1, (num_cells, 2)), in_districts)
    central = jnp.where(like_paper, 0, points[0] + spread * normal(2) / 2)
    points = jnp.vstack([points, jnp.where(uniform() < 0.6, central, uniform(-1.5, 1.5, (2,)))])
    distances = jnp.linalg.norm(points[:, None] - points, axis=-1)

    # A gravity model: busy and quiet cells, some imbalance, and a liking for short trips.
    busy, lean = uniform(0, 1.2) * normal(num_cells), uniform(0, 1) ** 2 * normal(num_cells)
    reach = spread * jnp.exp(uniform(-1.0, 2.5))
    gravity = jnp.exp((busy + lean)[:, None] + (busy - lean) - distances[:-1, :-1] / reach)
    noise = random.exponential(next(keys), (num_cells, num_cells))  # A flat Dirichlet.
    demand = jnp.where(like_paper, noise, gravity * noise ** uniform(0, 2))
    demand *= is_used[:, None] & is_used

    horizon = jnp.floor(uniform(horizons[0], horizons[1] + 1))
    slack = jnp.maximum(uniform(0.5, 3.0), 1)
    return Scenario(distances, demand / demand.sum(), horizon, jnp.array([1, slack]) / horizon)
