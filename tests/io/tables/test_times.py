"""Dates, times of day and time zones mean the same in every kind of table."""

import datetime
import os
import subprocess
import sys

import duckdb
import pandas
import polars
import pytest

from mfsolver import InputError, Solution, evaluate, read
from tests.conftest import ROOT
from tests.io.tables.samples import PLANE

GLOBE = "pickup_lat,pickup_lon,dropoff_lat,dropoff_lon"


def table(write, names, *rows, places=PLANE):
    return write("\n".join([f"{places},{names}", *(f"1,1,1.01,1,{row}" for row in rows)]))


def windows(instance):
    return list(zip(instance.jobs.earliest[:, 0], instance.jobs.latest[:, 0], strict=True))


@pytest.mark.parametrize(
    ("names", "days"),
    [
        ("date,time", ("2024-05-13", "2024-05-14")),
        ("Pickup Date,Pickup Time", ("13/05/2024", "14/05/2024")),
        ("start_date,start_time", ("20240513", "20240514")),
        ("day,pickup_time", ("2024-05-13 00:00:00", "2024-05-14 00:00:00")),
    ],
)
def test_a_date_column_keeps_days_apart(write, names, days):
    path = table(write, names, *(f"{day},08:00" for day in days))
    instance = read(path, max_wait=0)
    assert windows(instance) == [(480, 480), (1920, 1920)]
    assert instance.time_zero == "2024-05-13 00:00:00"
    assert evaluate(instance, Solution.from_routes(instance, [[0, 1]])).feasible


def test_a_time_of_day_is_on_the_day_of_its_row(write):
    path = table(write, "earliest,latest", "2024-05-01 08:00,09:00", "2024-05-02 23:30,00:15")
    assert windows(read(path)) == [(480, 540), (2850, 2895)]


@pytest.mark.parametrize(
    ("names", "cells", "end"),
    [
        ("date,shift_start,shift_end", "2024-05-02,22:00,06:00", 3240),
        ("start_date,start_time,end_date,end_time", "2024-05-02,22:00,2024-05-04,06:00", 4680),
    ],
)
def test_a_fleet_may_have_date_columns(write, names, cells, end):
    fleet = write(f"x,y,{names}\n1,1,{cells}\n", "fleet.csv")
    shifts = read(table(write, "earliest", "2024-05-01 08:00"), fleet=fleet).fleet
    assert (shifts.earliest[0], shifts.latest[0]) == (2760, end)


@pytest.mark.filterwarnings("error")
def test_one_day_needs_no_date(write):
    instance = read(table(write, "day,earliest", "Monday,08:00", "Monday,09:00"))
    assert instance.jobs.earliest[:, 0].tolist() == [480, 540]


def test_a_date_of_unknown_meaning_beside_times_of_day_is_refused(write):
    path = table(write, "order_date,earliest", "2024-05-01,08:00", "2024-05-02,08:00")
    with pytest.raises(InputError, match=r"'order_date' is ambiguous.*date=5.*date=none"):
        read(path)
    assert read(path, columns="date=5").jobs.earliest[:, 0].tolist() == [480, 1920]
    assert read(path, columns="date=none").jobs.earliest[:, 0].tolist() == [480, 480]


def test_a_time_that_is_said_to_be_missing_leaves_the_window_open(write):
    path = table(write, "earliest,latest", "N/A,08:00", "07:00,-")
    assert windows(read(path)) == [(-float("inf"), 480), (420, float("inf"))]


@pytest.mark.parametrize(
    ("names", "rows", "message"),
    [
        ("day,earliest", ("Monday,08:00", "Tuesday,08:00"), "'Monday' is no date"),
        ("date,earliest", ("2024-05-01,08:00", ",08:00"), "row 2, column 'date'.*empty"),
        ("date,earliest", ("2024-05-01,480", "2024-05-02,480"), "'date'.*ambiguous"),
        ("earliest", ("2024031013", "2024031014"), "date without its separators"),
        ("earliest", ("202403101330",), "date without its separators"),
        ("earliest", ("0830", "1415"), "time of day without its colon"),
        ("earliest", ("1710075600", "0"), "not all of the column is Unix time"),
        ("earliest,latest", ("08:00,17",), "'latest'.*may not be minutes"),
        ("earliest", ("08:75",), "is no time of day"),
        ("latest", ("2024-05-01",), "is no date and time"),
    ],
)
def test_ambiguous_times_are_refused(write, names, rows, message):
    with pytest.raises(InputError, match=message):
        read(table(write, names, *rows, places=GLOBE), speed=30)


