"""`auto` on published instances, beside PyVRP called directly for the same wall time."""

import statistics
import subprocess
import sys
import time

import mfsolver
from benchmarks.common import parser_for, print_table, solve, warm_up

# The file, the seconds, and whether PyVRP's matrices fit.
CASES = {
    "X-n101": ("vrplib/X-n101-k25.vrp", 3, True),
    "X-n502": ("vrplib/X-n502-k39.vrp", 5, True),
    "X-n1001": ("vrplib/X-n1001-k43.vrp", 5, True),
    "C1_10_1": ("vrplib/C1_10_1.vrp", 3, True),
    "lc101": ("pdptw/lc101.txt", 2, True),
    "lr1_4_1": ("pdptw/lr1_4_1.txt", 5, True),
    "Leuven1": ("vrplib/Leuven1.vrp", 60, False),
    "Flanders2": ("vrplib/Flanders2.vrp", 120, False),
}
DIRECT = """
import sys, time
deadline = float(sys.argv[2])
import mfsolver, pyvrp
from mfsolver.methods.peers.pyvrp.model import PyvrpModel
instance = mfsolver.read(sys.argv[1], objective="distance")
if instance.jobs.stops_per_job == 1:
    rounding = instance.metric.rounding
    data, unit = pyvrp.read(sys.argv[1], rounding.name), rounding.scale
else:  # PyVRP cannot read Li & Lim's files.
    model = PyvrpModel(instance)
    data, unit = model.data, None
best = pyvrp.solve(data, lambda _: time.time() > deadline, int(sys.argv[3]), False).best
print(best.distance() / unit if unit else mfsolver.evaluate(instance, model.from_peer(best)).cost)
"""


def direct(path, seconds, seed):
    words = [sys.executable, "-c", DIRECT, path, time.time() + seconds, seed]
    return float(subprocess.check_output(list(map(str, words))))


def measure(name, arguments):
    file, seconds, fits = CASES[name]
    path, seeds = arguments.data / file, range(arguments.seeds if fits else 1)
    instance = mfsolver.read(path)
    best = mfsolver.evaluate(instance, mfsolver.read_solution(path.with_suffix(".sol"), instance))
    runs = [solve(path, "--time-limit", seconds, "--seed", seed) for seed in seeds]
    costs = [statistics.mean(run["cost"] for run in runs)]
    costs.append(statistics.mean(direct(path, seconds, seed) for seed in seeds) if fits else None)
    gaps = ["not run" if cost is None else f"{cost / best.cost - 1:.2%}" for cost in costs]
    megabytes = max(run["megabytes"] for run in runs)
    return name, seconds, runs[0]["backend"], f"{megabytes:.0f}", *gaps


def main():
    parser = parser_for(__doc__, CASES)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    warm_up("--backend", "savings")
    header = ["Instance", "Seconds", "Chosen", "MB", "auto above best known", "PyVRP directly"]
    print_table(header, (measure(name, arguments) for name in arguments.only))


if __name__ == "__main__":
    main()
