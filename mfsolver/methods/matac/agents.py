"""One update of multi-agent Tsallis actor-critic (the paper's section 3.3), or of deep Q-learning.

Both fit the critic to λ-returns from a slowly following target network. Unless a docstring says
otherwise, arrays are (batch, states, agents), and then actions where they apply.

The paper gives none of the constants. They are rules of thumb, with which the shipped policies were
trained, and were not measured one by one.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from mfsolver.learning.checkpoint import Weights
from mfsolver.learning.updates import Learner
from mfsolver.methods.matac.episodes import Arena, Episodes, Turn, best_allowed

_ENTROPIC_INDEX = 1.5  # q. At 1, the entropy would be Shannon's.
_LAMBDA = 0.8  # How much of each later step's error counts towards a return.
_FOLLOW = 0.05  # The share of the way to the critic that the target goes in an update.
_FIRST_TEMPERATURE = 0.05  # Alpha, in reward per unit of entropy.
_TEMPERATURE_RATE = 0.02  # Its logarithm's change in an update, if all entropy were missing.
_LOG_TEMPERATURES = (-8, 0)  # The range of that logarithm.
_FORBIDDEN_LOGIT = -1e9  # Its chance is 0, and unlike infinity it keeps gradients finite.


class Agents(NamedTuple):
    """The training state. Checkpoints store its arrays in this order.

    Attributes
    ----------
    actor, critic
        The policy π and the values Q. In Q-learning, the actor has no parameters.
    target
        A running mean of the critic's weights.
    log_temperatures
        (vehicles,) the logarithm of what entropy is worth to each.
    """

    actor: Learner
    critic: Learner
    target: Weights
    log_temperatures: jax.Array

    @classmethod
    def of(cls, actor: Weights, critic: Weights, num_vehicles: int) -> "Agents":
        log_temperatures = jnp.full(num_vehicles, jnp.log(_FIRST_TEMPERATURE), jnp.float32)
        return cls(Learner.of(actor), Learner.of(critic), critic, log_temperatures)

    @property
    def has_actor(self) -> bool:
        return bool(self.actor.parameters)

    @property
    def policy(self) -> Weights:
        """The weights whose scores choose the actions."""
        return self.actor.parameters if self.has_actor else self.critic.parameters


class _Lesson:
    """A sample of windows, with all their states in one batch for the network."""

    def __init__(self, arena: Arena, sample: Episodes) -> None:
        batch, num_states = len(sample.actions), arena.window + 1
        self._arena = arena
        self._setting = jax.tree.map(lambda x: x.repeat(num_states, axis=0), sample.setting)
        self._states = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), sample.states)
        flat = arena.turn(self._setting, self._states)
        turn = Turn(*(x.reshape(batch, num_states, *x.shape[1:]) for x in flat))
        self.allowed = turn.allowed
        self.vehicles = turn.vehicles
        # Episodes differ in length, so this multiplies whatever must not count after the end.
        self.is_live = ~turn.is_over[..., None]

    def scores(self, weights: Weights) -> jax.Array:
        return self._arena.scores(weights, self._setting, self._states).reshape(self.allowed.shape)

    def chances(self, logits: jax.Array) -> jax.Array:
        return jax.nn.softmax(jnp.where(self.allowed, logits, _FORBIDDEN_LOGIT))


def learn_from(
    agents: Agents, arena: Arena, sample: Episodes, rate: jax.Array, entropy_share: jax.Array
) -> Agents:
    """One gradient step on a sample of windows.

    ``entropy_share`` is the actor's target, as a share of the most that the actions allow.
    """
    lesson = _Lesson(arena, sample)
    # With ``vjp``, one pass through a network serves the returns, the loss and its gradient.
    values, through_critic = jax.vjp(lesson.scores, agents.critic.parameters)
    target_values = lesson.scores(agents.target)
    if agents.has_actor:
        agents, worth = _improve_actor(agents, lesson, values, target_values, rate, entropy_share)
    else:
        # Double Q-learning: the critic chooses the action, and the target values it.
        worth = _taken(target_values, best_allowed(values, lesson.allowed))
    expected = _taken(target_values[:, :-1], sample.actions)
    returns = lambda_returns(sample.rewards, expected, worth, lesson.is_live, arena.discount)

    def loss(values: jax.Array) -> jax.Array:
        errors = optax.huber_loss(_taken(values[:, :-1], sample.actions), returns)
        return (errors * lesson.is_live[:, :-1]).mean()

    (gradients,) = through_critic(jax.grad(loss)(values))
    critic = agents.critic.descend(gradients, rate)
    target = optax.incremental_update(critic.parameters, agents.target, _FOLLOW)
    return agents._replace(critic=critic, target=target)


def lambda_returns(
    rewards: jax.Array, expected: jax.Array, worth: jax.Array, is_live: jax.Array, discount: float
) -> jax.Array:
    """Q(λ) of Harutyunyan et al. (2016): each step's value, plus the decayed errors from there on.

    ``rewards`` and ``expected``, the value of the action taken, are by step. ``worth`` and
    ``is_live`` are by state, of which there is one more.
    """
    next_worth = (worth * is_live)[:, 1:]
    errors = (rewards + discount * next_worth - expected) * is_live[:, :-1]
    steps = jnp.arange(errors.shape[1])
    decay = jnp.triu((discount * _LAMBDA) ** jnp.abs(steps - steps[:, None]))
    return expected + decay @ errors


def _improve_actor(
    agents: Agents,
    lesson: _Lesson,
    values: jax.Array,
    target_values: jax.Array,
    rate: jax.Array,
    entropy_share: jax.Array,
) -> tuple[Agents, jax.Array]:
    """Also returns what each state was worth to the target, under the actor before its step."""
    temperatures = jnp.exp(agents.log_temperatures)[lesson.vehicles]

    def soft_worth(chances: jax.Array, values: jax.Array) -> jax.Array:
        """The mean value of the actions, plus the temperature times their entropy."""
        return (chances * (values - temperatures[..., None] * _q_log(chances))).sum(axis=-1)

    def loss(logits: jax.Array) -> jax.Array:
        return -(lesson.is_live * soft_worth(lesson.chances(logits), values)).mean()

    logits, through_actor = jax.vjp(lesson.scores, agents.actor.parameters)
    chances = lesson.chances(logits)
    worth = soft_worth(chances, target_values)
    (gradients,) = through_actor(jax.grad(loss)(logits))
    improved = agents._replace(
        actor=agents.actor.descend(gradients, rate),
        log_temperatures=_tempered(agents.log_temperatures, lesson, chances, entropy_share),
    )
    return improved, worth


def _tempered(
    log_temperatures: jax.Array, lesson: _Lesson, chances: jax.Array, entropy_share: jax.Array
) -> jax.Array:
    """Moves each vehicle's temperature so that its entropy nears the target."""
    is_mine = jax.nn.one_hot(lesson.vehicles, len(log_temperatures)) * lesson.is_live[..., None]

    def by_vehicle(amounts: jax.Array) -> jax.Array:
        return jnp.einsum("bsa,bsav->v", amounts, is_mine)

    entropy = by_vehicle(-(chances * _q_log(chances)).sum(axis=-1))
    most = by_vehicle(-_q_log(1 / lesson.allowed.sum(axis=-1)))
    shortfall = (entropy_share * most - entropy) / (most + 1e-6)  # A vehicle may have no choice.
    return (log_temperatures + _TEMPERATURE_RATE * shortfall).clip(*_LOG_TEMPERATURES)


def _q_log(chances: jax.Array) -> jax.Array:
    """Tsallis's logarithm. The small term keeps its slope finite at 0."""
    return ((chances + 1e-12) ** (_ENTROPIC_INDEX - 1) - 1) / (_ENTROPIC_INDEX - 1)


def _taken(values: jax.Array, actions: jax.Array) -> jax.Array:
    return jnp.take_along_axis(values, actions[..., None], axis=-1)[..., 0]
