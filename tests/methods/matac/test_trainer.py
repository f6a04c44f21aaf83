"""Learning: in a game whose best play is known, and in the game at stops."""

import jax
import jax.numpy as jnp
import pytest

from mfsolver import InputError, read, solve, train
from mfsolver.methods.matac.episodes import Opening, Turn
from mfsolver.methods.matac.trainer import ReplayTrainer
from tests.conftest import ROOT

MAP = ROOT / "instances" / "map30.graphml"
RULES = {"vehicles": 3, "capacity": 2, "open": True, "objective": "makespan", "pickup_service": 1}


class Corridor:
    """One agent starts at 0. It may stop for a small reward, or walk to 3 for a large one.

    Each step on the way costs a little. A third action pays best of all, but is never allowed.
    """

    horizon = window = 3
    discount = 1.0
    num_vehicles = 1
    END = 3

    def initial_weights(self, key):
        return {"table": jnp.zeros((self.END + 1, 3))}

    def draw(self, key, batch):
        return Opening(None, jnp.zeros(batch, int))

    def turn(self, setting, state):
        allowed = jnp.broadcast_to(jnp.array([True, True, False]), (len(state), 1, 3))
        return Turn(allowed, jnp.zeros((len(state), 1), int), state == self.END)

    def scores(self, weights, setting, state):
        return weights["table"][state][:, None]

    def advance(self, setting, state, actions):
        rewards = jnp.array([[0.2, -0.1, 9], [0.2, -0.1, 9], [0.2, 1, 9], [0, 0, 0]])
        after = jnp.where(actions[:, 0] == 1, jnp.minimum(state + 1, self.END), self.END)
        return after, rewards[state[:, None], actions]

    def figures(self, episodes):
        return {"cost": -episodes.rewards.sum(axis=1).mean()}


def test_q_learning_finds_the_values_of_a_late_reward(quick_training):
    trainer = ReplayTrainer(Corridor(), has_actor=False, batch=32, learning_rate=0.05)
    key, steps = jax.random.key(0), 150
    agents = trainer.start(key)
    for step in range(1, steps + 1):
        agents = trainer.step(agents, jax.random.fold_in(key, step), step, (step - 1) / steps)
    weights = trainer.weights(agents)
    assert trainer.validate(weights)["cost"] == pytest.approx(-0.8)
    assert jax.device_get(weights["table"])[:3, 1] == pytest.approx([0.8, 0.9, 1], abs=0.02)


def test_a_short_run_learns_and_its_checkpoint_is_used(tmp_path, quick_training):
    with jax.enable_x64(True):
        checkpoint = train("matac", tmp_path / "a.npz", roads=MAP, steps=20, batch=2)
    first, last = (entry["cost"] for entry in checkpoint.history)
    assert last < 0.8 * first
    instance = read(MAP.with_suffix(".csv"), roads=MAP, depots=[4, 17, 22], **RULES)
    assert solve(instance, "matac", checkpoint=tmp_path / "a.npz").feasible
    with pytest.raises(InputError, match="holds a matac policy"):
        solve(instance, "madqn", checkpoint=tmp_path / "a.npz")
