"""Times that could be read in two ways are refused, or the reading is stated."""

import numpy as np
import pandas
import polars
import pytest

from mfsolver import InputError, Instance, read

PLACES, TRIP = "pickup_lat,pickup_lon,dropoff_lat,dropoff_lon", "52,4.35,52.09,4.35"
TIMED = {"speed": 30, "max_wait": 0}


@pytest.fixture
def trips(write):
    def save(header, *rows):
        return write("\n".join([f"{PLACES},{header}", *(f"{TRIP},{row}" for row in rows)]))

    return save


@pytest.mark.parametrize(
    "times",
    [
        np.array(["2024-05-01T08:00"], "datetime64[s]"),
        pandas.Series(pandas.to_datetime(["2024-05-01 08:00Z"])),
        pandas.Series(pandas.to_timedelta(["8h"])),
        np.timedelta64(300, "s"),
    ],
)
def test_typed_times_are_no_numbers(times):
    with pytest.raises(InputError, match="earliest must hold numbers"):
        Instance.from_trips([(0, 0)], [(1, 0)], earliest=times)


@pytest.mark.parametrize("times", [["8.30", "10.45"], range(815, 2100, 100)])
def test_times_of_day_without_a_colon_are_no_minutes(trips, times):
    with pytest.raises(InputError, match=r"row 1.*without its colon"):
        read(trips("pickup_time", *times), **TIMED)


def test_a_few_bare_numbers_are_minutes_and_the_result_says_so(trips, write):
    instance = read(trips("pickup_time", 845, 900), **TIMED)
    assert instance.jobs.earliest[:, 0].tolist() == [845, 900]
    assert "845 is 14:05" in " ".join(instance.assumptions)
    fleet = write("start_lat,start_lon,shift_start,shift_end\n52,4.35,420,1440", "fleet.csv")
    assert read(trips("pickup_time", "08:00"), fleet=fleet, **TIMED).fleet.latest[0] == 1440
    fleet = write("start_lat,start_lon,shift_start,shift_end\n52,4.35,700,1700", "fleet.csv")
    with pytest.raises(InputError, match="ambiguous beside dates or times of day"):
        read(trips("pickup_time", "08:00"), fleet=fleet, **TIMED)


@pytest.mark.parametrize(
    ("header", "days"),
    [("Datum", ("01.05.2024", "02.05.2024")), ("month,day", ("5,1", "6,1"))],
)
def test_days_under_any_name_do_not_fold_into_one(trips, header, days):
    path = trips(f"{header},time", *(f"{day},08:00" for day in days))
    with pytest.raises(InputError, match=r"column '(Datum|month)' is ambiguous"):
        read(path, **TIMED)
    assert read(path, columns="date=none", **TIMED).num_jobs == 2


def test_a_trip_in_the_small_hours_of_a_night_shift_needs_its_day(trips, write):
    fleet = write("start_lat,start_lon,shift_start,shift_end\n52,4.35,22:00,06:00", "fleet.csv")
    with pytest.raises(InputError, match=r"row 2.*like 25:00"):
        read(trips("pickup_time", "23:00", "01:00"), fleet=fleet, **TIMED)
    assert read(trips("pickup_time", "23:00", "25:00"), fleet=fleet, **TIMED).num_jobs == 2


def test_a_shift_needs_its_offset_where_the_clocks_change(trips, write):
    path = trips("pickup_time", "2024-03-09 08:10-05:00", "2024-03-11 08:10-04:00")
    fleet = write("start_lat,start_lon,date,shift_start\n52,4.35,2024-03-11,08:00", "fleet.csv")
    with pytest.raises(InputError, match="the clocks change"):
        read(path, fleet=fleet, **TIMED)


def test_a_lazy_frame_with_iso_dates_on_a_twelve_hour_clock_is_read(trips):
    frame = polars.scan_csv(trips("pickup_time", "2024-05-01 8:00 PM"))
    assert read(frame, **TIMED).jobs.earliest[0, 0] == 20 * 60
