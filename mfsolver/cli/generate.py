"""``mfsolver generate``."""

import argparse
from pathlib import Path

import numpy as np

from mfsolver.cli.common import Commands
from mfsolver.cli.output import Exit, say
from mfsolver.errors import InputError
from mfsolver.generators import TRIP_SETS, generate_points, generate_roadmap, roadmaps
from mfsolver.io import write_instance
from mfsolver.io.database import Query, suffix_of
from mfsolver.io.maps.roads import write_roads
from mfsolver.io.tables.columns import NODES, PLANE


def add_to(commands: Commands) -> None:
    text = "write a random instance like those of the papers"
    parser = commands.add_parser("generate", help=text, description=f"{text.capitalize()}.")
    add = parser.add_argument
    add("kind", choices=[*TRIP_SETS, "roadmap"])
    add("--jobs", type=int, required=True, metavar="N")
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    add("--clusters", type=int, default=5, metavar="K", help="points or cities (default: 5)")
    add("--nodes", type=int, default=30, metavar="N", help="of a roadmap (default: 30)")
    add(
        "--output",
        required=True,
        metavar="FILE",
        help=".csv, .tsv or .parquet. A roadmap is one .json, or a .graphml and a .csv of one name",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.kind == "roadmap":
        return _write_roadmap(arguments)
    points = generate_points(
        arguments.kind, arguments.jobs, seed=arguments.seed, clusters=arguments.clusters
    )
    columns = dict(zip(PLANE, np.ascontiguousarray(np.hstack(list(points)).T), strict=True))
    Query("FROM trips", {"trips": columns}).write(arguments.output)
    say(f"Wrote {arguments.jobs:,} jobs to {arguments.output}. Solve it with --depot 0,0.")
    return Exit.OK


def _write_roadmap(arguments: argparse.Namespace) -> Exit:
    roadmap = generate_roadmap(arguments.jobs, seed=arguments.seed, nodes=arguments.nodes)
    output = Path(arguments.output)
    suffix = suffix_of(output, [".json", ".graphml", ".csv"])
    if suffix == ".json":
        write_instance(roadmap.instance(), output)
        say(f"Wrote the map, the jobs and the fleet to {output}.")
        return Exit.OK
    other = output.with_suffix(".csv" if suffix == ".graphml" else ".graphml")
    if other.exists():
        raise InputError(
            f"This also writes {other}, which exists. Delete it, or choose another name."
        )
    graph, jobs = (output, other) if suffix == ".graphml" else (other, output)
    write_roads(roadmap.graph(), graph)
    columns = dict(zip(NODES, (roadmap.pickups, roadmap.dropoffs), strict=True))
    Query("FROM trips", {"trips": columns}).write(jobs)
    depots = " ".join(f"--depot {node}" for node in roadmap.starts)
    say(
        f"Wrote {graph} and {jobs}. For the paper's problem:\n"
        f"mfsolver solve {jobs} --roads {graph} {depots} --vehicles {roadmaps.NUM_VEHICLES} "
        f"--capacity {roadmaps.CAPACITY} --open --objective makespan --pickup-service 1"
    )
    return Exit.OK
