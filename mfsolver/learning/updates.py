"""Gradient steps, and the schedule of their rate."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

# Rules of thumb, with which the shipped policies were trained.
_MAX_NORM = 0.5  # Of all gradients together.
_WARM_UP = 0.02  # The share of a run over which the rate rises.
_FIRST_FACTOR = 0.02
_LAST_FACTOR = 0.01

# Checkpoints hold this optimiser's state. A gradient that is not a number counts as 0.
_ADAM = optax.chain(optax.zero_nans(), optax.clip_by_global_norm(_MAX_NORM), optax.scale_by_adam())


class Learner(NamedTuple):
    """Parameters with Adam's moments. The learning rate is given with each step."""

    parameters: Any
    moments: Any

    @classmethod
    def of(cls, parameters: Any) -> "Learner":
        return cls(parameters, _ADAM.init(parameters))

    def descend(self, gradients: Any, rate: float | jax.Array) -> "Learner":
        directions, moments = _ADAM.update(gradients, self.moments)
        parameters = jax.tree.map(lambda old, way: old - rate * way, self.parameters, directions)
        return Learner(parameters, moments)


def cosine_decay(progress: float | jax.Array) -> jax.Array:
    """A factor on the rate: it soon rises from near 0 to 1, and falls back as progress nears 1."""
    rise = jnp.minimum(_FIRST_FACTOR + progress * (1 / _WARM_UP), 1)
    middle, swing = (1 + _LAST_FACTOR) / 2, (1 - _LAST_FACTOR) / 2
    return rise * (middle + swing * jnp.cos(jnp.pi * progress))
