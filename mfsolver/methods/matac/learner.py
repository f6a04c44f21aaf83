"""Multi-agent Tsallis actor-critic (the paper's section 3.3), and deep Q-learning, for any arena.

Both learn from a replay of whole episodes, with λ-returns from a slowly following target network.
"""

from functools import partial
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import optax

from mfsolver.learning.checkpoint import Weights
from mfsolver.learning.updates import Learner, cosine_decay

ENTROPIC_INDEX = 1.5  # q. At 1, the entropy would be Shannon's.
_TARGET_ENTROPY = (0.6, 0.08)  # First and last, as shares of the most that the actions allow.
_EPSILON = (0.3, 0.03)  # The same for Q-learning's share of random actions.
_LAMBDA, _FOLLOW, _TEMPERATURE_RATE = 0.8, 0.05, 0.02
_UPDATES, _REPLAYED_ROUNDS = 4, 16  # Updates for each round of play, and rounds in the replay.


class Arena(Protocol):
    """A game with its network. A *setting* lasts an episode. All arrays have the batch first."""

    horizon: int
    window: int  # The steps of an episode that one sample holds.
    discount: float
    num_vehicles: int

    def initial_weights(self, key: jax.Array) -> Weights: ...

    def reset(self, key: jax.Array, batch: int) -> tuple[Any, Any]:
        """Settings and first states."""

    def look(self, setting: Any, state: Any) -> tuple[jax.Array, jax.Array, jax.Array]:
        """The (agents, actions) that are allowed, each agent's vehicle, and whether it is over."""

    def scores(self, weights: Weights, setting: Any, state: Any) -> jax.Array: ...

    def step(self, setting: Any, state: Any, actions: jax.Array) -> tuple[Any, jax.Array]:
        """The next state, and each agent's reward."""

    def figures(self, episodes: "Episodes") -> dict[str, jax.Array]:
        """For validation, with a ``cost``."""


class Episodes(NamedTuple):
    """(episodes, steps, ...) except for ``setting``. There is one more state than steps."""

    setting: Any
    states: Any
    actions: jax.Array
    rewards: jax.Array


class Agents(NamedTuple):
    actor: Learner
    critic: Learner
    target: Weights
    log_temperatures: jax.Array


def q_log(chances: jax.Array) -> jax.Array:
    return ((chances + 1e-12) ** (ENTROPIC_INDEX - 1) - 1) / (ENTROPIC_INDEX - 1)


def play(
    arena: Arena,
    weights: Weights,
    begin: tuple,
    key: jax.Array,
    heat: Any = 0.0,
    epsilon: Any = 0.0,
) -> Episodes:
    """Takes the best scores, after Gumbel noise times ``heat``, or at random with ``epsilon``."""
    setting, first = begin

    def advance(state: Any, key: jax.Array) -> tuple[Any, tuple]:
        allowed = arena.look(setting, state)[0]
        noise, dice = jax.random.gumbel(key, allowed.shape), jax.random.fold_in(key, 1)
        explores = jax.random.uniform(dice, (*allowed.shape[:-1], 1)) < epsilon
        values = jnp.where(explores, noise, arena.scores(weights, setting, state) + heat * noise)
        actions = jnp.where(allowed, values, -jnp.inf).argmax(axis=-1)
        after, rewards = arena.step(setting, state, actions)
        return after, (state, actions, rewards)

    last, (states, *rest) = jax.lax.scan(advance, first, jax.random.split(key, arena.horizon))
    states = jax.tree.map(lambda past, now: jnp.concatenate([past, now[None]]), states, last)
    return Episodes(setting, *jax.tree.map(lambda x: x.swapaxes(0, 1), (states, *rest)))


