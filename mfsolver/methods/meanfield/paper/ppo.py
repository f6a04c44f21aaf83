"""Proximal policy optimisation on the paper's decision process: its algorithms 1 and 2."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import linen
from flax.traverse_util import flatten_dict, unflatten_dict

from mfsolver.learning.checkpoint import Weights
from mfsolver.learning.updates import Learner
from mfsolver.methods.meanfield.paper import environment
from mfsolver.methods.meanfield.paper.environment import HORIZON, State

DISCOUNT, TRACE_DECAY, CLIP, STEPS_PER_BATCH = 0.99, 0.95, 0.2, 8
_VALUE_SCALE = 20.0  # Returns are near 50, and the critic's outputs should be near 1.


class ActorCritic(linen.Module):
    """Two networks with two hidden layers of 256 tanh units. Actions are Gaussian logits of T."""

    action_shape: tuple[int, int]

    @linen.compact
    def __call__(self, observation: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
        def network(size: int, gain: float) -> jax.Array:
            x = observation
            for _ in range(2):
                x = jnp.tanh(linen.Dense(256, kernel_init=linen.initializers.orthogonal(2**0.5))(x))
            return linen.Dense(size, kernel_init=linen.initializers.orthogonal(gain))(x)

        size = self.action_shape[0] * self.action_shape[1]
        log_spread = self.param("log_spread", linen.initializers.zeros, (size,))
        return network(size, 0.01), log_spread, _VALUE_SCALE * network(1, 1.0)[..., 0]


class Steps(NamedTuple):
    """One row for each epoch of an episode. Rows after its end have ``is_live`` false."""

    state: State
    observation: jax.Array
    action: jax.Array
    moves: jax.Array
    log_density: jax.Array
    value: jax.Array
    reward: jax.Array
    is_live: jax.Array


@dataclass(frozen=True)
class Agent:
    """A policy's shape, and the most epochs in its episodes: C in the paper.

    With ``rank_one``, all rows of T are the same (appendix C.1).
    """

    num_clusters: int
    rank_one: bool = False
    horizon: int = HORIZON

    @property
    def network(self) -> ActorCritic:
        return ActorCritic((1 if self.rank_one else self.num_clusters + 1, self.num_clusters + 1))

    def initial_weights(self, key: jax.Array) -> Weights:
        observation = _observe(environment.random_start(key, self.num_clusters), self.horizon)
        return flatten_dict(self.network.init(key, observation), sep="/")

    def apply(self, weights: Weights, observation: jax.Array) -> Any:
        return self.network.apply(unflatten_dict(weights, sep="/"), observation)

    @partial(jax.jit, static_argnames=("self", "explore"))
    def episode(
        self,
        weights: Weights,
        start: State,
        key: jax.Array,
        explore: bool = False,
        num_vehicles: int | None = None,
    ) -> tuple[State, Steps]:
        """Plays the limit model, or the finite system if ``num_vehicles`` is given."""

        def act(state: State, key: jax.Array) -> tuple[State, Steps]:
            for_action, for_vehicles = jax.random.split(key)
            observation = _observe(state, self.horizon)
            mean, log_spread, value = self.apply(weights, observation)
            action = mean + explore * jnp.exp(log_spread) * jax.random.normal(
                for_action, mean.shape
            )
            rows = jax.nn.softmax(action.reshape(self.network.action_shape))
            moves = jnp.broadcast_to(rows, state.distances.shape)
            if num_vehicles is None:
                after, reward = environment.step(state, moves, self.horizon)
            else:
                after, reward = environment.finite_step(
                    state, moves, for_vehicles, num_vehicles, self.horizon
                )
            density = _log_density(action, mean, log_spread)
            return after, Steps(
                state, observation, action, moves, density, value, reward, ~state.is_over
            )

        return jax.lax.scan(act, start, jax.random.split(key, self.horizon))

    @partial(jax.jit, static_argnames=("self", "minibatch"))
    def update(
        self,
        learner: Learner,
        key: jax.Array,
        rate: float,
        minibatch: int,
        start: State | None = None,
        num_vehicles: int | None = None,
    ) -> Learner:
        """Collects a batch from ``start``, or else from random scenarios, and learns from it."""

        def play(key: jax.Array) -> tuple[Steps, jax.Array]:
            for_start, for_episode = jax.random.split(key)
            first = start or environment.random_start(for_start, self.num_clusters)
            steps = self.episode(learner.parameters, first, for_episode, True, num_vehicles)[1]
            return steps, _advantages(steps)

        def learn(learner: Learner, part: tuple[Steps, jax.Array]) -> tuple[Learner, None]:
            return learner.descend(jax.grad(self._loss)(learner.parameters, *part), rate), None

        # Episodes are independent, so groups of them serve as minibatches with no shuffling.
        keys = jax.random.split(key, (STEPS_PER_BATCH, max(minibatch // self.horizon, 1)))
        return jax.lax.scan(learn, learner, jax.vmap(jax.vmap(play))(keys))[0]

    def _loss(self, weights: Weights, steps: Steps, advantages: jax.Array) -> jax.Array:
        live = steps.is_live
        mean, log_spread, value = self.apply(weights, steps.observation)
        ratio = jnp.exp(_log_density(steps.action, mean, log_spread) - steps.log_density)
        scaled = (advantages - advantages.mean(where=live)) / (advantages.std(where=live) + 1e-8)
        gain = jnp.minimum(ratio * scaled, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * scaled)
        error = (value - steps.value - advantages) / _VALUE_SCALE
        return (error**2 - gain).mean(where=live)


def _observe(state: State, horizon: int) -> jax.Array:
    size = len(state.vehicles)
    distances = 2 * state.distances / (state.distances.max() + 1e-9)
    parts = (size * state.vehicles, size**2 * state.waiting, distances)
    # The network has an input for each epoch of pretraining. Other horizons are spread over them.
    time = jax.nn.one_hot(state.epoch * HORIZON // horizon, HORIZON)
    return jnp.concatenate([*map(jnp.ravel, parts), time])


def _log_density(action: jax.Array, mean: jax.Array, log_spread: jax.Array) -> jax.Array:
    return -(((action - mean) / jnp.exp(log_spread)) ** 2 / 2 + log_spread).sum(axis=-1)


def _advantages(steps: Steps) -> jax.Array:
    """Generalised advantage estimates."""
    values = steps.value * steps.is_live
    surprises = steps.reward + DISCOUNT * jnp.append(values[1:], 0) - values

    def back(later: jax.Array, surprise: jax.Array) -> tuple[jax.Array, jax.Array]:
        advantage = surprise + DISCOUNT * TRACE_DECAY * later
        return advantage, advantage

    return jax.lax.scan(back, jnp.float32(0), surprises, reverse=True)[1]


class PpoTrainer:
    """Pretraining over random scenarios. Minibatches grow from ``batch`` to ``final_batch``."""

    def __init__(
        self, clusters: int, rank_one: bool, batch: int, final_batch: int, learning_rate: float
    ) -> None:
        self._agent, self._rate = Agent(clusters, rank_one), learning_rate
        self._batches = batch, final_batch

    def start(self, key: jax.Array) -> Learner:
        return Learner.of(self._agent.initial_weights(key))

    def step(self, state: Learner, key: jax.Array, step: int, progress: float) -> Learner:
        first, last = self._batches
        size = round(first * (last / first) ** (int(progress * 4) / 3))  # Each size is compiled.
        return self._agent.update(state, key, self._rate * (1 - progress), size)

    def weights(self, state: Learner) -> Weights:
        return state.parameters

    def validate(self, weights: Weights) -> dict[str, float]:
        return {name: float(value) for name, value in _validation(self._agent, weights).items()}


@partial(jax.jit, static_argnames="agent")
def _validation(agent: Agent, weights: Weights) -> dict[str, jax.Array]:
    def play(key: jax.Array) -> tuple[State, Steps]:
        return agent.episode(weights, environment.random_start(key, agent.num_clusters), key)

    last, steps = jax.vmap(play)(jax.random.split(jax.random.key(2**31 - 1), 256))
    return {
        "cost": jax.vmap(environment.total_distance)(last).mean(),
        "return": steps.reward.sum(axis=1).mean(),
        "completed episodes": (last.waiting.sum(axis=(1, 2)) == 0).mean(),
    }
