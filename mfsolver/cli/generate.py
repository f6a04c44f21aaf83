"""``mfsolver generate``."""

import argparse

import numpy as np

from mfsolver.cli.common import Commands, Exit
from mfsolver.generators import TRIP_SETS, generate_points
from mfsolver.io.columns import PLANE
from mfsolver.io.database import Query


def add_to(commands: Commands) -> None:
    text = "write a random instance from the MFVRP paper's data sets"
    parser = commands.add_parser("generate", help=text, description=f"{text[0].upper()}{text[1:]}.")
    add = parser.add_argument
    add("kind", choices=TRIP_SETS)
    add("--jobs", type=int, required=True, metavar="N")
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    add("--clusters", type=int, default=5, metavar="K", help="points or cities (default: 5)")
    add("--output", required=True, metavar="FILE", help=".csv, .tsv or .parquet")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> Exit:
    points = generate_points(
        arguments.kind, arguments.jobs, seed=arguments.seed, clusters=arguments.clusters
    )
    columns = dict(zip(PLANE, np.ascontiguousarray(np.hstack(list(points)).T), strict=True))
    Query("FROM trips", {"trips": columns}).write(arguments.output)
    print(f"Wrote {arguments.jobs:,} jobs to {arguments.output}. Solve it with --depot 0,0.")
    return Exit.OK
