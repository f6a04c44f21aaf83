"""No column, row or value of a trip or fleet table is dropped or misread in silence."""

import warnings

import networkx
import numpy as np
import pandas
import polars
import pytest

from mfsolver import InputError, InputWarning, read, solve
from tests.io.tables.test_trip_tables import trips_of

PLANE = "pickup_x,pickup_y,dropoff_x,dropoff_y"
BY_POSITION = "pickup_x=2,pickup_y=3,dropoff_x=4,dropoff_y=5"


def two_trips(write, names, cells):
    return write(f"{PLANE},{names}\n0,0,10,0,{cells}\n0,0,10,0,{cells}\n")


@pytest.mark.parametrize("name", ["demand", "Weight (kg)", "passengers", "passengerCount", "qty"])
def test_a_load_by_another_name_is_kept_and_named(write, name):
    result = solve(read(two_trips(write, name, 3), capacity=4, depots=[(0, 0)]), "exact")
    assert result.cost == 40
    assert f"These columns are read by another name: {name} as load." in result.assumptions


def test_several_loads_are_refused_until_one_is_chosen(write):
    path = two_trips(write, "weight,volume", "3,2")
    with pytest.raises(InputError, match=r"'weight'.*'volume'.*--columns load=5"):
        read(path, capacity=4)
    with pytest.warns(InputWarning, match="look like rules.*: weight"):
        assert read(path, capacity=4, columns="load=volume").jobs.load.tolist() == [2, 2]
    assert read(path, capacity=4, columns="load=none").jobs.load.tolist() == [1, 1]
    assert "These columns are not used: weight, volume." in read(path).assumptions


@pytest.mark.parametrize(
    "names",
    [
        "tw_start,tw_end",
        "Window Open,Window Close",
        "pickupWindowFrom,pickupWindowTo",
        "earliest_pickup,latest_pickup",
        "ready_time,pickup_by",
        "not_before,not_after",
    ],
)
def test_windows_by_other_names_are_read(write, names):
    jobs = read(two_trips(write, names, "30,45")).jobs
    assert (jobs.earliest[0, 0], jobs.latest[0, 0]) == (30, 45)


@pytest.mark.parametrize("name", ["due", "Due Time", "deadline"])
def test_a_deadline_must_say_whose_it_is(write, name):
    path = two_trips(write, name, 45)
    with pytest.raises(InputError, match=r"ambiguous.*latest=5.*latest=none"):
        read(path)
    assert read(path, columns="latest=5").jobs.latest[0, 0] == 45
    with pytest.warns(InputWarning, match=name):
        assert read(path, columns={"latest": None}).jobs.latest[0, 0] == np.inf


def test_rules_that_are_not_kept_get_a_warning_and_other_columns_a_note(write):
    names = "maxRideTime,fare,dropoff_latest,plate_state,loading_minutes"
    with pytest.warns(InputWarning, match=r": maxRideTime, dropoff_latest, loading_minutes\."):
        instance = read(two_trips(write, names, "1,2,3,4,5"))
    assert f"These columns are not used: {names.replace(',', ', ')}." in instance.assumptions


@pytest.mark.parametrize(
    "name", ["nyc_yellow_2016.csv", "oslo_bysykkel_2023-01.csv", "la_metro-bike-2020-q2.csv"]
)
def test_published_records_do_not_look_like_rules(data, name):
    with warnings.catch_warnings(record=True, action="always") as caught:
        instance = read(data / "trips" / name)
    assert not [one for one in caught if "rules" in str(one.message)]
    assert "not used" in instance.assumptions[-1]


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


@pytest.mark.parametrize(
    ("cells", "loads"),
    [
        (("1.234,5", "2,5"), [1234.5, 2.5]),
        (("1,234.5", "1,000,000"), [1234.5, 1e6]),
        (("1\u00a0234,5", "2 000"), [1234.5, 2000]),
        (("1,200", "2,500.25"), [1200, 2500.25]),
        (("1.200", "2.500,25"), [1200, 2500.25]),
        (("1,500", "2,5"), [1.5, 2.5]),
        (("1.500", "2.5"), [1.5, 2.5]),
        (("1.500", "2.250"), [1.5, 2.25]),
        (("1.500", "120,5"), None),
        (("1.500", "80"), None),
        (("1,500", "2.5"), None),
    ],
)
def test_marks_between_thousands_are_read_or_refused(write, cells, loads):
    rows = "".join(f"0;0;1;1;{cell}\n" for cell in cells)
    path = write(f"{PLANE.replace(',', ';')};load\n{rows}")
    if loads:
        assert read(path, capacity=1).jobs.load.tolist() == loads
    else:
        with pytest.raises(InputError, match=r"row 1, column 'load'.*thousands or decimals"):
            read(path, capacity=1)


