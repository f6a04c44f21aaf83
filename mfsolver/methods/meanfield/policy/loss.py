"""The empty distance of a policy's flows, in a form that JAX can differentiate."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from mfsolver.methods.meanfield.policy.scenario import TINY, Scenario
from mfsolver.methods.meanfield.policy.transport import sinkhorn, surpluses

# Entropic regularisation, as shares of the longest distance. Each starts from the prices of the one
# before. With 120 steps at each, a test finds the cost within 0.5% of the exact one.
_BLURS = (0.05, 0.02, 0.008, 0.003)
# These keep Sinkhorn's scalings within single precision.
_LEAST_SHARE = 1e-10  # Of the vehicles that move, on both sides of every cell.
_MAX_EXPONENT = 40


class _PricedTransport(NamedTuple):
    cost: jax.Array
    prices: jax.Array  # (epochs + 1, cells + 1) what one more vehicle there adds to the cost.


def empty_distance(scenario: Scenario, served: jax.Array, steps: int) -> jax.Array:
    """Per job, by ``steps`` of Sinkhorn's method at each blur.

    The gradient of a transport's cost is its prices, so no step has to be differentiated.
    """
    surplus = surpluses(served)
    distances, fixed_surplus = jax.lax.stop_gradient((scenario.distances, surplus))
    cost, prices = _transport(distances, fixed_surplus, steps)
    linear = (prices * surplus).sum()
    return cost + linear - jax.lax.stop_gradient(linear)  # The value of one, the other's gradient.


def _transport(distances: jax.Array, surplus: jax.Array, steps: int) -> _PricedTransport:
    """Evens out each row of ``surplus``."""
    moving = jnp.abs(surplus).sum(axis=1, keepdims=True) / 2 + TINY
    supply = jnp.maximum(surplus / moving, _LEAST_SHARE)
    demand = jnp.maximum(-surplus / moving, _LEAST_SHARE)

    def sharpen(prices: jax.Array, blur: jax.Array) -> tuple[jax.Array, jax.Array]:
        reduced_costs = distances - prices[:, :, None] + prices[:, None]
        kernel = jnp.exp(-jnp.minimum(reduced_costs / blur, _MAX_EXPONENT))
        u, v = sinkhorn(kernel, supply, demand, steps)
        # A vehicle costs its way to the best cell that lacks one. That exact minimum makes the
        # prices consistent with every distance.
        at_demand = prices + blur * jnp.log(u.mT @ kernel)[:, 0]
        out_of_reach = at_demand.max() + distances.max()
        at_demand = jnp.where(demand > _LEAST_SHARE, at_demand, out_of_reach)
        prices = (distances + at_demand[:, None]).min(axis=2)
        cost = (moving[:, :, None] * (u * kernel * v) * distances).sum()
        return prices - prices[:, -1:], cost

    blurs = jnp.array(_BLURS) * distances.max() + TINY
    prices, costs = jax.lax.scan(sharpen, jnp.zeros_like(surplus), blurs)
    return _PricedTransport(costs[-1], prices)
