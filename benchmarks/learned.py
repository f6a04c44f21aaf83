"""The learned mean-field policies: the paper's tables and figures, and gaps to exact optima."""

import time
import warnings
from pathlib import Path
from typing import NamedTuple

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
from mfsolver.methods.meanfield.paper.agent import PpoAgent
from mfsolver.methods.meanfield.tuning import fine_tune
from mfsolver.plot import plot_training

FIRST_SEED = 1000  # Far from the seeds that were looked at during development.
JOBS = 5000  # Where only the number of clusters varies.
# Far smaller minibatches than the paper's, and a higher rate, so that it fits a CPU.
PPO_SETTINGS = {"clusters": 3, "batch": 1500, "final_batch": 1500, "learning_rate": 5e-4}
PPO_SCENARIOS = 50
FLEETS = np.array([10, 30, 100, 300, 1000, 3000, 10_000])
EARLY_EPOCHS = slice(1, 5)  # All start at the depot, and later some episodes are over.


def instances(kind, jobs, clusters, count):
    """The paper's setting: one vehicle for every five jobs."""
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        points = generate_points(kind, jobs, seed=seed, clusters=clusters)
        yield mfsolver.Instance.from_trips(
            *points, depots=[(0, 0)], max_jobs=15, vehicles=jobs // 5
        )


def model_gap(model, plan):
    """How far the plan is above the optimum of the cell model, in total distance."""
    loaded = model.counts @ model.distances[model.origins, model.destinations]
    best = epoch_model_optimum(model)
    return (epoch_model_optimum(model, plan.served) - best) / (best + loaded)


class PolicyGaps(NamedTuple):
    """Of the flows to the model's optimum, and of both realisations to annealed routes."""

    flows: float
    rounded: float
    sampled: float


def policy_gaps(instance, clusters):
    annealed = mfsolver.solve(instance, "mfvrp", effort=0.3).cost

    def routes_gap(realisation):
        backend = mfsolver.LearnedMeanField(realisation=realisation)
        return mfsolver.solve(instance, backend, refine="none").cost / annealed - 1

    model = cluster(instance, kd_cells, clusters, seed=0).model
    plan = Policy(shipped("mfvrp")).plan(model, mfsolver.Run(instance))
    return PolicyGaps(model_gap(model, plan), routes_gap("rounded"), routes_gap("paper"))


def any_clusters(arguments):
    """The shipped policy on ever more cells."""

    def row(clusters):
        gaps = [
            policy_gaps(instance, clusters)
            for instance in instances("finite", JOBS, clusters, arguments.instances)
        ]
        mean = PolicyGaps(*np.mean(gaps, axis=0))
        worst = max(gap.rounded for gap in gaps)
        return clusters, *(f"{gap:.2%}" for gap in (mean.flows, mean.rounded, worst, mean.sampled))

    header = ["K", "Plan above the LP", "Routes above mfvrp", "Worst", "With sampled moves"]
    print_table(header, map(row, (3, 5, 10, 16, 32)))


def fine_tuning(arguments):
    """The shipped policy's flows before and after fine-tuning."""
    policy = Policy(shipped("mfvrp"))

    def row(clusters):
        before, after = [], []
        for instance in instances("finite", JOBS, clusters, count=2):
            jax.clear_caches()  # Compiling is part of the time.
            model = cluster(instance, kd_cells, clusters, seed=0).model
            run = mfsolver.Run(instance, arguments.tuning_seconds)
            plan, tuned = policy.plan(model, run), fine_tune(policy, model, run, "limit")
            before.append(f"{model_gap(model, plan):.3%}")
            after.append(f"{model_gap(model, tuned):.3%}")
        return clusters, ", ".join(before), ", ".join(after)

    header = ["K", "mfvrp-g above the LP", f"mfvrp-f after {arguments.tuning_seconds:g} s"]
    print_table(header, map(row, (5, 16)))


def paper_tables(arguments):
    """The paper's tables 1 and 2."""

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
        "mfvrp", path, recipe="paper", steps=arguments.ppo_steps, **PPO_SETTINGS
    )
    plot_training(checkpoint.history, checkpoint.title, arguments.images / "ppo-training.png")
    with on_device("cpu"):
        scenarios = PpoScenarios(PPO_SETTINGS["clusters"])
        print_ppo_gaps(scenarios, checkpoint)
        plot_finite_fleets(scenarios, checkpoint.weights, arguments.images / "finite-fleets.png")


class PpoScenarios:
    """Fixed scenarios of the paper's decision process, which training has not seen."""

    def __init__(self, clusters):
        self.agent = PpoAgent(clusters)
        self.keys = jax.random.split(jax.random.key(FIRST_SEED), PPO_SCENARIOS)
        self.starts = jax.vmap(lambda key: environment.random_start(key, clusters))(self.keys)

    def optima(self):
        """The least distance per vehicle in each."""
        starts = jax.device_get(self.starts)
        return np.array(
            [
                paper_model_optimum(distances, demand, environment.RATIO, environment.HORIZON)
                for distances, demand in zip(starts.distances, starts.waiting, strict=True)
            ]
        )

    def play(self, weights, num_vehicles=None):
        """One episode of each, in the limit or with so many vehicles."""

        def episode(start, key):
            return self.agent.episode(weights, start, key, num_vehicles=num_vehicles)

        return jax.vmap(episode)(self.starts, self.keys)


def print_ppo_gaps(scenarios, checkpoint):
    optima = scenarios.optima()

    def row(name, weights):
        last = scenarios.play(weights).last
        gap = np.mean(jax.vmap(environment.total_distance)(last) / optima - 1)
        return name, f"{gap:.1%}", f"{last.waiting.sum(axis=(1, 2)).mean():.2%}"

    rows = [
        row("Untrained", scenarios.agent.initial_weights(scenarios.keys[0])),
        row(f"{checkpoint.step} updates in {checkpoint.seconds:.0f} s", checkpoint.weights),
    ]
    title = f"PPO at K = {scenarios.agent.num_clusters}"
    print_table([title, "Above the optimum of its model", "Jobs left over"], rows)


def plot_finite_fleets(scenarios, weights, path):
    """What finite fleets leave undone, and how far they stray from the limit."""
    in_limit = scenarios.play(weights).steps.state.vehicles
    leftovers, errors = [], []
    for num_vehicles in FLEETS:
        last, steps = scenarios.play(weights, int(num_vehicles))
        leftovers.append(last.waiting.sum(axis=(1, 2)))
        by_epoch = np.abs(steps.state.vehicles - in_limit).sum(axis=2)
        errors.append(by_epoch[:, EARLY_EPOCHS].mean(axis=1))

    figure = Figure(figsize=(8, 3), layout="constrained")
    left, right = figure.subplots(1, 2)
    plot_means(left, leftovers, "share of jobs left over")
    plot_means(right, errors, "L1 error of the vehicles' distribution")
    right.plot(FLEETS, np.mean(errors[0]) * (FLEETS[0] / FLEETS) ** 0.5, "k:", label="1/√N")
    right.legend()
    figure.savefig(path, dpi=110)


def plot_means(axes, values, label):
    """The means of (fleets, scenarios) ``values``, with their 95% confidence intervals."""
    half_widths = 1.96 * np.std(values, axis=1) / PPO_SCENARIOS**0.5
    axes.errorbar(FLEETS, np.mean(values, axis=1), half_widths)
    axes.set(xscale="log", yscale="log", xlabel="vehicles N", ylabel=label)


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
