"""Files and frames of any kind give the same rows, or an error with the cause."""

import errno
import gzip
import io
import os
import shutil
import zipfile

import networkx
import numpy as np
import pandas
import polars
import pytest

from mfsolver import InputError, InputWarning, read
from mfsolver.errors import OutputError
from tests.io.tables.samples import BODY, CLEAN, EXPECTED, PLANE, trips_of

BY_POSITION = "pickup_x=2,pickup_y=3,dropoff_x=4,dropoff_y=5"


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


def test_a_full_disk_is_not_blamed_on_the_table(write, monkeypatch):
    def run_out_of_room(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(shutil, "copyfileobj", run_out_of_room)
    with pytest.raises(OutputError, match=r"temporary copy of .*: No space left.*TMPDIR"):
        read(write(CLEAN))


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
