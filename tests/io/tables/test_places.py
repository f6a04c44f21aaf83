"""Both coordinates of a point may stand in one cell."""

import pytest

from mfsolver import InputError, InputWarning, read
from tests.io.tables.samples import trips_of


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
