"""No column or row of a fleet table is dropped or misread in silence."""

import numpy as np
import pandas
import pytest

from mfsolver import OPEN, InputError, InputWarning, read
from tests.io.tables.samples import two_trips


def test_a_fleets_columns_are_accounted_for(write):
    trips = two_trips(write, "load", 3)
    names = "depot_x,depot_y,max_load,available_from,available_until,colour,break_duration"
    with pytest.warns(InputWarning, match=r"look like rules.*: break_duration\."):
        instance = read(trips, fleet=write(f"{names}\n0,0,7,60,90,red,5\n0,0,,0,,,\n", "fleet.csv"))
    fleet = instance.fleet
    assert (fleet.capacity.tolist(), fleet.earliest[0], fleet.latest[0]) == ([7, np.inf], 60, 90)
    assert instance.jobs.load[0] == 3
    assert "max_load as capacity" in instance.assumptions[-2]
    assert instance.assumptions[-1].endswith("not used: colour, break_duration.")
    with pytest.raises(InputError, match=r"'max_weight'.*'max_volume'.*could each be capacity"):
        read(trips, fleet=write("x,y,max_weight,max_volume\n0,0,1,2\n", "fleet.csv"))


@pytest.mark.parametrize(("load", "capacity"), [("weight", "seats"), ("load_kg", "capacity_lbs")])
def test_a_capacity_in_another_unit_than_the_load_is_refused(write, load, capacity):
    with pytest.raises(InputError, match=f"'{capacity}' does not measure.*'{load}'"):
        read(two_trips(write, load, 3), fleet=write(f"x,y,{capacity}\n0,0,9\n", "fleet.csv"))


def test_a_payload_is_no_number_of_jobs(write):
    with pytest.warns(InputWarning, match="payload_kg"):
        instance = read(
            two_trips(write, "id", 1), fleet=write("x,y,payload_kg\n0,0,900\n", "f.csv")
        )
    assert instance.fleet.capacity[0] == 1


def test_a_row_of_totals_is_no_vehicle(write):
    fleet = pandas.DataFrame({"x": [1, 2, 3], "y": 0, "id": ["a", "b", "Sum"]})
    with pytest.raises(InputError, match=r"row 3: 'Sum' is a row of totals"):
        read(two_trips(write, "id", 1), fleet=fleet)


def test_a_vehicle_may_start_at_a_point_in_one_cell(write):
    fleet = write("id,start_location\nvan,POINT (80.2 13.1)\n", "fleet.csv")
    instance = read(write('from,to\n"13.15,80.19","13.2,80.1"\n'), fleet=fleet)
    assert instance.metric.points[instance.fleet.start].tolist() == [[13.1, 80.2]]
    assert "The pairs in column 'from' are latitude, longitude." in instance.assumptions


def test_options_fill_only_the_empty_cells(write):
    fleet = write("x,y,end_x,end_y,max_jobs\n0,0,5,5,2\n0,0,,,\n", "fleet.csv")
    instance = read(two_trips(write, "id", 1), fleet=fleet, max_jobs=7, max_distance=90, open=True)
    assert instance.fleet.max_jobs.tolist() == [2, 7]
    assert instance.fleet.max_distance.tolist() == [90, 90]
    assert instance.metric.points[instance.fleet.end[0]].tolist() == [5, 5]
    assert instance.fleet.end[1] == OPEN


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("count", (1, 1.5), "1.5 must be a whole number"),
        ("max_jobs", (1, 0), "0.0 must be at least 1"),
        ("id", ("a", "a"), "'a' is empty or used twice"),
        ("id", ("a", ""), "'' is empty or used twice"),
    ],
)
def test_a_bad_cell_is_named(write, name, cells, message):
    fleet = write(f"x,y,{name}\n" + "".join(f"0,0,{cell}\n" for cell in cells), "fleet.csv")
    with pytest.raises(InputError, match=f"row 2, column '{name}': {message}"):
        read(two_trips(write, "id", 1), fleet=fleet)
