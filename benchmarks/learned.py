"""The learned mean-field policies: the paper's tables and figures, and gaps to exact optima."""

import time
import warnings
from pathlib import Path

import jax
import numpy as np
from matplotlib.figure import Figure

import mfsolver
from benchmarks.common import SCRATCH, parser_for, print_table
from benchmarks.exact import epoch_model_optimum, paper_model_optimum
from mfsolver.generators import generate_points
from mfsolver.learning.checkpoint import shipped
from mfsolver.learning.devices import on_device
from mfsolver.methods.meanfield.cells import cluster
from mfsolver.methods.meanfield.clustering import kd_cells
from mfsolver.methods.meanfield.control import Policy
from mfsolver.methods.meanfield.paper import environment
from mfsolver.methods.meanfield.paper.ppo import Agent
from mfsolver.plot import plot_training

FIRST_SEED = 1000  # Far from the seeds that were looked at during development.
PPO_BUDGET = {"clusters": 3, "batch": 1500, "final_batch": 1500, "learning_rate": 5e-4}


def instances(kind, jobs, clusters, count):
    """The paper's setting: one vehicle for every five jobs."""
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        points = generate_points(kind, jobs, seed=seed, clusters=clusters)
        yield mfsolver.Instance.from_trips(
            *points, depots=[(0, 0)], max_jobs=15, vehicles=jobs // 5
        )


def model_gaps(model, *plans):
    """How far each plan is above the optimum of the cell model, in total distance."""
    loaded = model.counts @ model.distances[model.origins, model.destinations]
    best = epoch_model_optimum(model)
    return [(epoch_model_optimum(model, plan.served) - best) / (best + loaded) for plan in plans]


def any_clusters(arguments):
    def row(clusters):
        gaps = []
        for instance in instances("finite", 5000, clusters, arguments.instances):
            final = mfsolver.solve(instance, "mfvrp", effort=0.3).cost
            model = cluster(instance, kd_cells, clusters, 0).model
            gaps.append(model_gaps(model, Policy(shipped("mfvrp")).plan(model, None)))
            for realisation in ("rounded", "paper"):
                backend = mfsolver.LearnedMeanField(realisation=realisation)
                gaps[-1].append(mfsolver.solve(instance, backend, refine="none").cost / final - 1)
        limit, rounded, sampled = np.mean(gaps, axis=0)
        return clusters, *(
            f"{gap:.2%}" for gap in (limit, rounded, np.max(gaps, axis=0)[1], sampled)
        )

    header = ["K", "Plan above the LP", "Routes above mfvrp", "Worst", "With sampled moves"]
    print_table(header, map(row, (3, 5, 10, 16, 32)))


def fine_tuning(arguments):
    def row(clusters):
        policy, gaps = Policy(shipped("mfvrp")), []
        for instance in instances("finite", 5000, clusters, 2):
            jax.clear_caches()  # Compiling is part of the time.
            model = cluster(instance, kd_cells, clusters, 0).model
            run = mfsolver.Run(instance, arguments.tuning_seconds)
            gaps.append(
                model_gaps(model, policy.plan(model, run), policy.fine_tuned(model, run, "limit"))
            )
        return clusters, *(
            ", ".join(f"{gap:.3%}" for gap in column) for column in np.transpose(gaps)
        )

    header = ["K", "mfvrp-g above the LP", f"mfvrp-f after {arguments.tuning_seconds:g} s"]
    print_table(header, map(row, (5, 16)))


def paper_tables(arguments):
    def cell(backend, kind, jobs, clusters):
        options = {} if backend == "greedy" else {"clusters": clusters, "refine": "none"}
        results = [
            mfsolver.solve(instance, backend, effort=0.2, **options)
            for instance in instances(kind, jobs, clusters, arguments.instances)
        ]
        seconds = np.median([result.seconds for result in results])
        return f"{np.mean([result.cost for result in results]):,.1f} in {seconds:.2f} s"

    sizes = arguments.jobs
    rows = (
        [clusters, kind, backend, *(cell(backend, kind, jobs, clusters) for jobs in sizes)]
        for clusters in (3, 5)
        for kind in ("finite", "cities", "uniform")
        for backend in ("greedy", "mfvrp-g", "mfvrp-f")
    )
    print_table(["K", "Set", "Backend", *(f"M = {jobs:,}" for jobs in sizes)], rows)


