"""Trains MATAC or MADQN in any arena: rounds of play, each followed by updates from a replay."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from mfsolver.learning.checkpoint import Weights
from mfsolver.learning.updates import cosine_decay
from mfsolver.methods.matac.agents import Agents, learn_from
from mfsolver.methods.matac.episodes import Arena, Episodes, play_episodes


class _Ramp(NamedTuple):
    """Goes geometrically from ``first`` to ``last`` as progress goes from 0 to 1."""

    first: float
    last: float

    def at(self, progress: float) -> jax.Array:
        return jnp.asarray(self.first * (self.last / self.first) ** progress)


# Rules of thumb, with which the shipped policies were trained.
_ENTROPY_SHARE = _Ramp(0.6, 0.08)  # MATAC's target, of the most that the actions allow.
_EPSILON = _Ramp(0.3, 0.03)  # MADQN's share of random actions.
_UPDATES = 4  # For each round of play.
_USES_OF_A_STEP = 2  # How often the updates see each step that was played, on average.
_REPLAYED_ROUNDS = 16

_VALIDATION_EPISODES = 256
_VALIDATION_SEED = 2**31 - 1  # One above the largest seed that training takes.


class ReplayTrainer:
    """MATAC, or without an actor, MADQN. The replay is not saved: a resumed run refills it."""

    def __init__(self, arena: Arena, has_actor: bool, batch: int, learning_rate: float) -> None:
        self._arena = arena
        self._has_actor = has_actor
        self._batch = batch
        self._rate = learning_rate
        steps_sampled = _UPDATES * batch * arena.window
        self._episodes_per_round = max(steps_sampled // arena.horizon // _USES_OF_A_STEP, 1)
        self._replay: Episodes | None = None
        self._compiled_round = jax.jit(self._round, donate_argnames="replay")
        self._compiled_figures = jax.jit(self._figures)

    def start(self, key: jax.Array) -> Agents:
        actor_key, critic_key = jax.random.split(key)
        actor = self._arena.initial_weights(actor_key) if self._has_actor else {}
        return Agents.of(actor, self._arena.initial_weights(critic_key), self._arena.num_vehicles)

    def step(self, state: Agents, key: jax.Array, step: int, progress: float) -> Agents:
        if self._replay is None:
            fill = jax.jit(self._explore, static_argnames="count")
            self._replay = fill(state, key, progress, _REPLAYED_ROUNDS * self._episodes_per_round)
        state, self._replay = self._compiled_round(state, self._replay, key, step, progress)
        return state

    def weights(self, state: Agents) -> Weights:
        return state.policy

    def validate(self, weights: Weights) -> dict[str, float]:
        return {name: float(value) for name, value in self._compiled_figures(weights).items()}

    def _figures(self, weights: Weights) -> dict[str, jax.Array]:
        key = jax.random.key(_VALIDATION_SEED)
        opening = self._arena.draw(key, _VALIDATION_EPISODES)
        return self._arena.figures(play_episodes(self._arena, weights, opening, key))

    def _round(
        self, agents: Agents, replay: Episodes, key: jax.Array, step: int, progress: float
    ) -> tuple[Agents, Episodes]:
        """Replaces the oldest round of the replay with new episodes, and then learns."""
        keys = jax.random.split(key, 1 + _UPDATES)
        fresh = self._explore(agents, keys[0], progress, self._episodes_per_round)
        oldest = step % _REPLAYED_ROUNDS * self._episodes_per_round
        replay = jax.tree.map(
            lambda old, new: jax.lax.dynamic_update_slice_in_dim(old, new, oldest, axis=0),
            replay,
            fresh,
        )

        def update(agents: Agents, key: jax.Array) -> tuple[Agents, None]:
            sample = self._sample(replay, key)
            rate = self._rate * cosine_decay(progress)
            return learn_from(agents, self._arena, sample, rate, _ENTROPY_SHARE.at(progress)), None

        agents, _ = jax.lax.scan(update, agents, keys[1:])
        return agents, replay

    def _explore(self, agents: Agents, key: jax.Array, progress: float, count: int) -> Episodes:
        """An actor samples its own policy. Without one, some actions are random."""
        opening = self._arena.draw(key, count)
        key = jax.random.fold_in(key, 1)
        if self._has_actor:
            return play_episodes(self._arena, agents.policy, opening, key, heat=1.0)
        epsilon = _EPSILON.at(progress)
        return play_episodes(self._arena, agents.policy, opening, key, epsilon=epsilon)

    def _sample(self, replay: Episodes, key: jax.Array) -> Episodes:
        """A batch of windows that begin before their episodes are over."""
        arena = self._arena
        episode_key, window_key = jax.random.split(key)
        rows = jax.random.randint(episode_key, (self._batch,), 0, len(replay.actions))
        chosen = jax.tree.map(lambda x: x[rows], replay)
        turns = jax.vmap(arena.turn, in_axes=(None, 1), out_axes=1)(chosen.setting, chosen.states)
        lengths = (~turns.is_over).sum(axis=1)
        # Some begin before step 0 and are moved there, or few windows would hold the first steps.
        first = jax.random.randint(window_key, lengths.shape, -arena.window // 2, lengths)
        first = first.clip(0, arena.horizon - arena.window)

        episodes = jnp.arange(self._batch)[:, None]
        states = first[:, None] + jnp.arange(arena.window + 1)
        steps = states[:, :-1]
        return Episodes(
            setting=chosen.setting,
            states=jax.tree.map(lambda x: x[episodes, states], chosen.states),
            actions=chosen.actions[episodes, steps],
            rewards=chosen.rewards[episodes, steps],
        )
