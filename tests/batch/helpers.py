import csv
import time

from tests.io.standard.test_formats import VRP

# For tests that start processes: it has no kernels that each of those would load or compile.
LIGHT = "pyvrp"
TRIPS = "pickup_x,pickup_y,dropoff_x,dropoff_y\n3,4,6,8\n"


def many(tmp_path, count, text=VRP, suffix=".vrp"):
    (folder := tmp_path / "many").mkdir()
    for index in range(count):
        (folder / f"{index}{suffix}").write_text(text)
    return folder


def summary(output):
    with (output / "summary.csv").open() as rows:
        return {row["instance"]: row for row in csv.DictReader(rows)}


def plans_in(output):
    return {path.name: path.read_bytes() for path in output.glob("*.vrp.*")}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
