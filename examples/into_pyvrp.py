"""An existing PyVRP script, with one client for each trip, gets a mean-field start."""

import numpy as np
import pyvrp
from pyvrp.stop import MaxIterations

import mfsolver

pickups, dropoffs = np.random.default_rng(0).uniform(-1000, 1000, (2, 300, 2))
depot = np.zeros((1, 2))
tails, heads = np.vstack([depot, dropoffs]), np.vstack([depot, pickups])
empty = np.linalg.norm(tails[:, None] - heads, axis=2).round().astype(int)
np.fill_diagonal(empty, 0)
data = pyvrp.ProblemData(
    [pyvrp.Location(*point) for point in heads],
    [pyvrp.Client(node, delivery=[1]) for node in range(1, len(heads))],
    [pyvrp.Depot(0)],
    [pyvrp.VehicleType(30, capacity=[15])],
    [empty],
    [np.zeros_like(empty)],
)
cold = pyvrp.solve(data, MaxIterations(500))

# The two new lines, and `initial_solution`.
instance = mfsolver.Instance.from_trips(pickups, dropoffs, depots=depot, max_jobs=15, vehicles=30)
start = mfsolver.solve(instance, backend="mfvrp").to_pyvrp(data)
warm = pyvrp.solve(data, MaxIterations(500), initial_solution=start)

print(f"Empty distance: {cold.cost()} from a cold start, {warm.cost()} from mfvrp's.")
assert warm.cost() < cold.cost()
