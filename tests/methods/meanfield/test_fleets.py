import itertools
import warnings
from dataclasses import replace

import numpy as np
import pandas
import pytest

import mfsolver
from benchmarks.fleets import city, fewest_vehicles
from mfsolver import Fleet, InputError, InputWarning, Instance, evaluate, read, solve
from mfsolver.testing import best_plan
from tests.helpers import uniform

LIMITS = ("depots", "open", "distance", "duration", "windows", "vehicles")
HEADER = "id,pickup_x,pickup_y,dropoff_x,dropoff_y"


def limited(limits, seed):
    rng = np.random.default_rng(seed)
    options = {"max_jobs": 3, "speed": 2, "pickup_service": 0.2, "depots": [(0, 0)]}
    if "depots" in limits:
        fleet = Fleet([0, 1], [0, rng.integers(2)], [2, 2], fixed_cost=[0, 0.3], earliest=[-9, 0])
        options |= {"depots": [(-0.5, 0), (0.5, 0.5)], "fleet": fleet}
    if "windows" in limits:
        times = rng.uniform(0, 4, 4)
        options |= {"earliest": times, "latest": times + seed % 2}
    options |= {
        "open": "open" in limits,
        "max_distance": 5.5 if "distance" in limits else None,
        "max_duration": 3.2 if "duration" in limits else None,
        "objective": "vehicles" if "vehicles" in limits else None,
    }
    return Instance.from_trips(*rng.uniform(-1, 1, (2, 4, 2)), **options)


@pytest.mark.parametrize(
    ("seed", "limits"),
    list(enumerate(c for size in range(7) for c in itertools.combinations(LIMITS, size))),
    ids=lambda value: "+".join(value) if isinstance(value, tuple) else str(value),
)
def test_every_combination_of_limits_against_brute_force(seed, limits):
    instance = limited(limits, seed)
    result, plan = solve(instance, "mfvrp"), best_plan(instance)
    assert result.feasible == (plan is not None)
    if plan is not None:
        best = evaluate(instance, plan)
        assert result.lower_bound <= best.cost + 1e-9
        assert (result.min_vehicles or 0) <= best.num_vehicles
        assert best.cost - 1e-9 <= result.cost <= 1.02 * best.cost
        assert solve(instance).cost == pytest.approx(best.cost)


@pytest.mark.parametrize("is_open", [False, True])
def test_fixed_times_get_the_exact_minimum_fleet(is_open):
    instance = city(400, "10-minute windows", wait=0, objective="vehicles", open=is_open)
    result = solve(instance)
    assert (result.status, result.num_vehicles) == ("optimal", fewest_vehicles(instance))
    short = instance.under(mfsolver.Rules(vehicles=result.num_vehicles - 1))
    assert f"at least {result.num_vehicles} vehicles" in solve(short).message


def test_simultaneous_trips_without_a_length_form_no_cycle():
    here = np.ones((5, 2))
    instance = Instance.from_trips(
        here, here, depots=[(0, 0)], earliest=7, latest=7, objective="vehicles"
    )
    assert solve(instance, "mfvrp").routes == [[0, 1, 2, 3, 4]]


@pytest.mark.parametrize(
    ("case", "gap"), [("open routes", 0.12), ("8 hours", 0.25), ("10-minute windows", 0.15)]
)
def test_plans_come_near_their_bounds(case, gap):
    assert solve(city(400, case), effort=0.2).empty_gap < gap


def test_a_small_fleet_serves_all_that_it_has_room_for(cli, tmp_path):
    instance = uniform(31, vehicles=2)
    result = solve(instance, allow_unserved=True, effort=0.1)
    assert (result.status, result.num_jobs, len(result.unserved)) == ("partial", 30, 1)
    assert [v.job for v in evaluate(instance, result.solution).violations] == [
        result.unserved[0].job
    ]
    mfsolver.write_instance(instance, path := tmp_path / "a.json")
    result.write(tmp_path / "plan.csv")
    assert cli("check", path, tmp_path / "plan.csv").status == 1
    assert cli("check", path, tmp_path / "plan.csv", "--allow-unserved").status == 0


