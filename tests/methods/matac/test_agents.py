"""The returns that the critic learns."""

import jax
import numpy as np
import pytest

from mfsolver.methods.matac.agents import lambda_returns


@pytest.mark.parametrize("length", [3, 9])
def test_the_returns_follow_the_recursion_of_q_lambda(length):
    """An episode of ``length`` steps ends within a window of 5, or goes on past it."""
    rng = np.random.default_rng(0)
    rewards, expected = rng.normal(size=(2, 5))
    worth = rng.normal(size=6)
    is_live = np.arange(6) < length
    discount, trace = 0.9, 0.8

    by_hand, correction = expected.copy(), 0
    for step in reversed(range(min(length, 5))):
        future = worth[step + 1] + trace * correction if step + 1 < length else 0
        by_hand[step] = rewards[step] + discount * future
        correction = by_hand[step] - expected[step]

    arrays = (array[None, :, None] for array in (rewards, expected, worth, is_live))
    returns = jax.jit(lambda_returns)(*arrays, discount)
    assert np.ravel(returns) == pytest.approx(by_hand, abs=1e-5)
