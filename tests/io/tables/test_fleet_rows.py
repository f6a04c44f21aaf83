"""A table of vehicles, from its rows to the plan's files."""

import mfsolver
from mfsolver import evaluate, read, solve

HEADER = "id,pickup_x,pickup_y,dropoff_x,dropoff_y"


def test_a_fleet_table_gives_vehicles_their_names_and_ends(write, tmp_path):
    fleet = write("ID;Start X;Start Y;End X;End Y\n=van;0;0;;\nbike;100;0;103;0\n", "fleet.csv")
    instance = read(write(f"{HEADER}\nA,1,0,2,0\nB,101,0,102,0\n"), fleet=fleet)
    result = solve(instance)
    ends = result.to_frame().query("action == 'end'")
    assert dict(zip(ends.vehicle, ends.x, strict=True)) == {"=van": 0, "bike": 103}
    for name in ("plan.csv", "plan.json", "plan.parquet"):
        result.write(tmp_path / name)
        assert evaluate(instance, mfsolver.read_solution(tmp_path / name, instance)).cost == 7