def ppo(arguments):
    """Trains the paper's recipe, then draws its curve and the paper's figures 7 and 8."""
    path = SCRATCH / "ppo.npz"
    path.unlink(missing_ok=True)  # Training would resume it, and report an earlier run.
    checkpoint = mfsolver.train(
        "mfvrp", path, recipe="paper", steps=arguments.ppo_steps, **PPO_BUDGET
    )
    plot_training(checkpoint.history, checkpoint.title, arguments.images / "ppo-training.png")
    with on_device("cpu"):
        judge_ppo(checkpoint, arguments.images)


def judge_ppo(checkpoint, images):
    agent, keys = Agent(3), jax.random.split(jax.random.key(FIRST_SEED), 50)
    starts = jax.vmap(lambda key: environment.random_start(key, 3))(keys)
    best = [
        paper_model_optimum(distances, demand, environment.RATIO, environment.HORIZON)
        for distances, demand in zip(
            *jax.device_get((starts.distances, starts.waiting)), strict=True
        )
    ]

    def play(weights, vehicles=None):
        return jax.vmap(lambda start, key: agent.episode(weights, start, key, False, vehicles))(
            starts, keys
        )

    def row(name, weights):
        last = play(weights)[0]
        gap = np.mean(jax.vmap(environment.total_distance)(last) / np.array(best) - 1)
        return name, f"{gap:.1%}", f"{last.waiting.sum(axis=(1, 2)).mean():.2%}"

    trained = f"{checkpoint.step} updates in {checkpoint.seconds:.0f} s"
    rows = [row("Untrained", agent.initial_weights(keys[0])), row(trained, checkpoint.weights)]
    print_table(["PPO at K = 3", "Above the optimum of its model", "Jobs left over"], rows)

    fleets = np.array([10, 30, 100, 300, 1000, 3000, 10_000])
    limit, leftovers, errors = play(checkpoint.weights)[1].state, [], []
    for vehicles in fleets:
        last, steps = play(checkpoint.weights, int(vehicles))
        leftovers.append(last.waiting.sum(axis=(1, 2)))
        errors.append(
            np.abs(steps.state.vehicles - limit.vehicles).sum(axis=2)[:, 1:5].mean(axis=1)
        )
    figure = Figure(figsize=(8, 3), layout="constrained")
    labels = ("share of jobs left over", "L1 error of the vehicles' distribution")
    for axes, values, label in zip(figure.subplots(1, 2), (leftovers, errors), labels, strict=True):
        axes.errorbar(fleets, np.mean(values, axis=1), 1.96 * np.std(values, axis=1) / 50**0.5)
        axes.set(xscale="log", yscale="log", xlabel="vehicles N", ylabel=label)
    axes.plot(fleets, np.mean(errors[0]) * (fleets[0] / fleets) ** 0.5, "k:", label="1/√N")
    axes.legend()
    figure.savefig(images / "finite-fleets.png", dpi=110)


PARTS = {"clusters": any_clusters, "tuning": fine_tuning, "tables": paper_tables, "ppo": ppo}


def main():
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--instances", type=int, default=3)
    parser.add_argument(
        "--jobs",
        type=int,
        nargs="+",
        default=[100, 1000, 5000, 50_000],
        help="the sizes in the paper's tables",
    )
    parser.add_argument("--tuning-seconds", type=float, default=30, help="8 or more")
    parser.add_argument("--ppo-steps", type=int, default=1000)
    parser.add_argument("--images", type=Path, default=Path("docs/images"))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", mfsolver.InputWarning)
    SCRATCH.mkdir(exist_ok=True)
    for part in arguments.only:
        started = time.monotonic()
        PARTS[part](arguments)
        print(f"{part} took {time.monotonic() - started:.0f} s.\n", flush=True)


if __name__ == "__main__":
    main()
