"""Empty distance of `mfvrp` on trip tables, its bound, and what each stage adds."""

from benchmarks.common import (
    SCRATCH,
    empty_after,
    figure,
    parser_for,
    print_table,
    solve,
    trip_table,
    warm_up,
)

LIMITS = {
    "uniform-1000": 2,
    "uniform-5000": 5,
    "cities-5000": 5,
    "nyc": 5,
    "oslo": 10,
    "los-angeles": 10,
    "uniform-50000": 30,
    "capital": 30,
}
HEADER = ["Instance", "Limit", "Wall s", "MB", "Realised", "Annealed", "Bound", "Gap"]
BASELINES = ["Greedy", "Greedy, annealed"]


def measure(name, arguments):
    options = [*trip_table(name, arguments.data), "--time-limit", LIMITS[name]]
    options += ["--seed", arguments.seed, "--output", SCRATCH / "routes.csv"]
    run = solve(*options, "--backend", arguments.backend)
    row = [name, LIMITS[name], f"{run['wall']:.1f}", f"{run['megabytes']:.0f}"]
    row += [figure(empty_after(run, "realise")), figure(run["empty_distance"])]
    row += [figure(run["lower_bound"] - run["loaded_distance"]), f"{run['empty_gap']:.1%}"]
    if arguments.baselines:
        run = solve(*options, "--backend", "anneal")
        row += [figure(empty_after(run, "greedy")), figure(run["empty_distance"])]
    return row


def main():
    parser = parser_for(__doc__, LIMITS)
    parser.add_argument("--backend", default="mfvrp")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-baselines", dest="baselines", action="store_false")
    arguments = parser.parse_args()
    warm_up()
    warm_up("--backend", "greedy")
    rows = (measure(name, arguments) for name in arguments.only)
    print_table(HEADER + BASELINES if arguments.baselines else HEADER, rows)


if __name__ == "__main__":
    main()
