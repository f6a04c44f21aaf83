"""Chains searches, and shows what each stage adds."""

import mfsolver

instance = mfsolver.generate("cities", 1000)
result = mfsolver.solve(instance, backend="hybrid", time_limit=2)
for stage in result.stages:
    print(f"{stage.name:<16}{stage.seconds:5.2f} s  {stage.cost or ''}")

# Any result can start any search. A refinement never makes a plan worse.
raw = mfsolver.solve(instance, backend="mfvrp-g", refine="none")
refined = mfsolver.solve(instance, backend="pyvrp", initial=raw, time_limit=1)
print(raw, refined, sep="\n")
assert refined.cost <= raw.cost
