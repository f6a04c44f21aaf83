"""What the learner needs of a game, and whole episodes of play in JAX."""

from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp

from mfsolver.learning.checkpoint import Weights


class Opening(NamedTuple):
    """A batch of games: the *settings*, which last an episode, and the first states."""

    setting: Any
    state: Any


class Turn(NamedTuple):
    """Who decides in a batch of states. An *agent* is a vehicle whose turn it is.

    Attributes
    ----------
    allowed
        (batch, agents, actions) what each may do.
    vehicles
        (batch, agents) which vehicle each is.
    is_over
        (batch,) whether all packages are delivered.
    """

    allowed: jax.Array
    vehicles: jax.Array
    is_over: jax.Array


class Episodes(NamedTuple):
    """(episodes, steps, ...) except for ``setting``. There is one more state than steps."""

    setting: Any
    states: Any
    actions: jax.Array
    rewards: jax.Array


class Arena(Protocol):
    """A game with its network. All arrays have the batch first.

    Attributes
    ----------
    horizon
        The steps of an episode. One that is over before then is played on, to no effect.
    window
        The steps of an episode that one sample holds.
    """

    horizon: int
    window: int
    discount: float
    num_vehicles: int

    def initial_weights(self, key: jax.Array) -> Weights: ...

    def draw(self, key: jax.Array, batch: int) -> Opening:
        """Random games."""

    def turn(self, setting: Any, state: Any) -> Turn: ...

    def scores(self, weights: Weights, setting: Any, state: Any) -> jax.Array:
        """(batch, agents, actions) logits or values."""

    def advance(self, setting: Any, state: Any, actions: jax.Array) -> tuple[Any, jax.Array]:
        """The next state, and the (batch, agents) rewards."""

    def figures(self, episodes: Episodes) -> dict[str, jax.Array]:
        """For validation, with a ``cost``."""


def play_episodes(
    arena: Arena,
    weights: Weights,
    opening: Opening,
    key: jax.Array,
    heat: jax.typing.ArrayLike = 0.0,
    epsilon: jax.typing.ArrayLike = 0.0,
) -> Episodes:
    """Each agent takes its best score after Gumbel noise times ``heat``.

    With the chance ``epsilon``, it takes any allowed action instead.
    """
    setting = opening.setting

    def advance(state: Any, key: jax.Array) -> tuple[Any, Episodes]:
        allowed = arena.turn(setting, state).allowed
        noise = jax.random.gumbel(key, allowed.shape)
        dice = jax.random.uniform(jax.random.fold_in(key, 1), (*allowed.shape[:-1], 1))
        scores = arena.scores(weights, setting, state) + heat * noise
        actions = best_allowed(jnp.where(dice < epsilon, noise, scores), allowed)
        after, rewards = arena.advance(setting, state, actions)
        return after, Episodes(None, state, actions, rewards)

    last, by_step = jax.lax.scan(advance, opening.state, jax.random.split(key, arena.horizon))
    states = jax.tree.map(
        lambda past, end: jnp.concatenate([past, end[None]]), by_step.states, last
    )
    by_episode = jax.tree.map(lambda array: array.swapaxes(0, 1), by_step._replace(states=states))
    return by_episode._replace(setting=setting)


def best_allowed(scores: jax.Array, allowed: jax.Array) -> jax.Array:
    return jnp.where(allowed, scores, -jnp.inf).argmax(axis=-1)
