"""What the benchmarks share: their data, a timed run of the command line, and tables."""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

SCRATCH = Path(tempfile.gettempdir()) / "mfsolver-benchmarks"
TABLES = {
    "cities-5000": "generated/cities-5000.csv",
    "finite-5000": "generated/finite-5000.csv",
    "nyc": "trips/nyc_yellow_2016.csv",
    "oslo": "trips/oslo_bysykkel_2023-01.csv",
    "los-angeles": "trips/la_metro-bike-2020-q2.csv",
    "capital": "trips/202101-capitalbikeshare-tripdata.zip",
}


def parser_for(description: str | None, names: Iterable[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="public files")
    parser.add_argument("--only", nargs="+", choices=list(names), default=list(names))
    return parser


def trip_table(name: str, data: Path) -> list[str]:
    """The file and the options of a table in :data:`TABLES`, or of a set like ``uniform-1000``."""
    if name in TABLES:
        path = data / TABLES[name]
        if not path.exists():
            sys.exit(f"{path} is missing. Give --data, or leave {name} out with --only.")
    else:
        kind, jobs = name.split("-")
        SCRATCH.mkdir(exist_ok=True)
        path = SCRATCH / f"{name}.csv"
        command("generate", kind, "--jobs", jobs, "--output", path)
    return [str(path), *(["--depot", "0,0"] if name[-1].isdigit() else [])]


def command(*arguments: object) -> tuple[str, float, float]:
    """Runs ``mfsolver`` as a process. Returns its output, its seconds and its peak megabytes."""
    words = [sys.executable, "-m", "mfsolver", *map(str, arguments)]
    started = time.monotonic()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=errors, text=True)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{' '.join(words[2:])} failed:\n{output}{errors.read()}")
    return output, time.monotonic() - started, usage.ru_maxrss / 1024


def solve(*arguments: object) -> dict:
    """The summary of ``mfsolver solve``, with the whole process's ``wall`` and ``megabytes``."""
    output, wall, megabytes = command("solve", *arguments, "--json")
    return {**json.loads(output), "wall": wall, "megabytes": megabytes}


def warm_up(*options: object) -> None:
    """Gets the first-ever compilation out of the way."""
    solve(*trip_table("uniform-200", Path()), "--effort", 0.01, *options)


def empty_after(summary: dict, stage: str) -> float:
    """The empty distance of the best plan when the last stage of that name ended."""
    cost = [one["cost"] for one in summary["stages"] if one["name"] == stage][-1]
    return cost - summary["loaded_distance"]


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.{1 if value < 2000 else 0}f}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, each row as soon as it is measured."""
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
