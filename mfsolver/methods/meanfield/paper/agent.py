"""The paper's policy: its network, what that sees, and the episodes that it plays."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import linen
from flax.traverse_util import flatten_dict, unflatten_dict

from mfsolver.learning.checkpoint import Weights
from mfsolver.methods.meanfield.paper import environment
from mfsolver.methods.meanfield.paper.environment import HORIZON, MeanFieldState

_HIDDEN_LAYERS, _HIDDEN_UNITS = 2, 256  # Section 4.1.

# The paper leaves the rest open. These are PPO's usual gains for the first, orthogonal weights.
_HIDDEN_GAIN, _ACTOR_GAIN, _CRITIC_GAIN = 2**0.5, 0.01, 1.0
VALUE_SCALE = 20.0  # Returns are near 50, and the critic's outputs should be near 1.
MAP_SIZE = 2  # The longest distance that the network sees: the width of the maps in pretraining.
_TINY = 1e-9  # A distance. All clusters may coincide.


class ActorCriticOutputs(NamedTuple):
    """The networks' outputs: a Gaussian over the logits of T, and the value of the state."""

    mean: jax.Array
    log_spread: jax.Array
    value: jax.Array

    def log_density(self, action: jax.Array) -> jax.Array:
        """Up to a constant."""
        deviations = (action - self.mean) / jnp.exp(self.log_spread)
        return -(deviations**2 / 2 + self.log_spread).sum(axis=-1)


class PpoSteps(NamedTuple):
    """One row for each epoch of an episode. Rows after its end have ``is_live`` false."""

    state: MeanFieldState
    observation: jax.Array
    action: jax.Array
    moves: jax.Array
    log_density: jax.Array
    value: jax.Array
    reward: jax.Array
    is_live: jax.Array


class PpoEpisode(NamedTuple):
    last: MeanFieldState
    steps: PpoSteps


class _ActorCritic(linen.Module):
    """Two networks of tanh units. Checkpoints name their layers in the order of creation."""

    num_logits: int

    @linen.compact
    def __call__(self, observation: jax.Array) -> ActorCriticOutputs:
        def layer(size: int, gain: float) -> linen.Dense:
            return linen.Dense(size, kernel_init=linen.initializers.orthogonal(gain))

        def network(num_outputs: int, gain: float) -> jax.Array:
            hidden = observation
            for _ in range(_HIDDEN_LAYERS):
                hidden = jnp.tanh(layer(_HIDDEN_UNITS, _HIDDEN_GAIN)(hidden))
            return layer(num_outputs, gain)(hidden)

        log_spread = self.param("log_spread", linen.initializers.zeros, (self.num_logits,))
        mean = network(self.num_logits, _ACTOR_GAIN)
        value = VALUE_SCALE * network(1, _CRITIC_GAIN)[..., 0]
        return ActorCriticOutputs(mean, log_spread, value)


@dataclass(frozen=True)
class PpoAgent:
    """A policy's shape, and the most epochs in its episodes: C in the paper.

    With ``rank_one``, all rows of T are the same (appendix C.1).
    """

    num_clusters: int
    rank_one: bool = False
    horizon: int = HORIZON

    @property
    def _network(self) -> _ActorCritic:
        size = self.num_clusters + 1
        return _ActorCritic(size if self.rank_one else size * size)

    def initial_weights(self, key: jax.Array) -> Weights:
        observation = _observe(environment.random_start(key, self.num_clusters), self.horizon)
        return flatten_dict(self._network.init(key, observation), sep="/")

    def weight_shapes(self) -> dict[str, tuple[int, ...]]:
        blank = jax.eval_shape(self.initial_weights, jax.random.key(0))
        return {name: array.shape for name, array in blank.items()}

    def apply(self, weights: Weights, observation: jax.Array) -> ActorCriticOutputs:
        outputs = self._network.apply(unflatten_dict(weights, sep="/"), observation)
        assert isinstance(outputs, ActorCriticOutputs)
        return outputs

    @partial(jax.jit, static_argnames=("self", "explore"))
    def episode(
        self,
        weights: Weights,
        start: MeanFieldState,
        key: jax.Array,
        explore: bool = False,
        num_vehicles: int | None = None,
    ) -> PpoEpisode:
        """Plays the limit model, or the finite system if ``num_vehicles`` is given.

        Actions are drawn if it is to ``explore``, and are otherwise the Gaussian's mean.
        """

        def act(state: MeanFieldState, key: jax.Array) -> tuple[MeanFieldState, PpoSteps]:
            for_action, for_vehicles = jax.random.split(key)
            observation = _observe(state, self.horizon)
            outputs = self.apply(weights, observation)
            action = outputs.mean
            if explore:
                action += jnp.exp(outputs.log_spread) * jax.random.normal(for_action, action.shape)
            rows = jax.nn.softmax(action.reshape(-1, self.num_clusters + 1))
            moves = jnp.broadcast_to(rows, state.distances.shape)
            if num_vehicles is None:
                after, reward = environment.limit_step(state, moves, self.horizon)
            else:
                after, reward = environment.finite_step(
                    state, moves, for_vehicles, num_vehicles, self.horizon
                )
            return after, PpoSteps(
                state=state,
                observation=observation,
                action=action,
                moves=moves,
                log_density=outputs.log_density(action),
                value=outputs.value,
                reward=reward,
                is_live=~state.is_over,
            )

        return PpoEpisode(*jax.lax.scan(act, start, jax.random.split(key, self.horizon)))


def _observe(state: MeanFieldState, horizon: int) -> jax.Array:
    """μ, ν and the distances, each scaled to entries near 1, and the epoch as a one-hot vector."""
    size = len(state.vehicles)
    distances = MAP_SIZE * state.distances / (state.distances.max() + _TINY)
    vehicles, waiting = size * state.vehicles, size**2 * state.waiting
    # The network has an input for each epoch of pretraining. Other horizons are spread over them.
    time = jax.nn.one_hot(state.epoch * HORIZON // horizon, HORIZON)
    return jnp.concatenate([vehicles, waiting.ravel(), distances.ravel(), time])
