"""Columns of dates and times, as the windows of pickups."""

import warnings

import pandas
import pytest

from mfsolver import (
    InputError,
    read,
    solve,
)

HEADER = "id,pickup_x,pickup_y,dropoff_x,dropoff_y"


@pytest.mark.parametrize(
    "times",
    [
        ("2024-03-13 08:30:00", "2024-03-14T09:00"),
        ("2024-03-13 08:30:00.000+01:00", "2024-03-14 10:00+02"),
        ("3/13/2024 8:30", "3/14/2024 9:00:00 AM"),
        ("13/03/2024 08:30", "14/03/2024 09:00"),
        ("13.03.2024 08:30:00", "14 Mar 2024 09:00"),
        ("510", "1980"),
    ],
)
def test_dates_in_any_spelling_give_the_same_windows(write, times):
    rows = "".join(f"{row},0,0,1,1,{time}\n" for row, time in enumerate(times))
    instance = read(write(f"{HEADER},Started At\n{rows}"), max_wait=10)
    assert instance.jobs.latest[:, 0].tolist() == [520, 1990]
    if instance.time_zero:
        assert (
            solve(instance).to_frame().query("job == 0").clock.iloc[0].startswith("2024-03-13 08:")
        )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("2024-03-13 09:00,2024-03-13 08:00", "row 1, column 'latest'.*before it starts"),
        ("03/04/2024 09:00,03/04/2024 10:00", "row 1.*ambiguous"),
        ("45364.354,45364.375", "row 1.*spreadsheet"),
        ("2024-13-45 09:00,2024-03-13 10:00", "row 1.*no date"),
    ],
)
def test_bad_times_are_named_by_row(write, cells, message):
    with pytest.raises(InputError, match=message):
        read(write(f"{HEADER},earliest,latest\nA,0,0,1,1,{cells}\n"))


def test_times_on_the_globe_need_a_speed():
    frame = pandas.DataFrame([(50, 10, 51, 10, pandas.Timestamp("2024-01-01 01:00"))])
    frame.columns = ["pickup_lat", "pickup_lon", "dropoff_lat", "dropoff_lon", "pickup_time"]
    with pytest.raises(InputError, match=r"row 1.*--speed"):
        read(frame, max_wait=5)
    stops = solve(read(frame, max_wait=0, speed=60)).to_frame()
    assert stops.time[2] == pytest.approx(60 + 111.195, abs=1e-2)


@pytest.mark.parametrize(
    "name", ["nyc_yellow_2016.csv", "oslo_bysykkel_2023-01.csv", "la_metro-bike-2020-q2.csv"]
)
def test_published_time_columns_are_recognised(data, name):
    with warnings.catch_warnings(action="ignore"):
        instance = read(data / "trips" / name, max_wait=10, speed=15)
    assert 0 <= instance.jobs.earliest[:, 0].min() < 1440 < instance.jobs.latest[:, 0].max() < 1e6
