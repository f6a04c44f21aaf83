"""The headline: `mfvrp` beside PyVRP, OR-Tools and VROOM, and alone up to a million jobs.

Each peer gets its best model, with one node for each job. Times are of the whole process.
"""

import csv
import json
import subprocess
import sys
import time
from pathlib import Path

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
# PyVRP as its users call it: the `pyvrp` backend would add our construction and our acceptance.
PLAIN_PYVRP = """
import sys, time
import mfsolver, pyvrp
from mfsolver.peers.pyvrp_model import PyvrpModel
instance = mfsolver.read(sys.argv[2], depots=[(0, 0)] if "--depot" in sys.argv else None)
model, deadline = PyvrpModel(instance), float(sys.argv[1])
settings = pyvrp.SolveParams(penalty=pyvrp.PenaltyParams(max_penalty=100))
best = pyvrp.solve(model.data, lambda _: time.time() > deadline, 0, False, params=settings).best
verdict = mfsolver.evaluate(instance, model.from_peer(best))
print(verdict.empty_distance if verdict.feasible else "null")
"""


def peer(name, table, seconds):
    """Its empty distance, or None, and the seconds that it really took."""
    started = time.time()
    words = ["-c", PLAIN_PYVRP, started + seconds, *table]
    if name != "pyvrp":
        words = [
            "-m",
            "mfsolver",
            "solve",
            *table,
            "--backend",
            name,
            "--time-limit",
            seconds,
            "--json",
        ]
    try:
        run = subprocess.run(
            [sys.executable, *map(str, words)], capture_output=True, timeout=seconds + 10
        )
        answer = json.loads(run.stdout)
    except subprocess.TimeoutExpired:
        answer = None
    return answer["empty_distance"] if isinstance(answer, dict) else answer, time.time() - started


def beside_peers(arguments):
    picture = Figure(figsize=(10, 5.5), layout="constrained")

    def row(name, axes):
        table = trip_table(name, arguments.data)
        ours = [solve(*table, "--time-limit", limit) for limit in (1, 3)]
        short = arguments.seconds / 20
        long = arguments.seconds if name in ("uniform-3000", "uniform-5000") else short
        limits = {"pyvrp": long, "ortools": long, "vroom": short}
        theirs = {one: [peer(one, table, limit) for limit in (1, limits[one])] for one in PEERS}
        curves = {"mfvrp": [(run["empty_distance"], run["wall"]) for run in ours], **theirs}
        for label, points in curves.items():
            costs, seconds = np.array(points, float).T
            axes.plot(seconds, costs, "o-", label=label)
        bound = ours[-1]["lower_bound"] - ours[-1]["loaded_distance"]
        axes.axhline(bound, color="black", ls="--", lw=1, label="lower bound")
        axes.set(
            title=name, xscale="log", xlabel="seconds", ylabel="empty distance", ylim=(0, None)
        )
        axes.set_xlim(0.7, 1.3 * arguments.seconds)
        cells = [
            "; ".join(f"{figure(cost) or 'none'} in {seconds:.1f} s" for cost, seconds in points)
            for points in curves.values()
        ]
        return name, figure(bound), *cells

    print_table(["Table", "Bound", "mfvrp", *PEERS], map(row, TABLES, picture.subplots(2, 3).flat))
    picture.axes[0].legend()
    picture.savefig(arguments.images / "peers.png", dpi=100)


def large_table(kind, jobs):
    """Uniform trips; the same in degrees; or between 300 points."""
    if kind in ("uniform", "500 a route"):
        return [*trip_table(f"uniform-{jobs}", None), *["--max-jobs", 500] * (kind != "uniform")]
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


def overheads(arguments):
    def quickest(*words):
        times = []
        for _ in range(5):
            started = time.monotonic()
            subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)
            times.append(time.monotonic() - started)
        return min(times)

    def batch(workers):
        output = SCRATCH / f"batch-{time.time_ns()}"
        options = ("--depot", "0,0", "--threads", 1, "--workers", workers)
        wall = command("batch", folder, "--output", output, *options)[1]
        with (output / "summary.csv").open(newline="") as summary:
            return wall, sum(float(row["seconds"]) for row in csv.DictReader(summary))

    (folder := SCRATCH / "small").mkdir(exist_ok=True)
    for seed in range(200):
        trips = np.random.default_rng(seed).uniform(-1, 1, (50, 4))
        header = "pickup_x,pickup_y,dropoff_x,dropoff_y"
        np.savetxt(folder / f"{seed}.csv", trips, "%.4f", ",", header=header, comments="")
    small, medium = (trip_table(f"uniform-{jobs}", None) for jobs in (100, 20_000))
    one, two = (solve(*medium, "--threads", threads) for threads in (1, 2))
    (alone, inside), (shared, _) = batch(1), batch(2)
    rows = [
        ("import numpy", f"{quickest('-c', 'import numpy'):.3f} s"),
        ("mfsolver --help", f"{quickest('-m', 'mfsolver', '--help'):.3f} s"),
        ("A 100-job table", f"{quickest('-m', 'mfsolver', 'solve', *small):.3f} s"),
        ("20,000 jobs on one thread and on two", f"{one['wall']:.1f} s, {two['wall']:.1f} s"),
        ("Their plans cost the same", one["cost"] == two["cost"]),
        ("200 tables of 50 jobs on one worker and on two", f"{alone:.1f} s, {shared:.1f} s"),
        ("The batch's overhead for each", f"{(alone - inside) / 200 * 1000:.0f} ms"),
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
