"""An existing OR-Tools script, with one node for each trip, gets a mean-field start."""

import numpy as np
from ortools.constraint_solver import pywrapcp

import mfsolver

pickups, dropoffs = np.random.default_rng(0).uniform(-1000, 1000, (2, 150, 2))
depot = np.zeros((1, 2))
tails, heads = np.vstack([depot, dropoffs]), np.vstack([depot, pickups])
empty = np.linalg.norm(tails[:, None] - heads, axis=2).round().astype(int)

manager = pywrapcp.RoutingIndexManager(len(empty), 12, 0)
routing = pywrapcp.RoutingModel(manager)
routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(empty.tolist()))
jobs = routing.RegisterUnaryTransitVector([0] + [1] * len(pickups))
routing.AddDimension(jobs, 0, 15, True, "jobs")
settings = pywrapcp.DefaultRoutingSearchParameters()
cold = routing.SolveWithParameters(settings).ObjectiveValue()

# The new lines.
instance = mfsolver.Instance.from_trips(pickups, dropoffs, depots=depot, max_jobs=15, vehicles=12)
routes = mfsolver.solve(instance, backend="mfvrp").to_ortools(manager)
start = routing.ReadAssignmentFromRoutes(routes, True)
warm = routing.SolveFromAssignmentWithParameters(start, settings).ObjectiveValue()

print(f"Empty distance: {cold} from a cold start, {warm} from mfvrp's.")
assert warm < cold
