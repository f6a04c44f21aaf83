"""``mfsolver generate``."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mfsolver.cli.output import Exit, say
from mfsolver.errors import InputError
from mfsolver.generators import TRIP_SETS, generate_points, generate_roadmap
from mfsolver.generators.roadmaps import CAPACITY, NUM_VEHICLES, PICKUP_STEPS, Roadmap
from mfsolver.io.database import Query, suffix_of
from mfsolver.io.maps.roads import write_roads
from mfsolver.io.standard.writing import write_instance
from mfsolver.io.tables.columns import NODES, PLANE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Writes a random instance like those of the papers."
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


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.kind == "roadmap":
        roadmap = generate_roadmap(arguments.jobs, seed=arguments.seed, nodes=arguments.nodes)
        _write_roadmap(roadmap, Path(arguments.output))
    else:
        pickups, dropoffs = generate_points(
            arguments.kind, arguments.jobs, seed=arguments.seed, clusters=arguments.clusters
        )
        _write_table(PLANE, [*pickups.T, *dropoffs.T], arguments.output)
        say(f"Wrote {arguments.jobs:,} jobs to {arguments.output}. Solve it with --depot 0,0.")
    return Exit.OK


def _write_roadmap(roadmap: Roadmap, output: Path) -> None:
    """As one JSON file, or as a map and a table of jobs, of which ``output`` names either."""
    suffix = suffix_of(output, [".json", ".graphml", ".csv"])
    if suffix == ".json":
        write_instance(roadmap.instance(), output)
        say(f"Wrote the map, the jobs and the fleet to {output}.")
        return

    if suffix == ".graphml":
        graph, jobs = output, _unused(output.with_suffix(".csv"))
    else:
        graph, jobs = _unused(output.with_suffix(".graphml")), output
    write_roads(roadmap.graph(), graph)
    _write_table(NODES, [roadmap.pickups, roadmap.dropoffs], jobs)
    depots = " ".join(f"--depot {node}" for node in roadmap.starts)
    say(
        f"Wrote {graph} and {jobs}. For the paper's problem:\n"
        f"mfsolver solve {jobs} --roads {graph} {depots} --vehicles {NUM_VEHICLES} "
        f"--capacity {CAPACITY} --open --objective makespan --pickup-service {PICKUP_STEPS}"
    )


def _unused(path: Path) -> Path:
    """``path``, which the user did not name, and which so must not be overwritten."""
    if path.exists():
        raise InputError(
            f"This also writes {path}, which exists. Delete it, or choose another name."
        )
    return path


def _write_table(names: Iterable[str], columns: Iterable[np.ndarray], path: str | Path) -> None:
    table = dict(zip(names, map(np.ascontiguousarray, columns), strict=True))
    Query("FROM trips", {"trips": table}).write(path)
