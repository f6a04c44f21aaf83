"""No column of a trip table is dropped or misread in silence."""

import warnings

import numpy as np
import pytest

from mfsolver import InputError, InputWarning, read, solve
from tests.io.tables.samples import BODY, EXPECTED, trips_of, two_trips


def test_columns_are_chosen_by_name_or_position(write):
    columns = "pickup_lat=a,pickup_lon=2,dropoff_lat=C,dropoff_lon=d"
    assert trips_of(read(write("a,b,c,d\n" + BODY), columns=columns)) == EXPECTED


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