class Trainer:
    """MATAC, or without an actor, MADQN. The replay is not saved: a resumed run refills it."""

    def __init__(self, arena: Arena, has_actor: bool, batch: int, learning_rate: float) -> None:
        self.arena, self._has_actor, self._batch, self._rate = (
            arena,
            has_actor,
            batch,
            learning_rate,
        )
        self._fresh = max(_UPDATES * batch * arena.window // arena.horizon // 2, 1)
        self.settings: dict[str, Any] = {}  # For the checkpoint.
        self._replay: Episodes | None = None
        self._round = jax.jit(self._play_and_learn, donate_argnums=1)
        begin = partial(arena.reset, key := jax.random.key(2**31 - 1), 256)
        self._figures = jax.jit(lambda weights: arena.figures(play(arena, weights, begin(), key)))

    def start(self, key: jax.Array) -> Agents:
        actor, critic = map(self.arena.initial_weights, jax.random.split(key))
        temperatures = jnp.full(self.arena.num_vehicles, jnp.log(0.05), jnp.float32)
        return Agents(
            Learner.of(actor if self._has_actor else {}), Learner.of(critic), critic, temperatures
        )

    def step(self, state: Agents, key: jax.Array, step: int, progress: float) -> Agents:
        if self._replay is None:
            fill = jax.jit(self._explore, static_argnums=3)
            self._replay = fill(state, key, progress, _REPLAYED_ROUNDS * self._fresh)
        state, self._replay = self._round(state, self._replay, key, step, progress)
        return state

    def weights(self, state: Agents) -> Weights:
        return (state.actor if self._has_actor else state.critic).parameters

    def validate(self, weights: Weights) -> dict[str, float]:
        return {name: float(value) for name, value in self._figures(weights).items()}

    def _explore(self, agents: Agents, key: jax.Array, progress: Any, count: int) -> Episodes:
        begin, key = self.arena.reset(key, count), jax.random.fold_in(key, 1)
        noise = (1.0, 0.0) if self._has_actor else (0.0, _ramp(_EPSILON, progress))
        return play(self.arena, self.weights(agents), begin, key, *noise)

    def _play_and_learn(
        self, agents: Agents, replay: Episodes, key: jax.Array, step: Any, progress: Any
    ) -> tuple[Agents, Episodes]:
        keys = jax.random.split(key, _UPDATES + 1)
        fresh, first = (
            self._explore(agents, keys[0], progress, self._fresh),
            step % _REPLAYED_ROUNDS,
        )
        put = partial(jax.lax.dynamic_update_slice_in_dim, start_index=first * self._fresh, axis=0)
        replay = jax.tree.map(put, replay, fresh)

        def update(agents: Agents, key: jax.Array) -> tuple[Agents, None]:
            return self._update(agents, self._sample(replay, key), progress), None

        return jax.lax.scan(update, agents, keys[1:])[0], replay

    def _sample(self, replay: Episodes, key: jax.Array) -> Episodes:
        """Windows that begin before their episodes are over."""
        arena, keys = self.arena, jax.random.split(key)
        rows = jax.random.randint(keys[0], (self._batch,), 0, len(replay.actions))
        chosen = jax.tree.map(lambda x: x[rows], replay)
        length = (~jax.vmap(arena.look, (None, 1), 1)(chosen.setting, chosen.states)[2]).sum(axis=1)
        first = jax.random.randint(keys[1], length.shape, -arena.window // 2, length)
        steps = first.clip(0, arena.horizon - arena.window)[:, None] + jnp.arange(arena.window + 1)
        rows = jnp.arange(self._batch)[:, None]
        states = jax.tree.map(lambda x: x[rows, steps], chosen.states)
        taken = (rows, steps[:, :-1])
        return Episodes(chosen.setting, states, chosen.actions[taken], chosen.rewards[taken])

    def _update(self, agents: Agents, sample: Episodes, progress: Any) -> Agents:
        arena, rate = self.arena, self._rate * cosine_decay(progress)
        shape = (self._batch, arena.window + 1)
        setting = jax.tree.map(lambda x: x.repeat(shape[1], axis=0), sample.setting)
        states = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), sample.states)
        allowed, vehicles, is_over = (
            x.reshape(*shape, *x.shape[1:]) for x in arena.look(setting, states)
        )
        is_live, temperatures = ~is_over[..., None], jnp.exp(agents.log_temperatures)[vehicles]

        def scores(weights: Weights) -> jax.Array:
            return arena.scores(weights, setting, states).reshape(allowed.shape)

        def chances_of(logits: jax.Array) -> jax.Array:
            return jax.nn.softmax(jnp.where(allowed, logits, -1e9))

        def soft_values(chances: jax.Array, values: jax.Array) -> jax.Array:
            return (chances * (values - temperatures[..., None] * q_log(chances))).sum(axis=-1)

        values, critic_gradient = jax.vjp(scores, agents.critic.parameters)
        targets = scores(agents.target)
        if self._has_actor:
            logits, actor_gradient = jax.vjp(scores, agents.actor.parameters)
            chances, worth = chances_of(logits), soft_values(chances_of(logits), targets)
            slope = jax.grad(lambda x: -(is_live * soft_values(chances_of(x), values)).mean())(
                logits
            )
            agents = agents._replace(
                actor=agents.actor.descend(actor_gradient(slope)[0], rate),
                log_temperatures=_tempered(agents, chances, allowed, is_live, vehicles, progress),
            )
        else:  # Double Q-learning.
            worth = _taken(targets, jnp.where(allowed, values, -jnp.inf).argmax(axis=-1))
        returns = _returns(sample, worth * is_live, targets, is_live, arena.discount)

        def critic_loss(values: jax.Array) -> jax.Array:
            errors = optax.huber_loss(_taken(values[:, :-1], sample.actions), returns)
            return (errors * is_live[:, :-1]).mean()

        critic = agents.critic.descend(critic_gradient(jax.grad(critic_loss)(values))[0], rate)
        target = optax.incremental_update(critic.parameters, agents.target, _FOLLOW)
        return agents._replace(critic=critic, target=target)


def _returns(
    sample: Episodes, worth: jax.Array, values: jax.Array, is_live: jax.Array, discount: float
) -> jax.Array:
    """Q(λ) of Harutyunyan et al. (2016)."""
    expected = _taken(values[:, :-1], sample.actions)
    errors = (sample.rewards + discount * worth[:, 1:] - expected) * is_live[:, :-1]
    lag = jnp.arange(errors.shape[1]) - jnp.arange(errors.shape[1])[:, None]
    return expected + jnp.triu((discount * _LAMBDA) ** jnp.abs(lag)) @ errors


def _tempered(
    agents: Agents,
    chances: jax.Array,
    allowed: jax.Array,
    is_live: Any,
    vehicles: Any,
    progress: Any,
) -> jax.Array:
    """Moves each vehicle's temperature so that its entropy nears the scheduled target."""
    mine = jax.nn.one_hot(vehicles, len(agents.log_temperatures)) * is_live[..., None]
    entropy = jnp.einsum("bta,btav->v", -(chances * q_log(chances)).sum(axis=-1), mine)
    most = jnp.einsum("bta,btav->v", -q_log(1 / allowed.sum(axis=-1)), mine)
    shortfall = (_ramp(_TARGET_ENTROPY, progress) * most - entropy) / (most + 1e-6)
    return (agents.log_temperatures + _TEMPERATURE_RATE * shortfall).clip(-8, 0)


def _taken(values: jax.Array, actions: jax.Array) -> jax.Array:
    return jnp.take_along_axis(values, actions[..., None], axis=-1)[..., 0]


def _ramp(ends: tuple[float, float], progress: Any) -> Any:
    return ends[0] * (ends[1] / ends[0]) ** progress
