"""The rules of the paper's Markov game, on examples worked by hand."""

import jax
import numpy as np
import pytest

from mfsolver import UnsupportedError
from mfsolver.generators import generate_roadmap
from mfsolver.methods.matac.holders import DONE
from mfsolver.methods.matac.paper.game import (
    MarkovMap,
    MarkovState,
    Packages,
    markov_actions,
    markov_step,
)
from mfsolver.model import RoadNetwork

# One road joins nodes 0 and 1, and one package goes from 0 to 1.
ROADS = MarkovMap(np.array([[0, 2], [2, 0]]), np.zeros((2, 2)))
PACKAGE = Packages(np.array([0]), np.array([1]))
WAIT, GO_TO_0, GO_TO_1, LOAD = 0, 1, 2, 4

compiled_actions, compiled_step = jax.jit(markov_actions), jax.jit(markov_step)


def first_vehicles_actions(state):
    return np.flatnonzero(np.asarray(compiled_actions(ROADS, PACKAGE, state, 1))[0]).tolist()


def test_the_game_takes_whole_steps_and_gives_a_package_to_one_vehicle():
    state = MarkovState.at(np.zeros(2, np.int32), 1)
    assert first_vehicles_actions(state) == [WAIT, GO_TO_1, LOAD]
    story = []
    for actions in ([LOAD, LOAD], [GO_TO_1, WAIT], [WAIT, WAIT]):
        state, rewards = compiled_step(ROADS, PACKAGE, state, np.array(actions), 4)
        story.append((state.holder.item(), rewards.tolist(), first_vehicles_actions(state)))
    assert story == [
        (0, [0.25, -0.25], [WAIT, GO_TO_1]),
        (0, [-0.25, -0.25], [WAIT]),
        (DONE, [0.25, -0.25], [WAIT, GO_TO_0]),
    ]


def test_a_package_that_was_delivered_cannot_be_loaded_again():
    state = MarkovState.at(np.zeros(2, np.int32), 1)
    for action in (LOAD, GO_TO_1, WAIT, GO_TO_0, WAIT):
        state, _ = compiled_step(ROADS, PACKAGE, state, np.array([action, WAIT]), 4)
        assert LOAD not in first_vehicles_actions(state)
    assert state.source.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("lengths", "step_length", "steps"),
    [([0.2, 0.3, 0.9], 1, [1, 1, 1]), ([5, 6.1, 12], 1, [5, 7, 12]), ([5, 6.1, 12], 3, [2, 3, 4])],
)
def test_an_edge_takes_its_weight_rounded_up(lengths, step_length, steps):
    network = RoadNetwork(range(3), [0, 1, 2], [1, 2, 0], lengths)
    assert np.asarray(MarkovMap.of(network, step_length).steps).max(axis=1).tolist() == steps


def test_a_large_map_is_refused():
    with pytest.raises(UnsupportedError, match="takes up to 512"):
        MarkovMap.of(generate_roadmap(1, nodes=600).network())
