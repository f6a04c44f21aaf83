"""Every path beside the search, at a usual size and at ten times that. None may grow faster."""

import time
import warnings
from functools import partial

import mfsolver
from benchmarks.common import SCRATCH, parser_for, print_table
from mfsolver.generators import generate_roadmap

SIZES = (20_000, 200_000)


def paths(size):
    instance = mfsolver.generate("uniform", size)
    result = mfsolver.solve(instance, "greedy")
    yield "evaluate", partial(mfsolver.evaluate, instance, result.solution)
    yield "to_frame", result.to_frame
    ends = instance.metric.points[instance.jobs.places.T]
    on_globe = mfsolver.solve(mfsolver.Instance.from_trips(*ends, metric="great_circle"), "greedy")
    yield "Write a .geojson plan", partial(on_globe.write, SCRATCH / "plan.geojson")
    for suffix in ("csv", "parquet", "json", "sol"):
        yield f"Write a .{suffix} plan", partial(result.write, path := SCRATCH / f"plan.{suffix}")
        yield f"Read a .{suffix} plan", partial(mfsolver.read_solution, path, instance)
    unlimited = instance.under(mfsolver.Rules(max_jobs=size))  # VRPLIB has no limit on jobs.
    for suffix in ("json", "vrp"):
        path = SCRATCH / f"instance.{suffix}"
        yield f"Write a .{suffix} instance", partial(mfsolver.write_instance, unlimited, path)
        yield f"Read a .{suffix} instance", partial(mfsolver.read, path)
    for suffix in ("png", "html"):
        yield f"Draw a .{suffix}", partial(result.plot, SCRATCH / f"plan.{suffix}")
    roads, points = generate_roadmap(1, nodes=2000).network(), instance.metric.points[1:] * 40 + 45
    yield "Snap to roads", partial(roads.snap, points)
    for backend in ("greedy", "savings"):
        yield backend, partial(mfsolver.solve, instance, backend, refine="none")


def timed(size):
    for name, work in paths(size):
        started = time.monotonic()
        work()
        yield name, f"{time.monotonic() - started:.2f}"


def main():
    parser_for(__doc__, []).parse_args()
    warnings.simplefilter("ignore", mfsolver.InputWarning)
    SCRATCH.mkdir(exist_ok=True)
    list(timed(100))  # Imports and compilation.
    columns = [dict(timed(size)) for size in SIZES]
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print_table(["Seconds", *(f"{size:,} jobs" for size in SIZES)], rows)


if __name__ == "__main__":
    main()
