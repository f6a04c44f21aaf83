"""Turns the network's outputs into the jobs of one epoch. Outputs of 0 already make a fair plan."""

from mfsolver.learning.arrays import Array
from mfsolver.methods.meanfield.policy.scenario import TINY

# The network's outputs for a cell, by column.
_STAY = 0  # Whether its pickups follow its free vehicles, or else its waiting jobs.
_URGE = 1  # How much more or less than that it picks up.
_APPEAL = 2  # How much jobs that end in it are favoured.
_HASTE = 3  # Its vote for using more vehicles than are needed.

_HASTE_BIAS = 4  # With outputs of 0, the fleet is 2% larger than needed.
_MAX_LOG_FACTOR = 8  # Of an urge or an appeal.
_ROUNDS = 3  # Of each iteration below. A fixed number can be compiled and differentiated.
_ALL_AND_A_TRACE = 1.001  # So that a cell without free vehicles still has a wish to scale up.
_LEAST_REST = 0.01  # Of the working vehicles, for the cells that are not full.
# These keep odds and their gradients finite in single precision.
_MIN_SHARE, _MAX_SHARE = 1e-6, 1 - 1e-4
_LEAST_MASS, _MAX_FACTOR = 1e-14, 1e8


def working_vehicles(outputs: Array, shares: Array, needed: Array, on_road: Array) -> Array:
    """From those ``needed`` to twice as many, as far as there are vehicles ``on_road``."""
    xp = outputs.__array_namespace__()
    wanted = needed * (1 + _sigmoid(shares @ outputs[:, _HASTE] - _HASTE_BIAS))
    return xp.maximum(xp.minimum(wanted, on_road), needed)


def choose_jobs(outputs: Array, free: Array, waiting: Array, working: Array) -> Array:
    """About ``working`` of the ``waiting`` jobs: first how many from each cell, then where to."""
    xp = waiting.__array_namespace__()
    stay = _sigmoid(2 * outputs[:, _STAY])
    urge, appeal = _factor(outputs[:, _URGE]), _factor(outputs[:, _APPEAL])
    room = waiting.sum(axis=1)
    by_vehicles = stay * free
    by_jobs = (_ALL_AND_A_TRACE - stay) * room * working / (room.sum() + TINY)
    pickups = _share_out(working, urge * (by_vehicles + by_jobs), room)
    shares = xp.clip(pickups / (room + TINY), _MIN_SHARE, _MAX_SHARE)
    return _choose_destinations(waiting, room, shares, appeal)


def _share_out(total: Array, wishes: Array, room: Array) -> Array:
    """``total`` in proportion to the ``wishes``. What a cell has no ``room`` for goes to others."""
    xp = wishes.__array_namespace__()
    amounts = wishes * total / (wishes.sum() + TINY)
    for _ in range(_ROUNDS):
        is_full = amounts >= room
        rest = xp.maximum(total - xp.where(is_full, room, 0).sum(), _LEAST_REST * total)
        scaled = amounts * rest / (xp.where(is_full, 0, amounts).sum() + TINY)
        amounts = xp.where(is_full, amounts, scaled)
    return amounts


def _choose_destinations(waiting: Array, room: Array, shares: Array, appeal: Array) -> Array:
    """Each origin's share of its waiting jobs, of which it has ``room``, favouring ``appeal``.

    A job is done with odds of (its origin's factor) × (its destination's appeal), so no more are
    done than are waiting. The factors are fitted to the odds that each origin should have overall.
    """
    xp = waiting.__array_namespace__()
    wanted_odds = shares / (1 - shares)
    factors = wanted_odds * (room + TINY) / (waiting @ appeal + TINY)
    for _ in range(_ROUNDS):
        kept = waiting / (1 + factors[:, None] * appeal)
        kept_per_done = (kept.sum(axis=1) + _LEAST_MASS) / (factors * (kept @ appeal) + _LEAST_MASS)
        factors = xp.minimum(factors * wanted_odds * kept_per_done, _MAX_FACTOR)
    odds = factors[:, None] * appeal
    return waiting * (odds / (1 + odds))


def _factor(output: Array) -> Array:
    """About ``exp(2 × output)``, but bounded."""
    xp = output.__array_namespace__()
    return xp.exp(_MAX_LOG_FACTOR * xp.tanh(output / (_MAX_LOG_FACTOR / 2)))


def _sigmoid(x: Array) -> Array:
    """By the hyperbolic tangent, which cannot overflow."""
    return (1 + x.__array_namespace__().tanh(x / 2)) / 2
