"""Which controller plans which instance."""

import numpy as np
import pytest

from mfsolver import Instance, generate, solve
from mfsolver.methods.meanfield.choice import is_well_mixed
from tests.helpers import uniform
from tests.methods.meanfield.models import stage_names


def test_the_result_names_the_controller():
    def stages(**options):
        return stage_names(solve(uniform(300), refine="none", **options))

    assert "linear-program" in stages()
    assert "policy" in stages(prefer="learned")


def test_only_many_long_trips_between_scattered_places_are_well_mixed():
    assert is_well_mixed(uniform(1000))
    assert not is_well_mixed(uniform(999))
    assert not is_well_mixed(uniform(1000, max_jobs=7))
    assert not is_well_mixed(generate("cities", 1000, clusters=20))
    pickups, offsets = np.random.default_rng(0).uniform(-1, 1, (2, 1000, 2))
    short_trips = Instance.from_trips(pickups, pickups + offsets / 2, depots=[(0, 0)])
    assert not is_well_mixed(short_trips)


@pytest.mark.parametrize(("jobs", "max_jobs"), [(200, 65), (30, 15)], ids=["long", "few"])
def test_long_or_few_routes_get_epochs_only_if_cells_are_asked_for(jobs, max_jobs):
    instance = uniform(jobs, max_jobs=max_jobs)
    assert "splice" in stage_names(solve(instance, "mfvrp", refine="none"))
    assert "linear-program" in stage_names(solve(instance, "mfvrp", refine="none", clusters=4))
