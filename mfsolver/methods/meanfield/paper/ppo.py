"""Proximal policy optimisation on the paper's decision process: its algorithms 1 and 2."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp

from mfsolver.learning.checkpoint import Weights
from mfsolver.learning.updates import Learner
from mfsolver.methods.meanfield.paper import environment
from mfsolver.methods.meanfield.paper.agent import VALUE_SCALE, PpoAgent, PpoEpisode, PpoSteps
from mfsolver.methods.meanfield.paper.environment import MeanFieldState

# Section 4.1.
_DISCOUNT = 0.99
_TRACE_DECAY = 0.95  # λ of the generalised advantage estimates.
_CLIP = 0.2
# The paper's "8 PPO steps per training batch", taken as one pass over a batch of 8 minibatches.
_STEPS_PER_BATCH = 8

# The paper does not say how its minibatches grow. Here it is in equal factors, and only so many
# times, because each size is compiled.
_NUM_BATCH_SIZES = 4
_LEAST_SPREAD = 1e-8  # Of the advantages, by which they are divided.
_VALIDATION_SCENARIOS = 256
_VALIDATION_SEED = 2**31 - 1  # Training refuses this seed.


class _Experience(NamedTuple):
    steps: PpoSteps
    advantages: jax.Array


@partial(jax.jit, static_argnames=("agent", "minibatch"))
def ppo_update(
    agent: PpoAgent,
    learner: Learner,
    key: jax.Array,
    rate: float,
    minibatch: int,
    start: MeanFieldState | None = None,
    num_vehicles: int | None = None,
) -> Learner:
    """Collects a batch from ``start``, or else from random scenarios, and learns from it.

    ``minibatch`` counts epochs, with those that follow the end of an episode.
    """

    def play(key: jax.Array) -> _Experience:
        for_start, for_episode = jax.random.split(key)
        first = environment.random_start(for_start, agent.num_clusters) if start is None else start
        episode = agent.episode(
            learner.parameters, first, for_episode, explore=True, num_vehicles=num_vehicles
        )
        return _Experience(episode.steps, generalised_advantages(episode.steps))

    def learn(learner: Learner, experience: _Experience) -> tuple[Learner, None]:
        gradients = jax.grad(_loss)(learner.parameters, agent, experience)
        return learner.descend(gradients, rate), None

    # Episodes are independent, so groups of them serve as minibatches with no shuffling.
    num_episodes = max(minibatch // agent.horizon, 1)
    minibatches = jax.vmap(jax.vmap(play))(jax.random.split(key, (_STEPS_PER_BATCH, num_episodes)))
    learned, _ = jax.lax.scan(learn, learner, minibatches)
    return learned


def generalised_advantages(steps: PpoSteps) -> jax.Array:
    """How much better than the critic expected each epoch of one episode turned out."""
    values = jnp.where(steps.is_live, steps.value, 0)
    surprises = steps.reward + _DISCOUNT * jnp.append(values[1:], 0) - values

    def look_back(later: jax.Array, surprise: jax.Array) -> tuple[jax.Array, jax.Array]:
        advantage = surprise + _DISCOUNT * _TRACE_DECAY * later
        return advantage, advantage

    _, advantages = jax.lax.scan(look_back, jnp.float32(0), surprises, reverse=True)
    return advantages


def _loss(weights: Weights, agent: PpoAgent, experience: _Experience) -> jax.Array:
    """The critic's squared error, less the actor's clipped gain."""
    steps, advantages = experience
    is_live = steps.is_live
    outputs = agent.apply(weights, steps.observation)
    ratio = jnp.exp(outputs.log_density(steps.action) - steps.log_density)
    centred = advantages - advantages.mean(where=is_live)
    scaled = centred / (advantages.std(where=is_live) + _LEAST_SPREAD)
    gain = jnp.minimum(ratio * scaled, jnp.clip(ratio, 1 - _CLIP, 1 + _CLIP) * scaled)
    error = (outputs.value - steps.value - advantages) / VALUE_SCALE
    return (error**2 - gain).mean(where=is_live)


class PpoTrainer:
    """Pretraining over random scenarios. Minibatches grow from ``batch`` to ``final_batch``."""

    def __init__(
        self, clusters: int, rank_one: bool, batch: int, final_batch: int, learning_rate: float
    ) -> None:
        self._agent = PpoAgent(clusters, rank_one)
        self._first_batch, self._final_batch = batch, final_batch
        self._rate = learning_rate

    def start(self, key: jax.Array) -> Learner:
        return Learner.of(self._agent.initial_weights(key))

    def step(self, state: Learner, key: jax.Array, step: int, progress: float) -> Learner:
        grown = int(progress * _NUM_BATCH_SIZES) / (_NUM_BATCH_SIZES - 1)  # From 0 to 1.
        minibatch = round(self._first_batch * (self._final_batch / self._first_batch) ** grown)
        return ppo_update(self._agent, state, key, self._rate * (1 - progress), minibatch)

    def weights(self, state: Learner) -> Weights:
        return state.parameters

    def validate(self, weights: Weights) -> dict[str, float]:
        """The three curves of the paper's figure 3. The cost is the distance per vehicle."""
        return {name: float(value) for name, value in _validation(self._agent, weights).items()}


@partial(jax.jit, static_argnames="agent")
def _validation(agent: PpoAgent, weights: Weights) -> dict[str, jax.Array]:
    def play(key: jax.Array) -> PpoEpisode:
        return agent.episode(weights, environment.random_start(key, agent.num_clusters), key)

    keys = jax.random.split(jax.random.key(_VALIDATION_SEED), _VALIDATION_SCENARIOS)
    last, steps = jax.vmap(play)(keys)
    return {
        "cost": jax.vmap(environment.total_distance)(last).mean(),
        "return": steps.reward.sum(axis=1).mean(),
        "completed episodes": (last.waiting.sum(axis=(1, 2)) == 0).mean(),
    }
