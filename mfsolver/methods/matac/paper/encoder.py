"""The paper's state encoder (section 3.2), with one head for all vehicles' actions.

Flax names the layers in the order in which they are made, and checkpoints hold those names.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp

from mfsolver.methods.matac.holders import WAITING
from mfsolver.methods.matac.paper.game import MarkovMap, MarkovState, Packages

# The paper gives no sizes. These are rules of thumb, small enough to train on a CPU.
_WIDTH = 32  # Of an embedding.
_HEADS = 2
_BLOCKS = 2  # L
_HIDDEN = 192  # Units in the layers of the head.
# The deviations of the first weights, likewise.
_WAVE_NUMBERS = 3  # Large, so that the sines tell neighbouring nodes apart.
_ATTENTION_OUTPUT = 0.02  # Small, so that a block at first passes its input on.
_FAINT = 0.005  # So that a vehicle at first ignores the others, and has no favourite action.


class MarkovEncoder(nn.Module):
    """Gives (vehicles, 1 + 2 nodes) logits or values for one state."""

    capacity: int

    @nn.compact
    def __call__(self, roads: MarkovMap, packages: Packages, state: MarkovState) -> jax.Array:
        # The paper's h^P: a fixed random vector for each destination, and a last one for "none".
        labels = jax.random.normal(jax.random.key(0), (roads.num_nodes + 1, _WIDTH))
        is_here = packages.origins == jnp.arange(roads.num_nodes)[:, None]
        is_stored = is_here & (state.holder == WAITING)  # (nodes, packages)
        nodes = _node_embeddings(roads, packages, is_stored, labels)
        containers = _containers(packages, state, labels, self.capacity)
        contexts = jnp.hstack([*_position_and_direction(roads, state, nodes), containers])
        return _head(contexts, has_stock=is_stored.any(axis=1))


def _node_embeddings(
    roads: MarkovMap, packages: Packages, is_stored: jax.Array, labels: jax.Array
) -> jax.Array:
    """(nodes, width) h^N. Each node attends to its packages, and then to its neighbours."""
    size = roads.num_nodes
    # Attention needs something to attend to, so each node also has "none", and itself.
    keys = labels[jnp.append(packages.destinations, size)]
    sees_package = jnp.hstack([is_stored, jnp.ones((size, 1), bool)])
    sees_node = (roads.steps > 0) | jnp.eye(size, dtype=bool)
    projection = nn.Dense(_WIDTH, kernel_init=nn.initializers.normal(_WAVE_NUMBERS))
    nodes = jnp.sin(projection(roads.points))
    for _ in range(_BLOCKS):
        nodes = nodes + _attention()(nodes, keys, mask=sees_package)
        nodes = nn.LayerNorm()(nodes + _attention()(nodes, mask=sees_node))
    return nodes


def _position_and_direction(
    roads: MarkovMap, state: MarkovState, nodes: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """(vehicles, width) each: equations 5 and 6."""
    along = (state.elapsed / jnp.maximum(roads.steps[state.source, state.target], 1))[:, None]
    position = (1 - along) * nodes[state.source] + along * nodes[state.target]
    direction = nodes[state.target] - nodes[state.source]
    return position, direction


def _containers(
    packages: Packages, state: MarkovState, labels: jax.Array, capacity: int
) -> jax.Array:
    """(vehicles, capacity × width) equation 7, with the compartments sorted by destination."""
    none = len(labels) - 1
    cargo = jnp.sort(jnp.where(state.holds, packages.destinations, none), axis=1)
    cargo = jnp.pad(cargo, ((0, 0), (0, capacity)), constant_values=none)
    return labels[cargo[:, :capacity]].reshape(len(cargo), -1)


def _head(contexts: jax.Array, has_stock: jax.Array) -> jax.Array:
    """Every vehicle sees all contexts, its own first, so that one head can serve them all."""
    num_vehicles, num_nodes = len(contexts), len(has_stock)
    faint = nn.initializers.normal(_FAINT)
    rotations = (jnp.arange(num_vehicles)[:, None] + jnp.arange(num_vehicles)) % num_vehicles
    stock = jnp.broadcast_to(has_stock, (num_vehicles, num_nodes))
    own = nn.Dense(_HIDDEN)(jnp.hstack([contexts, stock]))
    fleet = nn.Dense(_HIDDEN, kernel_init=faint)(contexts[rotations].reshape(num_vehicles, -1))
    hidden = nn.relu(nn.Dense(_HIDDEN)(nn.relu(own + fleet)))
    num_actions = 1 + 2 * num_nodes
    outputs = nn.Dense(1 + num_actions, kernel_init=faint)(hidden)
    advantages, value = outputs[:, 1:], outputs[:, :1]
    return advantages + value


def _attention() -> nn.Module:
    output = nn.initializers.normal(_ATTENTION_OUTPUT)
    return nn.MultiHeadDotProductAttention(_HEADS, out_kernel_init=output)
