"""A clusterer registered through a hook, and a postprocessor given as a plain function."""

import numpy as np

import mfsolver


class Districts:
    @mfsolver.hookimpl
    def mfsolver_clusterers(self):
        return {"quadrants": lambda sites, num_clusters, seed: (sites.points > 0) @ [1, 2]}


def longest_route_first(instance, solution, run):
    routes = np.split(solution.stops, solution.offsets[1:-1])
    order = np.argsort([-len(route) for route in routes])
    offsets = np.cumsum([0, *(len(routes[at]) for at in order)])
    stops = np.concatenate([routes[at] for at in order])
    return mfsolver.Solution(stops, offsets, solution.vehicle_types[order])


mfsolver.default_registry().register(Districts())
instance = mfsolver.generate("uniform", 200)
result = mfsolver.solve(instance, "mfvrp", clusterer="quadrants", postprocess=longest_route_first)
print([stage.name for stage in result.stages])
print([len(route) for route in result.routes])
