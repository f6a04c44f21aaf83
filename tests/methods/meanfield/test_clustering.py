"""Clusterers, and the cells that their labels make."""

import pytest

from mfsolver import InputWarning, generate, solve
from tests.methods.meanfield.models import stage_names


@pytest.mark.parametrize("clusterer", ["kd", "kmeans", "kmedoids"])
def test_each_clusterer_finds_the_cities(clusterer):
    instance = generate("cities", 600, seed=2)
    result = solve(instance, "mfvrp", clusterer=clusterer, clusters=12, refine="none")
    assert f"cluster:{clusterer}" in stage_names(result)
    # Loaded legs would hide the difference, and so would one cell for all of the cities.
    blind = solve(instance, "mfvrp", clusters=1, refine="none")
    assert result.empty_gap < 0.35 < blind.empty_gap / 2


def test_more_clusters_than_points_is_reported():
    with pytest.warns(InputWarning, match="5 distinct places"):
        solve(generate("finite", 300), "mfvrp-g", clusters=9, refine="none")
