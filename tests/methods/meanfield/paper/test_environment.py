"""The paper's decision process, as an untrained agent plays it."""

import functools

import jax
import numpy as np
import pytest

from benchmarks.exact import paper_model_optimum
from mfsolver.methods.meanfield.paper import environment
from mfsolver.methods.meanfield.paper.agent import PpoAgent

random_start = jax.jit(environment.random_start, static_argnums=1)


@functools.cache
def untrained(agent):
    """Small random weights. They spare compiling the orthogonal ones that training starts from."""
    rng, shapes = np.random.default_rng(0), agent.weight_shapes()
    return {name: rng.normal(0, 0.02, shape).astype(np.float32) for name, shape in shapes.items()}


def episode(seed, vehicles=None, rank_one=False):
    agent, key = PpoAgent(3, rank_one), jax.random.key(seed)
    start = random_start(key, agent.num_clusters)
    return jax.device_get(agent.episode(untrained(agent), start, key, True, vehicles))


def test_one_step_matches_the_equations_by_hand():
    distances = np.array([[0, 3, 1], [3, 0, 2], [1, 2, 0]], np.float32)
    state = environment.start_at_depot(distances, np.array([[0, 0.95], [0.05, 0]]))
    state = state._replace(vehicles=np.array([0.5, 0.5, 0]))
    state, reward = environment.limit_step(state, np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1.0]]))
    assert np.asarray(state.waiting[:2, :2]) == pytest.approx(np.array([[0, 0.85], [0, 0]]))
    assert reward == pytest.approx(50 * 0.15 - 3)


@pytest.mark.parametrize("vehicles", [None, 40])
def test_vehicles_are_conserved_and_jobs_only_shrink(vehicles):
    states = episode(1, vehicles).steps.state
    assert np.asarray(states.vehicles.sum(axis=1)) == pytest.approx(1, abs=1e-5)
    assert (np.diff(states.waiting, axis=0) <= 0).all()
    assert states.waiting.min() >= 0


def test_the_finite_system_converges_like_one_over_root_n():
    def error(vehicles):
        pairs = [
            (episode(seed).steps.state, episode(seed, vehicles).steps.state) for seed in range(8)
        ]
        return np.mean([np.abs(a.vehicles - b.vehicles)[:6].mean() for a, b in pairs])

    assert 6 < error(100) / error(10_000) < 16


def test_the_rank_one_action_has_equal_rows():
    moves = episode(0, rank_one=True).steps.moves
    assert (moves == moves[:, :1]).all()


def test_no_episode_beats_the_linear_program():
    distances = np.array([[0, 1, 1], [1, 0, 1], [1, 1, 0]], np.float32)
    demand = np.array([[0, 0.5, 0], [0.5, 0, 0], [0, 0, 0]])
    assert paper_model_optimum(distances, demand, 5, 15) == pytest.approx(5 + 2 * 5 / 14)
    for seed in range(5):
        last, steps = episode(seed)
        best = paper_model_optimum(last.distances, steps.state.waiting[0], 5, 15)
        assert environment.total_distance(last) >= best