def test_unix_times_are_still_dates(write):
    instance = read(table(write, "earliest", 1710075600, places=GLOBE), speed=30)
    assert (instance.time_zero, instance.jobs.earliest[0, 0]) == ("2024-03-10 00:00:00+00:00", 780)


@pytest.mark.parametrize(
    ("cells", "window"),
    [
        ("23:50,00:10", (1430, 1450)),
        ("22:00,24:00", (1320, 1440)),
        ("24:20:00,25:00:30", (1460, 1500.5)),
        ("11 PM,1:30am", (1380, 1530)),
        ("0 days 08:00:00,1 days 01:00:00", (480, 1500)),
        ("2024-05-01 22:00,2024-05-01 24:00", (1320, 1440)),
    ],
)
def test_windows_run_past_midnight(write, cells, window):
    assert windows(read(table(write, "earliest,latest", cells))) == [window]


def test_a_night_shift_ends_on_the_next_day_and_says_so(write):
    trips = table(write, "pickup_time", "2024-05-01 23:00", "2024-05-02 01:00")
    fleet = write("x,y,shift_start,shift_end\n1,1,22:00,06:00\n1,1,16:00,24:00\n", "fleet.csv")
    instance = read(trips, fleet=fleet, max_wait=5)
    assert instance.fleet.latest.tolist() == [1800, 1440]
    assert any("ends on the next day: 1 in all" in note for note in instance.assumptions)


def zoned_frame(zone):
    """The earliest trip is not the first, and is before the change to summer time."""
    frame = polars.DataFrame({name: [1.0, 1.0] for name in PLANE.split(",")})
    times = polars.Series([datetime.datetime(2024, 4, 2, 8), datetime.datetime(2024, 3, 1, 0, 30)])
    return frame.with_columns(earliest=times.dt.replace_time_zone(zone))


@pytest.mark.parametrize(
    ("zone", "offset", "later"),
    [("Europe/Oslo", "+01:00", 420), ("America/St_Johns", "-03:30", 420), ("UTC", "+00:00", 480)],
)
@pytest.mark.parametrize("kind", ["csv", "polars", "pandas", "objects", "parquet"])
def test_a_time_zone_is_the_tables_own(kind, zone, offset, later, tmp_path):
    frame = zoned_frame(zone)
    source = tmp_path / f"trips.{kind}"
    if kind == "csv":
        frame.write_csv(source)
    elif kind == "parquet":
        frame.write_parquet(source)
    elif kind == "polars":
        source = frame
    else:
        source = pandas.DataFrame(frame.to_dicts(), dtype=object if kind == "objects" else None)
    instance = read(source)
    assert instance.time_zero == f"2024-03-01 00:00:00{offset}"
    assert instance.jobs.earliest[:, 0].tolist() == [32 * 1440 + later, 30]


def test_the_machines_zone_plays_no_part(tmp_path):
    path = tmp_path / "trips.parquet"
    columns = ", ".join(f"1 AS {name}" for name in PLANE.split(","))
    with duckdb.connect() as database:
        moment = "'2024-05-01 08:00:00+00'::TIMESTAMPTZ"
        database.sql(f"SELECT {columns}, {moment} AS earliest").write_parquet(str(path))
    code = "import mfsolver, sys; print(mfsolver.read(sys.argv[1]).time_zero)"
    printed = subprocess.check_output(
        [sys.executable, "-c", code, path], env=os.environ | {"TZ": "Asia/Tokyo"}, cwd=ROOT
    )
    assert printed.decode().strip() == "2024-05-01 00:00:00+00:00"


@pytest.mark.parametrize("through_file", [False, True])
def test_typed_dates_times_and_durations_are_read(through_file, tmp_path):
    frame = polars.DataFrame({name: [1.0] for name in PLANE.split(",")}).with_columns(
        date=datetime.date(2024, 5, 1),
        earliest=datetime.time(8),
        latest=datetime.timedelta(hours=25),
    )
    frame.write_parquet(tmp_path / "trips.parquet")
    instance = read(tmp_path / "trips.parquet" if through_file else frame)
    assert (instance.time_zero, windows(instance)) == ("2024-05-01 00:00:00", [(480, 1500)])
