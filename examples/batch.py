"""Solves several files side by side. Run again with the same folder, it would skip them."""

import tempfile
from pathlib import Path

import mfsolver

paths = sorted((Path(__file__).parent.parent / "instances").glob("*-300.csv"))
options = mfsolver.ReadOptions(depots=[(0, 0)], max_jobs=10)
with tempfile.TemporaryDirectory() as folder:
    for outcome in mfsolver.solve_many(
        paths, output=folder, workers=2, options=options, effort=0.2
    ):
        print(
            f"{outcome.instance}: {outcome.status}, cost {outcome.cost:.1f}, gap {outcome.gap:.2%}"
        )
    print((Path(folder) / "summary.csv").read_text())
