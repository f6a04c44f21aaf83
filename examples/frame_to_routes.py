"""A DataFrame of trips in, a DataFrame of stops out."""

import numpy as np
import pandas as pd

import mfsolver

rng = np.random.default_rng(0)
trips = pd.DataFrame(
    rng.normal([59.92, 10.75] * 2, [0.01, 0.02] * 2, (500, 4)),
    columns=["start_lat", "start_lon", "end_lat", "end_lon"],
)

instance = mfsolver.read(trips, max_jobs=12, depots=[(59.911, 10.753)])
result = mfsolver.solve(instance, time_limit=1)

print(result)
print(f"Empty: {result.empty_distance:.1f} km. No plan has less than {result.empty_bound:.1f} km.")
print(result.to_frame().head())
print("The first vehicle's trips:", trips.iloc[result.routes[0]], sep="\n")
