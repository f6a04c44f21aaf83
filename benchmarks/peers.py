"""The headline: `mfvrp` beside PyVRP, OR-Tools and VROOM, and alone up to a million jobs.

Each peer gets its best model, with one node for each job. Times are of the whole process.
"""

import csv
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import (
    SCRATCH,
    command,
    figure,
    parser_for,
    print_table,
    solve,
    trip_table,
    warm_up,
)

PEERS = ("pyvrp", "ortools", "vroom")
TABLES = ("uniform-100", "uniform-1000", "uniform-3000", "uniform-5000", "cities-5000", "nyc")
OUR_LIMITS = (1, 3)  # Seconds.
LONG_PEERS, LONG_TABLES = ("pyvrp", "ortools"), ("uniform-3000", "uniform-5000")
SHORT_SHARE = 0.05  # Of --seconds, for all other runs of a peer.
OVERRUN = 10  # Seconds past its limit, after which a peer is killed.
REPEATS = 5  # Of each start-up.
BATCH_TABLES, BATCH_JOBS = 200, 50
# PyVRP as its users call it: the `pyvrp` backend would add our construction and our acceptance.
PLAIN_PYVRP = """
import json, sys, time
import mfsolver, pyvrp
from mfsolver.methods.peers.pyvrp.model import PyvrpModel
instance = mfsolver.read(sys.argv[2], depots=[(0, 0)] if "--depot" in sys.argv else None)
model, deadline = PyvrpModel(instance), float(sys.argv[1])
settings = pyvrp.SolveParams(penalty=pyvrp.PenaltyParams(max_penalty=100))
best = pyvrp.solve(model.data, lambda _: time.time() > deadline, 0, False, params=settings).best
verdict = mfsolver.evaluate(instance, model.from_peer(best))
print(json.dumps({"empty_distance": verdict.empty_distance if verdict.feasible else None}))
"""


class Point(NamedTuple):
    """One run: its empty distance, or None without a plan, and the seconds that it really took."""

    empty_distance: float | None
    seconds: float

    def __str__(self):
        return f"{figure(self.empty_distance) or 'none'} in {self.seconds:.1f} s"


def peer(name, table, seconds):
    started = time.time()
    if name == "pyvrp":
        words = ["-c", PLAIN_PYVRP, started + seconds, *table]
    else:
        options = ["--backend", name, "--time-limit", seconds, "--json"]
        words = ["-m", "mfsolver", "solve", *table, *options]
    try:
        run = subprocess.run(
            [sys.executable, *map(str, words)], capture_output=True, timeout=seconds + OVERRUN
        )
    except subprocess.TimeoutExpired:
        return Point(None, time.time() - started)
    return Point(json.loads(run.stdout)["empty_distance"], time.time() - started)


def time_limits(name, table_name, longest):
    """A second, and then `longest` where that is the headline, or else a share of it."""
    if name in LONG_PEERS and table_name in LONG_TABLES:
        return 1, longest
    return 1, SHORT_SHARE * longest


def draw(axes, title, curves, bound, longest):
    for label, points in curves.items():
        costs = np.array([point.empty_distance for point in points], float)
        axes.plot([point.seconds for point in points], costs, "o-", label=label)
    axes.axhline(bound, color="black", ls="--", lw=1, label="lower bound")
    axes.set(title=title, xscale="log", xlabel="seconds", ylabel="empty distance", ylim=(0, None))
    axes.set_xlim(0.7, 1.3 * longest)


def beside_peers(arguments):
    picture = Figure(figsize=(10, 5.5), layout="constrained")

    def row(table_name, axes):
        table = trip_table(table_name, arguments.data)
        ours = [solve(*table, "--time-limit", limit) for limit in OUR_LIMITS]
        curves = {"mfvrp": [Point(run["empty_distance"], run["wall"]) for run in ours]}
        for name in PEERS:
            limits = time_limits(name, table_name, arguments.seconds)
            curves[name] = [peer(name, table, limit) for limit in limits]
        bound = ours[-1]["lower_bound"] - ours[-1]["loaded_distance"]
        draw(axes, table_name, curves, bound, arguments.seconds)
        cells = ["; ".join(map(str, points)) for points in curves.values()]
        return table_name, figure(bound), *cells

    print_table(["Table", "Bound", "mfvrp", *PEERS], map(row, TABLES, picture.subplots(2, 3).flat))
    picture.axes[0].legend()
    picture.savefig(arguments.images / "peers.png", dpi=100)


