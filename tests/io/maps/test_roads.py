"""Units and coordinate systems on a map are the same for nodes, points and arrays."""

import networkx
import pandas
import pytest

from mfsolver import (
    InputError,
    InputWarning,
    Instance,
    Rules,
    read,
    read_roads,
    solve,
    write_instance,
)

LATS, NORTHINGS = (52.0, 52.009, 52.018), (5_761_900, 5_762_900, 5_763_900)
GLOBE = ["pickup_lat", "pickup_lon", "dropoff_lat", "dropoff_lon"]
PLANE = ["pickup_x", "pickup_y", "dropoff_x", "dropoff_y"]
NODES = ["pickup_node", "dropoff_node"]
IN_DEGREES, IN_METRES = (52.0, 4.35, 52.018, 4.35), (592_675, 5_761_900, 592_675, 5_763_900)


def street(crs="epsg:4326", keeps_degrees=False, **weights):
    """Nodes 1, 2 and 3, a kilometre apart."""
    graph = networkx.Graph(**({"crs": crs} if crs else {}))
    for node, (lat, northing) in enumerate(zip(LATS, NORTHINGS, strict=True), 1):
        is_projected = crs in ("EPSG:32631", "local")
        graph.add_node(
            node, x=592_675 if is_projected else 4.35, y=northing if is_projected else lat
        )
        if keeps_degrees:
            graph.nodes[node].update(lat=lat, lon=4.35)
    graph.add_edges_from([(1, 2), (2, 3)], **{"length": 1000, **weights})
    return graph


def frame(columns, *rows, **more):
    return pandas.DataFrame(rows, columns=columns).assign(**more)


def nodes_of(instance, places):
    return instance.metric.describe(places.ravel())["node"].tolist()


def minutes_of_first_trip(instance):
    return float(instance.travel_times(*instance.jobs.places[0]))


@pytest.mark.parametrize(
    ("graph", "table"),
    [
        (street(), frame(GLOBE, IN_DEGREES)),
        (street(), frame(NODES, (1, 3))),
        (street(), frame(PLANE, (4.35, 52.0, 4.35, 52.018))),
        (street(crs=None), frame(NODES, (1, 3))),
        (street(length=1), frame(GLOBE, IN_DEGREES)),
        (street("EPSG:32631"), frame(PLANE, IN_METRES)),
        (street("EPSG:32631"), frame(NODES, (1, 3))),
        (street("EPSG:32631", keeps_degrees=True), frame(PLANE, IN_METRES)),
        (street("EPSG:32631", keeps_degrees=True), frame(GLOBE, IN_DEGREES)),
    ],
)
def test_two_kilometres_take_four_minutes_however_they_are_given(graph, table, tmp_path):
    instance = read(table.assign(earliest="08:00"), roads=graph, speed=30)
    assert nodes_of(instance, instance.jobs.places) == [1, 3]
    assert minutes_of_first_trip(instance) == pytest.approx(4)
    write_instance(instance, tmp_path / "a.json")
    assert minutes_of_first_trip(read(tmp_path / "a.json", speed=60)) == pytest.approx(2)


@pytest.mark.parametrize(
    "ends", [([1], [3]), ([IN_DEGREES[:2]], [IN_DEGREES[2:]]), ([IN_METRES[:2]], [IN_METRES[2:]])]
)
def test_arrays_are_read_as_tables_are(ends):
    network = read_roads(street("EPSG:32631", keeps_degrees=True))
    instance = Instance.from_trips(*ends, metric=network, speed=30)
    assert minutes_of_first_trip(instance) == pytest.approx(4)
    assert minutes_of_first_trip(instance.under(Rules(speed=60))) == pytest.approx(2)
    with pytest.raises(InputError, match="--speed in km/h"):
        Instance.from_trips(*ends, metric=network, latest=5)


@pytest.mark.parametrize("crs", ["+proj=longlat +datum=WGS84", "EPSG:4269", "OGC:CRS84", None])
def test_a_map_in_degrees_is_known_by_any_name(crs):
    instance = read(frame(NODES, (1, 3)), roads=street(crs), depots=[(52.009, 4.35)])
    assert nodes_of(instance, instance.fleet.start) == [2]


def test_a_fleet_has_its_own_coordinate_system():
    graph, fleet = street("EPSG:32631", keeps_degrees=True), frame(["lat", "lon"], (52.009, 4.35))
    instance = read(frame(PLANE, IN_METRES), roads=graph, fleet=fleet)
    assert nodes_of(instance, instance.fleet.start) == [2]


