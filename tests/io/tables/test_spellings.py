"""A usual name has one role, so that a new spelling cannot take another role's column."""

import pytest

from mfsolver.io.tables.columns import candidates
from mfsolver.io.tables.spellings import FLEET_ROLES, TRIP_ROLES

TRIP_NAMES = {
    "pickup_lat": "start_latitude origin_lat lat1 from_station_lat",
    "dropoff_lon": "end_lng destination_longitude d_lon",
    "pickup_point": "origin pickup_location",
    "dropoff_point": "destination dropoff_geom",
    "id": "trip_id ride_id job_id order_id load_id",
    "load": "demand weight volume quantity passengers pallets weight_kg volume_m3",
    "pickup_time": "started_at start_time tpep_pickup_datetime",
    "earliest": "tw_start window_open ready_time",
    "latest": "tw_end window_close pickup_by",
    "date": "service_date day",
}
FLEET_NAMES = {
    "start_lat": "lat depot_latitude",
    "end_node": "destination_node end_osmid",
    "id": "vehicle name",
    "count": "quantity num_vehicles",
    "capacity": "max_load payload_kg seats",
    "max_jobs": "max_trips",
    "max_duration": "max_shift_duration_minutes",
    "shift_start": "available_from start_time",
    "shift_end": "tw_end latest",
    "date": "shift_date",
}


@pytest.mark.parametrize(("roles", "usual"), [(TRIP_ROLES, TRIP_NAMES), (FLEET_ROLES, FLEET_NAMES)])
def test_a_usual_name_has_its_role_and_no_other(roles, usual):
    for role, names in usual.items():
        for name in names.split():
            found = candidates([name], roles)
            assert [one for one in found if found[one]] == [role], name
