"""The length of a step."""

import pytest

from mfsolver import InputError, InputWarning
from mfsolver.methods.matac.paper.game import MarkovMap
from mfsolver.methods.matac.paper.map_tie import tie_to_map, tied_step_length
from mfsolver.model import RoadNetwork


def test_edges_too_long_for_the_papers_steps_are_reported():
    network = RoadNetwork(range(3), [0, 1, 2], [1, 2, 0], [300, 300, 300])
    with pytest.warns(InputWarning, match="A step is 150 long"):
        tied = tie_to_map(network, {})
    assert MarkovMap.of(network, tied["step_length"]).steps.max() == 2
    with pytest.raises(InputError, match="such as 150"):
        tie_to_map(network, {"step_length": 2})
    # A checkpoint need not state its step length.
    assert tied_step_length(network, {"map": tied["map"]}) == 150