@pytest.mark.parametrize("crs", ["epsg:4326", "local"])
@pytest.mark.parametrize("weights", [{"travel_time": 120}, {"minutes": 2}, {"time_s": 120}])
def test_a_weight_that_is_a_time_is_converted(crs, weights):
    table, (weight,) = frame(NODES, (1, 3), earliest="08:00"), weights
    instance = read(table, roads=street(crs, **weights), weight=weight)
    assert minutes_of_first_trip(instance) == 4
    with pytest.raises(InputError, match="a time already"):
        read(table, roads=street(crs, **weights), weight=weight, speed=30)


@pytest.mark.parametrize("weights", [{"time": 120}, {"travel_time": 2}])
def test_clock_times_need_the_unit_of_a_weight(weights):
    table, (weight,) = frame(GLOBE, IN_DEGREES, earliest="08:00"), weights
    with pytest.raises(InputError, match=r"unit.*unknown.*60 if it is in seconds"):
        read(table, roads=street(**weights), weight=weight)
    instance = read(table, roads=street(**weights), weight=weight, speed=weights[weight] / 2)
    assert minutes_of_first_trip(instance) == 4


def test_bare_numbers_on_a_plane_stay_in_the_weights_unit():
    graph = street("local", travel_time=120)
    instance = read(frame(NODES, (1, 3), latest=900), roads=graph, weight="travel_time")
    assert minutes_of_first_trip(instance) == 240


@pytest.mark.parametrize(
    ("crs", "columns", "near", "far", "distance"),
    [
        ("epsg:4326", GLOBE, IN_DEGREES, (52.468, 4.35), "50 km"),
        ("EPSG:32631", PLANE, IN_METRES, (592_675, 5_813_900), "50 km"),
        ("local", PLANE, IN_METRES, (592_675, 5_813_900), "50,000"),
    ],
)
def test_what_is_off_the_map_is_not_served(crs, columns, near, far, distance):
    graph, table = street(crs), frame(columns, near[:2] + far, near, id=["far", "near"])
    with pytest.warns(InputWarning, match="1 of 2 jobs are off the map"):
        result = solve(read(table, roads=graph), "greedy")
    assert (result.status, result.cost, result.routes) == ("partial", 4000, [[1]])
    assert list(result.unserved) == [
        ("far", f"its drop-off is off the map, {distance} from any road")
    ]
    with pytest.warns(InputWarning), pytest.raises(InputError, match=r"job far.*--strict"):
        read(table, roads=graph, strict=True)
    with pytest.raises(InputError, match="No job is on the map"):
        read(table[:1], roads=graph)
    with pytest.raises(InputError, match=r"depot.*off the map"):
        read(table[1:], roads=graph, depots=[1, far])
    fleet = frame([name.replace("pickup", "start") for name in columns[:2]], near[:2], far)
    with pytest.raises(InputError, match=r"vehicle's start.*off the map"):
        read(table[1:], roads=graph, fleet=fleet)


def test_arrays_keep_their_own_values_when_a_job_is_off_the_map():
    pickups, dropoffs = [(53, 4.35), IN_DEGREES[:2]], [IN_DEGREES[2:]] * 2
    with pytest.warns(InputWarning, match="job 1: its pickup is off the map"):
        instance = Instance.from_trips(pickups, dropoffs, metric=read_roads(street()), loads=[7, 8])
    assert (instance.jobs.ids.tolist(), instance.jobs.load.tolist()) == ([2], [8])


def test_a_point_beside_a_long_road_is_on_the_map():
    graph = street()
    graph.add_node(4, x=4.35, y=52.218)
    graph.add_edge(3, 4, length=22_300)
    with pytest.warns(InputWarning, match="from any node"):
        instance = read(frame(GLOBE, (52.0, 4.35, 52.15, 4.351)), roads=graph)
    assert nodes_of(instance, instance.jobs.places) == [1, 4]


@pytest.mark.parametrize(
    ("graph", "table"),
    [(street(), frame(PLANE, IN_METRES)), (street("EPSG:32631"), frame(GLOBE, IN_DEGREES))],
)
def test_a_table_in_another_system_than_its_map_is_refused(graph, table):
    with pytest.raises(InputError, match=r"in degrees, and the .* not"):
        read(table, roads=graph)