@pytest.mark.parametrize("backend", ["mfvrp", "pyvrp"])
def test_a_job_that_no_shift_can_reach_is_named(backend, write):
    trips = write(f"{HEADER},earliest,latest\nA,1,0,2,0,0,9\nB,50,0,1,0,0,9\nC,2,0,0,0,,\n")
    instance = read(trips, fleet=write("start_x,start_y,shift_start\n0,0,0\n", "fleet.csv"))
    assert "Job B cannot be served: it cannot begin before 50" in solve(instance, backend).message
    result = solve(instance, backend, allow_unserved=True)
    assert (result.routes, [job for job, _ in result.unserved]) == ([[0, 2]], ["B"])


def test_a_fleet_table_gives_vehicles_their_names_and_ends(write, tmp_path):
    fleet = write("ID;Start X;Start Y;End X;End Y\n=van;0;0;;\nbike;100;0;103;0\n", "fleet.csv")
    instance = read(write(f"{HEADER}\nA,1,0,2,0\nB,101,0,102,0\n"), fleet=fleet)
    result = solve(instance)
    ends = result.to_frame().query("action == 'end'")
    assert dict(zip(ends.vehicle, ends.x, strict=True)) == {"=van": 0, "bike": 103}
    for name in ("plan.csv", "plan.json", "plan.parquet"):
        result.write(tmp_path / name)
        assert evaluate(instance, mfsolver.read_solution(tmp_path / name, instance)).cost == 7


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


@pytest.mark.parametrize("through_file", [False, True])
def test_replanning_matches_ids_and_keeps_locked_prefixes(through_file, tmp_path):
    whole = uniform(200, max_jobs=10)
    before, after = (replace(whole, jobs=whole.jobs.take(np.arange(n, n + 190))) for n in (0, 10))
    earlier = solve(before, effort=0.1)
    earlier.write(tmp_path / "plan.csv")
    with pytest.warns(InputWarning, match="mending in 10 places"):
        result = solve(
            after, initial=tmp_path / "plan.csv" if through_file else earlier, lock=3, effort=0.1
        )
    prefixes = {tuple(route[:3]) for route in result.routes}
    assert all(
        tuple([job for job in route if job >= 10][:3]) in prefixes for route in earlier.routes
    )
    assert result.num_jobs == 190
    old, new = (
        one.to_frame().dropna(subset="job").groupby("job").vehicle.first()
        for one in (earlier, result)
    )
    locked = [job + 1 for route in earlier.routes for job in [j for j in route if j >= 10][:3]]
    assert old[locked].tolist() == new[locked].tolist()
    assert result.cost < result.stages[0].cost
    with pytest.raises(mfsolver.UnsupportedError, match="locked"):
        solve(after, "pyvrp", initial=earlier, lock=3)


def test_deleting_a_row_of_a_table_without_ids_does_not_shift_the_plan(cli, write, tmp_path):
    rows = [f"{row},0,{row},1" for row in range(1, 6)]
    plan, header = tmp_path / "plan.csv", HEADER.removeprefix("id,")
    solve(read(write("\n".join([header, *rows])), depots=[(0, 0)])).write(plan)
    changed = write("\n".join([header, *rows[1:], "9,9,8,8"]))
    assert "at other places" in cli("check", changed, plan, "--depot", "0,0").err
    assert "mending in 1 places" in cli("solve", changed, "--initial", plan, "--lock", 2).err


def test_the_jobs_of_a_lost_vehicle_are_given_to_others():
    def with_vans(*names):
        return uniform(8, fleet=Fleet([0, 0], count=1, ids=names), max_jobs=4)

    with pytest.warns(InputWarning, match="mending in 4 places"):
        result = solve(with_vans("b", "c"), initial=solve(with_vans("a", "b")), lock=1)
    assert set(result.to_frame().vehicle) == {"b", "c"}


def test_backends_that_know_only_complete_plans_can_still_leave_jobs_out():
    points = np.random.default_rng(0).uniform(0, 9, (2, 4, 2))
    instance = Instance.from_trips(*points, earliest=5, latest=5, vehicles=1, capacity=2)
    assert solve(instance, allow_unserved=True, effort=0.1).num_jobs == 1
