"""Generated trips and street maps."""

import networkx
import pytest

from mfsolver import InputError, generate
from mfsolver.generators import generate_points, generate_roadmap


def test_the_cities_set_scatters_its_stops_as_the_paper_does():
    stops = generate_points("cities", 2000, seed=0, clusters=1).reshape(-1, 2)
    assert stops.std(axis=0) == pytest.approx([0.02, 0.02], rel=0.05)


@pytest.mark.parametrize("nodes", [5, 30, 200])
def test_every_crossing_of_a_roadmap_can_be_reached(nodes):
    for seed in range(5):
        assert networkx.is_connected(generate_roadmap(3, seed=seed, nodes=nodes).graph())


@pytest.mark.parametrize("kind", ["finite", "roadmap"])
def test_whole_numbers_may_be_floats_but_others_are_refused(kind):
    assert generate(kind, 4.0, seed=1.0).num_jobs == 4
    with pytest.raises(InputError, match="whole number"):
        generate(kind, 4.5)
    with pytest.raises(InputError, match="seed is 4,294,967,297; the limit"):
        generate(kind, 4, seed=2**32 + 1)
