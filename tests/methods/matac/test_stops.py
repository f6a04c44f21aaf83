"""The rules of the game at stops, against the evaluator and the exact solver."""

import numpy as np
import pytest

from mfsolver import Instance, evaluate, solve
from mfsolver.methods.matac import stops
from mfsolver.methods.matac.holders import all_delivered


def small_instance(seed):
    rng = np.random.default_rng(seed)
    return Instance.from_trips(
        *rng.uniform(0, 10, (2, 3, 2)),
        depots=rng.uniform(0, 10, (2, 2)),
        vehicles=2,
        loads=[1, 2, 2],
        capacity=3,
        pickup_service=1,
        open=seed % 2 == 1,
        objective="makespan",
    )


def all_games(game):
    """The last states of every way to play, with their (games, steps) movers and actions."""
    state = game.first_state()
    movers = actions = np.empty((1, 0), int)
    for _ in range(stops.longest_game(game.num_packages, game.num_vehicles)):
        rows, action = np.nonzero(stops.allowed_stops(game.tables, state))
        state = stops.StopState(*(array[rows] for array in state))
        movers = np.column_stack([movers[rows], stops.mover(state)])
        actions = np.column_stack([actions[rows], action])
        state = stops.go_to_stop(game.tables, state, action)
    return state, movers, actions


@pytest.mark.parametrize("seed", range(2))
def test_every_game_is_a_plan_of_its_makespan_and_one_is_optimal(seed):
    instance = small_instance(seed)
    game = stops.StopGame(instance)
    last, movers, actions = all_games(game)
    assert all_delivered(last.holder).all()
    verdicts = [evaluate(instance, plan) for plan in map(game.solution, movers, actions)]
    costs = [verdict.cost for verdict in verdicts]
    assert all(verdict.feasible for verdict in verdicts)
    assert stops.makespan_so_far(game.tables, last) * game.unit == pytest.approx(costs, rel=1e-5)
    assert min(costs) == pytest.approx(solve(instance, "exact").cost)
