"""Small tables that several test files read."""

CLEAN = (
    "pickup_lat,pickup_lon,dropoff_lat,dropoff_lon\n"
    "40.75,-73.98,40.71,-74.01\n40.76,-73.97,40.72,-74.02\n"
)
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = [[40.75, -73.98, 40.71, -74.01], [40.76, -73.97, 40.72, -74.02]]
PLANE = "pickup_x,pickup_y,dropoff_x,dropoff_y"


def trips_of(instance):
    return instance.metric.points[instance.jobs.places].reshape(-1, 4).tolist()


def two_trips(write, names, cells):
    return write(f"{PLANE},{names}\n0,0,10,0,{cells}\n0,0,10,0,{cells}\n")
