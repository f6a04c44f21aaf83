"""The MATAC paper's state encoder (section 3.2), with a head for all vehicles' actions."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from mfsolver.methods.matac.game import Map, Packages, State
from mfsolver.methods.matac.stops import WAITING

_WIDTH, _HEADS, _BLOCKS, _HIDDEN = 32, 2, 2, 192


class Network(nn.Module):
    """Gives (vehicles, 1 + 2 nodes) logits or values for one state."""

    capacity: int

    @nn.compact
    def __call__(self, roads: Map, packages: Packages, state: State) -> jax.Array:
        size, num_vehicles = len(roads.steps), len(state.source)
        # One fixed random vector for each destination, and a last one for an empty compartment.
        labels = jax.random.normal(jax.random.key(0), (size + 1, _WIDTH))
        nodes = jnp.sin(nn.Dense(_WIDTH, kernel_init=nn.initializers.normal(3))(roads.points))
        stored = (packages.origins == jnp.arange(size)[:, None]) & (state.holder == WAITING)
        stored = jnp.hstack([stored, jnp.ones((size, 1), bool)])
        keys = labels[jnp.append(packages.destinations, size)]
        adjacent = (roads.steps > 0) | jnp.eye(size, dtype=bool)
        for _ in range(_BLOCKS):
            nodes = nodes + _attention()(nodes, keys, mask=stored)
            nodes = nn.LayerNorm()(nodes + _attention()(nodes, mask=adjacent))

        along = (state.elapsed / jnp.maximum(roads.steps[state.source, state.target], 1))[:, None]
        position = (1 - along) * nodes[state.source] + along * nodes[state.target]
        direction = nodes[state.target] - nodes[state.source]
        holds = state.holder == jnp.arange(num_vehicles)[:, None]
        cargo = jnp.sort(jnp.where(holds, packages.destinations, size), axis=1)
        cargo = jnp.pad(cargo, ((0, 0), (0, self.capacity)), constant_values=size)
        container = labels[cargo[:, : self.capacity]].reshape(num_vehicles, -1)
        context = jnp.hstack([position, direction, container])

        # Every vehicle sees all contexts, its own first, so that one head can serve them all.
        turns = (jnp.arange(num_vehicles)[:, None] + jnp.arange(num_vehicles)) % num_vehicles
        stock = jnp.broadcast_to(stored[:, :-1].any(axis=1), (num_vehicles, size))
        own = nn.Dense(_HIDDEN)(jnp.hstack([context, stock]))
        small = nn.initializers.normal(0.005)
        rest = nn.Dense(_HIDDEN, kernel_init=small)(context[turns].reshape(num_vehicles, -1))
        hidden = nn.relu(nn.Dense(_HIDDEN)(nn.relu(own + rest)))
        outputs = nn.Dense(2 + 2 * size, kernel_init=small)(hidden)
        return outputs[:, 1:] + outputs[:, :1]


def _attention() -> nn.Module:
    return nn.MultiHeadDotProductAttention(_HEADS, out_kernel_init=nn.initializers.normal(0.02))
