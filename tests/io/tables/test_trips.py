"""Each row of a trip table becomes a job, or is listed as unserved."""

import numpy as np
import pytest

from mfsolver import InputError, InputWarning, Instance, read
from tests.io.tables.samples import BODY, HEADER, PLANE


def test_unusable_rows_are_listed_or_refused(write):
    path = write(f"{HEADER}\n0,0,40.7,-74\n{BODY}40.7,-74,,-74\n")
    with pytest.warns(InputWarning, match="2 of 4 rows"):
        instance = read(path)
    assert instance.unserved == (
        (1, "pickup_lat is 0, a placeholder"),
        (4, "dropoff_lat is missing"),
    )
    assert instance.jobs.ids.tolist() == [2, 3]
    with pytest.raises(InputError, match="row 1"):
        read(path, strict=True)


def test_the_greenwich_meridian_is_no_placeholder(write):
    instance = read(write(f"{HEADER}\n51.48,0,51.5,-0.12\n51.51,-0.1,51.5,0.02\n"))
    assert instance.num_jobs == 2


@pytest.mark.parametrize("name", ["id", "customer"])
def test_a_row_of_totals_is_no_trip(write, name):
    with pytest.raises(InputError, match=r"row 3: 'Total' is a row of totals"):
        read(write(f"{name},{PLANE}\nA,1,1,2,2\nB,1,1,2,2\nTotal,2,2,4,4\n,,,,\n"))


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
@pytest.mark.parametrize(
    ("name", "jobs", "unserved"),
    [
        ("nyc_yellow_2016.csv", 4902, 98),
        ("oslo_bysykkel_2023-01.csv", 18_959, 0),
        ("la_metro-bike-2020-q2.csv", 11_695, 0),
        ("202101-capitalbikeshare-tripdata.zip", 99_913, 157),
    ],
)
def test_published_tables_are_read(data, name, jobs, unserved):
    instance = read(data / "trips" / name)
    assert (instance.num_jobs, len(instance.unserved)) == (jobs, unserved)


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
def test_published_tables_without_names_or_coordinates_say_so(data):
    with pytest.raises(InputError, match="zone or station ids are not enough"):
        read(data / "trips" / "seaborn_raw_taxis.csv")
    path = data / "trips" / "nyc_noheader_taxi-train.csv"
    with pytest.raises(InputError, match="by position"):
        read(path)
    instance = read(path, columns="pickup_lon=3,pickup_lat=4,dropoff_lon=5,dropoff_lat=6")
    assert instance.num_jobs + len(instance.unserved) == len(path.read_text().splitlines())


def test_a_table_gives_the_instance_of_its_arrays(write):
    rules = {"capacity": 4, "vehicles": 3, "open": True, "speed": 2, "pickup_service": 1}
    path = write(f"id,{PLANE},load,latest\na,0,1,2,3,1,50\nb,,1,2,3,2,60\nc,4,5,6,7,3,\n")
    with pytest.warns(InputWarning, match="1 of 3 rows"):
        instance = read(path, **rules)
    expected = Instance.from_trips(
        [(0, 1), (4, 5)],
        [(2, 3), (6, 7)],
        loads=[1, 3],
        latest=[50, np.inf],
        ids=["a", "c"],
        rows=[0, 2],
        **rules,
    )
    for part in ("metric", "jobs", "fleet"):
        np.testing.assert_equal(vars(getattr(instance, part)), vars(getattr(expected, part)))
    assert (instance.speed, instance.assumptions) == (2, expected.assumptions)
    assert (instance.name, instance.unserved) == ("trips.csv", (("b", "pickup_x is missing"),))
