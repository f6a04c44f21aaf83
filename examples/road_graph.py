"""The least makespan on a street map: planned at once, and one decision at a time."""

from pathlib import Path

import mfsolver

folder = Path(__file__).parent.parent / "instances"
instance = mfsolver.read(
    folder / "map30.csv",
    roads=folder / "map30.graphml",
    depots=[4, 17, 22],
    vehicles=3,
    capacity=2,
    open=True,
    objective="makespan",
    pickup_service=1,
)
for backend in ("glf", "matac", "exact"):
    result = mfsolver.solve(instance, backend)
    print(f"{backend}: makespan {result.makespan:g}")
print("Nodes driven:", *result.driven_nodes(), sep="\n")

dispatcher = mfsolver.Dispatcher(instance)
while decision := dispatcher.decide():
    print(decision)
    dispatcher.report(decision.vehicle, decision.time + 0.5)  # Traffic made it late.
