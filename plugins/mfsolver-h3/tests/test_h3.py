import numpy as np
import pytest

import mfsolver

mfsolver_h3 = pytest.importorskip("mfsolver_h3")
CITIES = np.array([(59.91, 10.75), (60.39, 5.32), (63.43, 10.39)])


def trips(metric):
    rng = np.random.default_rng(0)
    ends = CITIES[rng.integers(3, size=(2, 90))] + rng.normal(0, 1e-3, (2, 90, 2))
    return mfsolver.Instance.from_trips(*ends, metric=metric, depots=CITIES[:1], max_jobs=5)


def test_far_cities_get_a_cell_each():
    metric = trips("great_circle").metric
    places = np.arange(metric.num_places)
    sites = mfsolver.Sites(metric.points, np.ones(len(places), int), metric, places)
    city = np.abs(metric.points[:, None] - CITIES).sum(axis=2).argmin(axis=1)
    labels = mfsolver_h3.h3_cells(sites, 3, 0)
    assert len(set(labels)) == len(set(zip(labels, city, strict=True))) == 3


def test_it_is_found_by_name_and_needs_degrees():
    result = mfsolver.solve(trips("great_circle"), "mfvrp", clusterer="h3", effort=0.1)
    assert "cluster:h3" in [stage.name for stage in result.stages]
    with pytest.raises(mfsolver.InputError, match="latitudes"):
        mfsolver.solve(trips("plane"), "mfvrp", clusterer="h3")
