import gzip
import io
import zipfile

import pandas
import polars
import pytest

from mfsolver import InputError, InputWarning, read

CLEAN = (
    "pickup_lat,pickup_lon,dropoff_lat,dropoff_lon\n"
    "40.75,-73.98,40.71,-74.01\n40.76,-73.97,40.72,-74.02\n"
)
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = [[40.75, -73.98, 40.71, -74.01], [40.76, -73.97, 40.72, -74.02]]


def trips_of(instance):
    return instance.metric.points[instance.jobs.places].reshape(-1, 4).tolist()


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.csv"), text)
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "\ufeff" + CLEAN.upper().rstrip(),
        f"```csv\n{CLEAN}```\n",
        "Trips, January\n\n" + CLEAN,
        "Start Latitude,startLng,end-station-lat,END_LONGITUDE\n" + BODY,
        "origin_lat,origin_lon,destination_lat,destination_lon\n" + BODY,
        gzip.compress(CLEAN.encode(), mtime=0),
        zipped(trips=CLEAN),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(write, content):
    assert trips_of(read(write(content))) == EXPECTED


@pytest.mark.parametrize("library", [pandas, polars])
def test_frames_are_read(write, library):
    assert trips_of(read(library.read_csv(write(CLEAN)))) == EXPECTED


def test_parquet_is_read(write, tmp_path):
    polars.read_csv(write(CLEAN)).write_parquet(tmp_path / "trips.parquet")
    assert trips_of(read(tmp_path / "trips.parquet")) == EXPECTED


def test_columns_are_chosen_by_name_or_position(write):
    columns = "pickup_lat=a,pickup_lon=2,dropoff_lat=C,dropoff_lon=d"
    assert trips_of(read(write("a,b,c,d\n" + BODY), columns=columns)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (CLEAN.replace("40.76", "200"), "row 2, column 'pickup_lat': 200.0 is no latitude"),
        (CLEAN.replace("40.76", "north"), "row 2, column 'pickup_lat': 'north' is not a number"),
        (CLEAN.replace("40.76", "inf"), "row 2, column 'pickup_lat'"),
        (CLEAN.replace("dropoff_lon", "other"), "no column for dropoff_lon"),
        (BODY, "no header.*by position"),
        (CLEAN + "1,2,3,4,5\n", "line 4: there are more than"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "damaged"),
        (zipped(one=CLEAN, two=CLEAN), "holds 2 tables"),
        ('pickup_x,pickup_y,dropoff_x,dropoff_y\n"1,234",1,2,3\n', "thousands or decimals"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        read(write(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.csv: No such file"):
        read(tmp_path / "nowhere.csv")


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
