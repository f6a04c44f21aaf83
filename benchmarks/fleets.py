"""Real fleets and pickup times: `mfvrp` beside the peers, which get twenty times as long."""

import warnings
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

import mfsolver
from benchmarks.common import SCRATCH, TABLES, figure, parser_for, print_table, solve, warm_up

SPEED = 0.5  # Kilometres a minute, in a city of 20 km a side.


def city(jobs, case, seed=0, wait=10, **options):
    rng = np.random.default_rng(seed)
    ends, times = rng.uniform(-10, 10, (2, jobs, 2)), rng.uniform(0, 240, jobs)
    options |= {
        "three depots": {"depots": [(-6, -4), (6, -4), (0, 6)], "max_jobs": 15},
        "open routes": {"open": True, "max_jobs": 15},
        "8 hours": {"max_duration": 480, "pickup_service": 2, "dropoff_service": 2},
        "10-minute windows": {"earliest": times, "latest": times + wait},
    }[case]
    return mfsolver.Instance.from_trips(*ends, speed=SPEED, **{"depots": [(0, 0)], **options})


CASES = ("three depots", "open routes", "8 hours", "10-minute windows")


def peer(instance, name, seconds):
    try:
        result = mfsolver.solve(instance, name, time_limit=seconds)
    except mfsolver.UnsupportedError:
        return "refused"
    return figure(result.empty_distance) or "no plan"


def beside_peers(arguments):
    def row(jobs, case):
        instance, seconds = city(jobs, case), arguments.seconds
        ours = mfsolver.solve(instance, "mfvrp", time_limit=seconds / 20)
        peers = [peer(instance, name, seconds) for name in arguments.peers]
        return jobs, case, figure(ours.empty_bound), figure(ours.empty_distance), *peers

    header = ["Jobs", "Limit", "Bound", f"mfvrp, {arguments.seconds / 20:g} s"]
    header += [f"{name}, {arguments.seconds:g} s" for name in arguments.peers]
    print_table(header, (row(jobs, case) for jobs in (2000, 5000) for case in CASES))


def fewest_vehicles(instance):
    """The exact minimum for fixed times: the jobs, less a largest matching of the links."""
    (pickups, dropoffs), times = instance.jobs.places.T, instance.jobs.earliest[:, 0]
    free = times + instance.travel_times(pickups, dropoffs)
    links = free[:, None] + instance.metric.block(dropoffs, pickups) / instance.speed <= times
    np.fill_diagonal(links, False)
    return np.count_nonzero(~links[linear_sum_assignment(links, maximize=True)])


def fixed_times(arguments):
    instance = city(5000, CASES[-1], wait=0, objective="vehicles")
    result = mfsolver.solve(instance, "mfvrp", time_limit=15)
    cells = (result.num_vehicles, fewest_vehicles(instance), result.status, f"{result.seconds:.1f}")
    print_table(["Vehicles", "Exact minimum", "Status", "Seconds"], [cells])


def capital(arguments):
    limits = ("--max-wait", 10, "--speed", 15, "--max-duration", 480, "--time-limit", 60)
    run = solve(arguments.data / TABLES["capital"], *limits, "--output", SCRATCH / "routes.csv")
    cells = [f"{run['wall']:.1f}", f"{run['megabytes']:.0f}", run["num_vehicles"]]
    print_table(["Wall s", "MB", "Vehicles", "Empty km"], [[*cells, figure(run["empty_distance"])]])


def replan(arguments):
    everything = mfsolver.generate("uniform", 50_500)
    before, after = (
        replace(everything, jobs=everything.jobs.take(np.arange(first, first + 50_000)))
        for first in (0, 250)  # 250 are cancelled, and 250 are new.
    )
    earlier, cold = (mfsolver.solve(one, time_limit=30) for one in (before, after))
    warm = mfsolver.solve(after, initial=earlier, time_limit=3)
    cells = [figure(result.empty_distance) for result in (cold, warm)]
    print_table(["Cold, 30 s", "Re-planned, 3 s"], [cells])


PARTS = {"peers": beside_peers, "fixed": fixed_times, "capital": capital, "replan": replan}


def main():
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--seconds", type=float, default=20, help="for each peer")
    parser.add_argument("--peers", nargs="*", default=["pyvrp", "ortools"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", mfsolver.InputWarning)
    warm_up("--open")
    for part in arguments.only:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()