def large_table(kind, jobs):
    """Uniform trips, also in long routes or in degrees; or trips between 300 points."""
    if kind == "uniform":
        return trip_table(f"uniform-{jobs}", None)
    if kind == "500 a route":
        return [*trip_table(f"uniform-{jobs}", None), "--max-jobs", 500]
    path = SCRATCH / "large.csv"
    if kind == "300 points":
        command("generate", "finite", "--jobs", jobs, "--clusters", 300, "--output", path)
        return [path, "--depot", "0,0"]
    points = np.random.default_rng(0).uniform([48, 11] * 2, [48.3, 11.4] * 2, (jobs, 4))
    header = "pickup_lat,pickup_lon,dropoff_lat,dropoff_lon"
    np.savetxt(path, points, "%.6f", ",", header=header, comments="")
    return [path]


def scale(arguments):
    def row(kind, jobs, effort=1):
        run = solve(
            *large_table(kind, jobs), "--effort", effort, "--output", SCRATCH / "routes.csv"
        )
        cells = [f"{run['wall']:.1f}", f"{run['megabytes']:.0f}", figure(run["empty_distance"])]
        return kind, f"{jobs:,}", effort, *cells, f"{run['empty_gap']:.1%}"

    cases = [("uniform", 10**power) for power in (4, 5, 6)]
    cases += [(kind, 10**6, 0.25) for kind in ("lat/lon", "300 points", "500 a route")]
    header = ["Trips", "Jobs", "Effort", "Wall s", "MB", "Empty distance", "Gap"]
    print_table(header, (row(*case) for case in cases))


def quickest(*words):
    """The least seconds that Python takes with these arguments."""
    times = []
    for _ in range(REPEATS):
        started = time.monotonic()
        subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)
        times.append(time.monotonic() - started)
    return min(times)


def small_tables():
    folder = SCRATCH / "small"
    folder.mkdir(exist_ok=True)
    header = "pickup_x,pickup_y,dropoff_x,dropoff_y"
    for seed in range(BATCH_TABLES):
        trips = np.random.default_rng(seed).uniform(-1, 1, (BATCH_JOBS, 4))
        np.savetxt(folder / f"{seed}.csv", trips, "%.4f", ",", header=header, comments="")
    return folder


class BatchTimes(NamedTuple):
    """Seconds: of the whole process, and the sum of what its summary states for the instances."""

    wall: float
    inside: float


def batch(folder, workers):
    output = SCRATCH / f"batch-{time.time_ns()}"
    options = ("--depot", "0,0", "--threads", 1, "--workers", workers)
    _, wall, _ = command("batch", folder, "--output", output, *options)
    with (output / "summary.csv").open(newline="") as summary:
        return BatchTimes(wall, sum(float(row["seconds"]) for row in csv.DictReader(summary)))


def overheads(arguments):
    folder = small_tables()
    small, medium = (trip_table(f"uniform-{jobs}", None) for jobs in (100, 20_000))
    one, two = (solve(*medium, "--threads", threads) for threads in (1, 2))
    alone, shared = batch(folder, workers=1), batch(folder, workers=2)
    overhead = (alone.wall - alone.inside) / BATCH_TABLES
    rows = [
        ("import numpy", f"{quickest('-c', 'import numpy'):.3f} s"),
        ("mfsolver --help", f"{quickest('-m', 'mfsolver', '--help'):.3f} s"),
        ("A 100-job table", f"{quickest('-m', 'mfsolver', 'solve', *small):.3f} s"),
        ("20,000 jobs on one thread and on two", f"{one['wall']:.1f} s, {two['wall']:.1f} s"),
        ("Their plans cost the same", one["cost"] == two["cost"]),
        (
            f"{BATCH_TABLES} tables of {BATCH_JOBS} jobs on one worker and on two",
            f"{alone.wall:.1f} s, {shared.wall:.1f} s",
        ),
        ("The batch's overhead for each", f"{1000 * overhead:.0f} ms"),
    ]
    print_table(["Case", "Result"], rows)


PARTS = {"peers": beside_peers, "scale": scale, "overheads": overheads}


def main():
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--seconds", type=float, default=100, help="for the peers' longest runs")
    parser.add_argument("--images", type=Path, default=Path("docs/images"))
    arguments = parser.parse_args()
    warm_up()
    for part in arguments.only:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()
