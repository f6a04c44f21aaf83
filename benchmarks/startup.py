"""Whole-process seconds of commands that are nearly all start-up, alone or beside other code."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.common import parser_for, print_table

TRIPS = "instances/uniform-300.csv --depot 0,0"
ROADS = "instances/map30.csv --roads instances/map30.graphml --vehicles 3 --objective makespan"
CASES = {
    "import": ["-c", "import mfsolver; mfsolver.solve"],
    "python": ["-c", "import mfsolver; mfsolver.solve('instances/uniform-300.csv', effort=0.01)"],
    "version": ["-m", "mfsolver", "--version"],
    "greedy": f"-m mfsolver solve {TRIPS} --backend greedy".split(),
    "mfvrp": f"-m mfsolver solve {TRIPS} --effort 0.01".split(),
    "limits": f"-m mfsolver solve {TRIPS} --max-distance 20 --effort 0.01".split(),
    "pyvrp": f"-m mfsolver solve {TRIPS} --backend pyvrp --effort 0.01".split(),
    "roads": f"-m mfsolver solve {ROADS}".split(),
}


def seconds(words, checkout):
    started = time.monotonic()
    subprocess.run([sys.executable, *words], cwd=checkout, check=True, capture_output=True)
    return time.monotonic() - started


def measure(name, checkouts, repeats):
    """The checkouts take turns. Their first run, which may compile, is not counted."""
    runs = [[seconds(CASES[name], one) for one in checkouts] for _ in range(1 + repeats)]
    return [name, *(f"{statistics.median(times):.2f}" for times in zip(*runs[1:], strict=True))]


def main():
    parser = parser_for(__doc__, CASES)
    parser.add_argument("--beside", type=Path, nargs="*", default=[], help="other checkouts")
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()
    checkouts = [Path(), *arguments.beside]
    for checkout in checkouts:  # As an install does.
        seconds(["-m", "compileall", "-q", "mfsolver"], checkout)
    rows = (measure(name, checkouts, arguments.repeats) for name in arguments.only)
    print_table(["Case", "This checkout", *map(str, arguments.beside)], rows)


if __name__ == "__main__":
    main()
