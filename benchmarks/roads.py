"""The MATAC paper's tables on stand-in maps and a real one, and mean field on a street network."""

import time
from typing import NamedTuple

import numpy as np
import pandas

import mfsolver
from benchmarks.common import SCRATCH, figure, parser_for, print_table, solve, warm_up
from mfsolver.generators import generate_roadmap
from mfsolver.learning.checkpoint import shipped
from mfsolver.methods.matac.baselines import ShortestFirst

FIRST_SEED = 1000  # Training draws its maps from seeds above a million.
RULES = {"vehicles": 3, "capacity": 2, "open": True, "objective": "makespan"}
ROLLOUTS = 257  # As many as matac plays at effort 1.


class Outcome(NamedTuple):
    cost: float
    seconds: float


def on_real_map(network, seed):
    """As on the paper's Sangam map: 5 warehouses, and 10 packages with a destination each."""
    rng = np.random.default_rng(seed)
    nodes = rng.permutation(network.nodes)
    pickups = rng.choice(nodes[:5], 10)
    depots = rng.choice(nodes, RULES["vehicles"], replace=False)
    return mfsolver.Instance.from_trips(
        pickups, nodes[5:15], metric=network, depots=depots, **RULES
    )


def instances_by_map(count, data):
    seeds = range(FIRST_SEED, FIRST_SEED + count)
    meinheim = mfsolver.read_roads(data / "roads" / "meinheim.graphml")
    return {
        "30 nodes": [generate_roadmap(8, seed=seed, nodes=30).instance() for seed in seeds],
        "63 nodes": [generate_roadmap(10, seed=seed, nodes=63).instance() for seed in seeds],
        "meinheim": [on_real_map(meinheim, seed) for seed in seeds],
    }


def randomised_greedy(instance):
    """The two rules in turn: once as they are, and then with blurred lengths."""
    rng = np.random.default_rng(0)
    started = time.monotonic()
    costs = []
    for turn in range(ROLLOUTS):
        planner = ShortestFirst(instance, loads_first=turn % 2 == 1, rng=rng if turn > 1 else None)
        while planner.take_turn():
            pass
        costs.append(mfsolver.evaluate(instance, planner.solution()).cost)
    return Outcome(min(costs), time.monotonic() - started)


def by(backend, **options):
    def method(instance):
        result = mfsolver.solve(instance, backend, **options)
        return Outcome(result.cost, result.seconds)

    return method


def paper_tables(arguments):
    methods = {
        "exact": by("exact"),
        "guf": by("guf"),
        "glf": by("glf"),
        f"Randomised greedy, best of {ROLLOUTS}": randomised_greedy,
        "madqn, greedy": by(mfsolver.Madqn(arguments.madqn, samples=0)),
        "matac, greedy": by(mfsolver.Matac(arguments.matac, samples=0)),
        f"matac, best of {ROLLOUTS}": by(mfsolver.Matac(arguments.matac)),
    }
    instances = instances_by_map(arguments.instances, arguments.data)

    def mean(method, roads):
        return Outcome(*np.mean([methods[method](one) for one in instances[roads]], axis=0))

    optima = {roads: mean("exact", roads).cost for roads in instances}

    def cell(method, roads):
        cost, seconds = mean(method, roads)
        return f"{cost:,.1f} ({cost / optima[roads]:.3f}) in {1000 * seconds:.0f} ms"

    rows = ([method, *(cell(method, roads) for roads in instances)] for method in methods)
    print_table(["Makespan (times the optimum)", *instances], rows)
    dispatchers = [mfsolver.Dispatcher(one, arguments.matac) for one in instances["30 nodes"]]
    started = time.monotonic()
    steps = sum(len(list(iter(one.decide, None))) for one in dispatchers)
    print(f"One decision: {(time.monotonic() - started) / steps * 1000:.2f} ms")
    for policy in map(shipped, ("matac", "madqn")):
        print(f"{policy.kind}: {policy.step} steps in {policy.seconds:.0f} s on {policy.device}")


def larger(arguments):
    methods = {
        "matac": by("matac", refine="none", time_limit=3),
        "matac, then ortools": by("matac", refine="ortools", time_limit=3),
        "ortools": by("ortools", refine="none", time_limit=3),
    }

    def row(jobs, vehicles):
        costs = []
        for seed in range(FIRST_SEED, FIRST_SEED + 3):
            instance = generate_roadmap(jobs, seed=seed, nodes=200).instance()
            instance = instance.under(mfsolver.Rules(vehicles=vehicles))
            costs.append([method(instance).cost for method in methods.values()])
        return jobs, vehicles, *map(figure, np.mean(costs, axis=0))

    rows = (row(jobs, vehicles) for jobs, vehicles in [(16, 3), (40, 5), (120, 12)])
    print_table(["Jobs", "Vehicles", *methods], rows)


def westminster(arguments):
    roads = arguments.data / "roads" / "westminster.graphml"
    path = SCRATCH / "westminster.csv"
    network = mfsolver.read_roads(roads)
    ends = np.random.default_rng(0).choice(network.nodes[network.core], (50_000, 2))
    warm_up()
    pandas.DataFrame(ends, columns=["pickup_node", "dropoff_node"]).to_csv(path, index=False)
    run = solve(path, "--roads", roads, "--backend", "mfvrp", "--time-limit", 30)
    cells = [f"{run['wall']:.1f}", f"{run['megabytes']:.0f}", figure(run["empty_distance"])]
    print_table(["Wall s", "MB", "Empty m", "Gap"], [[*cells, f"{run['empty_gap']:.1%}"]])


PARTS = {"tables": paper_tables, "larger": larger, "westminster": westminster}


def main():
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--instances", type=int, default=40)
    for name in ("matac", "madqn"):
        parser.add_argument(f"--{name}", help="a checkpoint instead of the shipped one")
    arguments = parser.parse_args()
    for part in arguments.only:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()
