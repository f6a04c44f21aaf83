"""The MATAC paper's tables on stand-in maps and a real one, and mean field on a street network."""

import time

import numpy as np
import pandas

import mfsolver
from benchmarks.common import SCRATCH, figure, parser_for, print_table, solve, warm_up
from mfsolver.generators import generate_roadmap
from mfsolver.learning.checkpoint import shipped
from mfsolver.methods.matac.rules import Greedy

FIRST_SEED = 1000  # Training draws its maps from seeds above a million.
RULES = {"vehicles": 3, "capacity": 2, "open": True, "objective": "makespan"}


def instances(name, count, data):
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        if name != "meinheim":
            yield generate_roadmap({30: 8, 63: 10}[name], seed=seed, nodes=name).instance()
            continue
        network = mfsolver.read_roads(data / "roads" / "meinheim.graphml")
        rng = np.random.default_rng(seed)
        nodes = rng.permutation(network.nodes)
        ends, depots = (rng.choice(nodes[:5], 10), nodes[5:15]), rng.choice(nodes, 3, False)
        yield mfsolver.Instance.from_trips(*ends, metric=network, depots=depots, **RULES)


def randomised_greedy(instance):
    """As many rollouts as matac samples, half by each rule."""
    rng, started, costs = np.random.default_rng(0), time.monotonic(), []
    for turn in range(257):
        greedy = Greedy(instance, turn % 2 == 1, rng if turn > 1 else None)
        while greedy.take_turn():
            pass
        costs.append(mfsolver.evaluate(instance, greedy.solution()).cost)
    return min(costs), time.monotonic() - started


def by(backend, **options):
    def method(instance):
        result = mfsolver.solve(instance, backend, **options)
        return result.cost, result.seconds

    return method


def paper_tables(arguments):
    methods = {
        "exact": by("exact"),
        "guf": by("guf"),
        "glf": by("glf"),
        "Randomised greedy, best of 257": randomised_greedy,
        "madqn, greedy": by(mfsolver.Madqn(arguments.madqn, samples=0)),
        "matac, greedy": by(mfsolver.Matac(arguments.matac, samples=0)),
        "matac, best of 257": by(mfsolver.Matac(arguments.matac)),
    }
    maps = (30, 63, "meinheim")
    sets = [list(instances(name, arguments.instances, arguments.data)) for name in maps]
    optima = [np.mean([mfsolver.solve(one, "exact").cost for one in some]) for some in sets]

    def row(name):
        means = [np.mean([methods[name](one) for one in some], axis=0) for some in sets]
        cells = [
            f"{cost:,.1f} ({cost / best:.3f}) in {1000 * seconds:.0f} ms"
            for (cost, seconds), best in zip(means, optima, strict=True)
        ]
        return name, *cells

    print_table(
        ["Makespan (times the optimum)", "30 nodes", "63 nodes", "meinheim"], map(row, methods)
    )
    dispatchers = [mfsolver.Dispatcher(one, arguments.matac) for one in sets[0]]
    started = time.monotonic()
    steps = sum(len(list(iter(one.decide, None))) for one in dispatchers)
    print(f"One decision: {(time.monotonic() - started) / steps * 1000:.2f} ms")
    for policy in map(shipped, ("matac", "madqn")):
        print(f"{policy.kind}: {policy.step} steps in {policy.seconds:.0f} s on {policy.device}")


def larger(arguments):
    def row(jobs, vehicles):
        costs = []
        for seed in range(FIRST_SEED, FIRST_SEED + 3):
            instance = generate_roadmap(jobs, seed=seed, nodes=200).instance()
            instance = instance.under(mfsolver.Rules(vehicles=vehicles))
            runs = [("matac", "none"), ("matac", "ortools"), ("ortools", "none")]
            costs.append(
                [mfsolver.solve(instance, b, refine=r, time_limit=3).cost for b, r in runs]
            )
        return jobs, vehicles, *map(figure, np.mean(costs, axis=0))

    header = ["Jobs", "Vehicles", "matac", "matac, then ortools", "ortools"]
    print_table(header, map(row, (16, 40, 120), (3, 5, 12)))


def westminster(arguments):
    roads, path = arguments.data / "roads" / "westminster.graphml", SCRATCH / "westminster.csv"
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
