"""Gradient steps, and the passage between Flax's nested parameters and flat weights."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

_ADAM = optax.chain(optax.zero_nans(), optax.clip_by_global_norm(0.5), optax.scale_by_adam())


class Learner(NamedTuple):
    """Parameters with Adam's moments. The learning rate is given with each step."""

    parameters: Any
    moments: Any

    @classmethod
    def of(cls, parameters: Any) -> "Learner":
        return cls(parameters, _ADAM.init(parameters))

    def descend(self, gradients: Any, rate: float | jax.Array) -> "Learner":
        directions, moments = _ADAM.update(gradients, self.moments)
        return Learner(
            jax.tree.map(lambda p, d: p - rate * d, self.parameters, directions), moments
        )


def cosine_decay(progress: float | jax.Array) -> jax.Array:
    """A factor that rises from near 0 to 1 over the first 2%, and falls back by the end."""
    return jnp.minimum(0.02 + progress * 50, 1) * (0.505 + 0.495 * jnp.cos(jnp.pi * progress))