def test_a_decimal_comma_in_another_column_makes_a_point_ambiguous(write):
    fleet = write("x;y;fixed_cost\n0,5;0;1.500\n", "fleet.csv")
    with pytest.raises(InputError, match=r"'1\.500' may be thousands"):
        read(two_trips(write, "id", 1), fleet=fleet)


def test_an_object_column_keeps_its_rare_values():
    frame = pandas.DataFrame(np.ones((5000, 4)), columns=PLANE.split(","))
    frame["load"] = pandas.Series([1] * 5000, dtype=object)
    frame["id"] = pandas.Series(range(100, 5100), dtype=object)
    frame.loc[1237, ["load", "id"]] = [12.5, "007"]
    frame.loc[[1, 2, 3], "load"] = [None, pandas.NA, np.nan]
    with pytest.warns(InputWarning, match="3 of 5,000 rows"):
        jobs = read(frame, capacity=20).jobs
    assert (jobs.load[1234], jobs.ids[1234]) == (12.5, "007")


def test_a_named_index_is_a_column():
    frame = pandas.DataFrame([("a", 0, 0, 1, 1)], columns=["id", *PLANE.split(",")])
    assert read(frame.set_index("id")).jobs.ids.tolist() == ["a"]


def test_a_column_of_any_type_may_go_unused():
    frame = polars.DataFrame({**{name: [1] for name in PLANE.split(",")}, "at": [{"a": 1, "b": 2}]})
    assert "These columns are not used: at." in read(frame).assumptions


@pytest.mark.parametrize("first", ["a,1,,3,4", "a,,,,", "a,NA,NA,3,4", "a,1"])
def test_a_first_row_with_gaps_is_no_header(write, first):
    path = write(f"{first}\nb,5,6,7,8\n")
    with pytest.warns(InputWarning, match="1 of 2 rows"):
        instance = read(path, columns=BY_POSITION)
    assert (instance.unserved[0].job, trips_of(instance)) == (1, [[5, 6, 7, 8]])
    with pytest.raises(InputError, match="row 1"):
        read(path, columns=BY_POSITION, strict=True)


@pytest.mark.parametrize("nodes", ["123", "abc"])
@pytest.mark.parametrize("header", ["", "here,there\n"])
def test_a_first_row_of_nodes_is_no_header(write, nodes, header):
    graph = networkx.path_graph(nodes)
    networkx.set_edge_attributes(graph, 1, "length")
    path = write(header + "{0},{2}\n{2},{1}\n".format(*nodes))
    assert read(path, roads=graph, columns="pickup_node=1,dropoff_node=2").num_jobs == 2


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("Org_lat_lon,Des_lat_lon", '"13.15,80.19","12.74, 77.82"'),
        ("pickup_lng_lat,dropoff_lng_lat", '"[80.19, 13.15]",77.82 12.74'),
        ("origin,destination", '"(13.15, 80.19)",12.74;77.82'),
        ("Pickup Centroid Location,dropoff_geom", "POINT (80.19 13.15),point(77.82 12.74)"),
    ],
)
def test_a_point_in_one_cell_is_read(write, names, cells):
    with pytest.warns(InputWarning, match="row 2: pickup_lat is missing"):
        instance = read(write(f"id,{names}\nA,{cells}\nB,,\n"))
    assert (trips_of(instance), instance.metric.unit) == ([[13.15, 80.19, 12.74, 77.82]], "km")


def test_a_vehicle_may_start_at_a_point_in_one_cell(write):
    fleet = write("id,start_location\nvan,POINT (80.2 13.1)\n", "fleet.csv")
    instance = read(write('from,to\n"13.15,80.19","13.2,80.1"\n'), fleet=fleet)
    assert instance.metric.points[instance.fleet.start].tolist() == [[13.1, 80.2]]
    assert "The pairs in column 'from' are latitude, longitude." in instance.assumptions


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("Oslo,Bergen", "'Oslo' is no point"),
        ('"[10.7, 59.9]","[10.8, 59.9]"', "ambiguous.*pickup_lonlat"),
        ('"151.2,-33.9","151.1,-33.8"', "no latitude.*pickup_lonlat"),
    ],
)
def test_a_cell_that_is_no_clear_point_is_refused(write, cells, message):
    with pytest.raises(InputError, match=message):
        read(write(f"origin,destination\n{cells}\n"))


@pytest.mark.parametrize("name", ["id", "customer"])
def test_a_row_of_totals_is_no_trip(write, name):
    with pytest.raises(InputError, match=r"row 3: 'Total' is a row of totals"):
        read(write(f"{name},{PLANE}\nA,1,1,2,2\nB,1,1,2,2\nTotal,2,2,4,4\n,,,,\n"))


def test_a_row_of_totals_is_no_vehicle(write):
    fleet = pandas.DataFrame({"x": [1, 2, 3], "y": 0, "id": ["a", "b", "Sum"]})
    with pytest.raises(InputError, match=r"row 3: 'Sum' is a row of totals"):
        read(two_trips(write, "id", 1), fleet=fleet)
