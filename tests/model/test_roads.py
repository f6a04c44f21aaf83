"""Distances and paths on a network are those that networkx finds."""

import itertools

import networkx
import numpy as np
import pytest

from mfsolver.model import RoadGraph, RoadNetwork, roads


@pytest.mark.parametrize("seed", range(3))
def test_paths_are_shortest_among_parallel_and_one_way_edges(seed, monkeypatch):
    size, rng = 12, np.random.default_rng(seed)
    monkeypatch.setattr(roads, "_STRIP_BYTES", 2 * 8 * size)  # Two sources at a time.
    ring = np.arange(size)
    tails = np.append(ring, rng.integers(size, size=60))
    heads = np.append(np.roll(ring, 1), rng.integers(size, size=60))
    lengths = rng.uniform(1, 9, len(tails))
    graph = networkx.MultiDiGraph()
    graph.add_weighted_edges_from(zip(tails, heads, lengths, strict=True))
    used = rng.permutation(size)[:5]
    metric = RoadGraph(RoadNetwork(ring, tails, heads, lengths), used)

    origins, destinations = np.array(list(itertools.product(range(5), repeat=2))).T
    distances = metric.pairs(origins, destinations)
    nodes, offsets = metric.paths(origins, destinations)
    for way, (origin, destination) in enumerate(zip(origins, destinations, strict=True)):
        length, path = networkx.single_source_dijkstra(graph, used[origin], used[destination])
        assert distances[way] == pytest.approx(length)
        assert nodes[offsets[way] : offsets[way + 1]].tolist() == path[1:]
