"""matac, madqn, glf and guf on odd instances, and when they must stop."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from mfsolver import Fleet, InputWarning, Instance, Madqn, Matac, Matrix, UnsupportedError, solve
from mfsolver.generators import generate_roadmap
from mfsolver.model import RoadNetwork

BACKENDS = [Matac(samples=3), Madqn(samples=3), "glf", "guf"]
MAKESPAN = {"objective": "makespan"}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def odd(seed):
    """An instance, its (places, places) distances, and its loads and capacity in exact tenths."""
    rng = np.random.default_rng(seed)
    jobs, scale = int(rng.integers(1, 6)), rng.choice([1e-6, 1, 1e9])
    distances = rng.choice([0, 1, 2.5, 9, 2.0**44][: rng.integers(1, 6)], (5, 5)) * scale
    np.fill_diagonal(distances, 0)
    capacity = Fraction(int(rng.choice([0, 3, 3, 6, 7])), 10)
    loads = [min(Fraction(int(tenths), 10), capacity) for tenths in rng.integers(4, size=jobs)]
    unit, depots = rng.choice([1e-6, 1, 1e9]), rng.integers(5, size=rng.integers(1, 3))
    instance = Instance.from_trips(
        *rng.integers(5, size=(2, jobs)),
        metric=Matrix(distances),
        depots=depots,
        vehicles=len(depots) * int(rng.integers(1, 3)),
        loads=[float(load) * unit for load in loads],
        capacity=float(capacity) * unit,
        open=bool(rng.integers(2)),
        **MAKESPAN,
    )
    return instance, distances, loads, capacity


def makespan_by_hand(result, distances, loads, capacity):
    instance, plan, spans = result.instance, result.solution, []
    assert sorted(plan.stops) == list(range(2 * len(loads)))
    for route, row in zip(
        np.split(plan.stops, plan.offsets[1:-1]), plan.vehicle_types, strict=True
    ):
        on_board = set()
        for job, is_dropoff in (divmod(stop, 2) for stop in route):
            assert (job in on_board) == is_dropoff
            on_board ^= {job}
            assert sum(loads[one] for one in on_board) <= capacity
        places = [instance.fleet.start[row], *instance.jobs.places.ravel()[route]]
        if instance.fleet.end[row] >= 0:
            places.append(instance.fleet.end[row])
        spans.append(sum(distances[leg] for leg in itertools.pairwise(places)))
    return max(spans)


@pytest.mark.filterwarnings("error::mfsolver.InputWarning")
@pytest.mark.parametrize("backend", BACKENDS)
def test_odd_instances_get_valid_plans(backend):
    for seed in range(60):
        instance, *facts = odd(seed)
        result = solve(instance, backend)
        assert result.cost == pytest.approx(makespan_by_hand(result, *facts), abs=0), seed


@pytest.mark.parametrize("backend", BACKENDS[:3])
@pytest.mark.parametrize(("loads", "cost"), [([0.1, 0.2], 1), ([0.1, 0.2000001], 3)])
def test_decimal_loads_share_a_vehicle_if_they_fit(backend, loads, cost):
    rules = {"depots": [(0, 0)], "vehicles": 1, "capacity": 0.3, "open": True, **MAKESPAN}
    instance = Instance.from_trips([(0, 0)] * 2, [(1, 0)] * 2, loads=loads, **rules)
    assert solve(instance, backend).cost == cost


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_load_a_rounding_error_above_the_capacity_is_carried(backend):
    rules = {"depots": [(0, 0)], "vehicles": 1, "loads": 1 + 8e-13, **MAKESPAN}
    assert solve(Instance.from_trips([(0, 0)], [(1, 0)], **rules), backend).cost == 2


@pytest.mark.parametrize("backend", BACKENDS)
def test_mixed_capacities_are_refused_unless_a_row_has_no_vehicles(backend):
    def instance(counts):
        fleet = Fleet([0, 0], count=counts, capacity=[1, 5])
        return Instance.from_trips(
            [(0, 0)], [(1, 0)], depots=[(0, 0)], fleet=fleet, loads=3, **MAKESPAN
        )

    with pytest.raises(UnsupportedError, match="one capacity"):
        solve(instance([1, 1]), backend)
    assert solve(instance([0, 1]), backend).cost == 2


@pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
@pytest.mark.parametrize("backend", BACKENDS)
def test_dead_ends_are_entered_last_and_islands_left_alone(backend):
    # Nodes 0 and 1 are joined both ways. A one-way street leads from 0 to 2, and nothing to 3.
    network = RoadNetwork(range(4), [0, 1, 0], [1, 0, 2], [5, 5, 1])

    def plan(trips, depots):
        rules = {"depots": depots, "vehicles": len(depots), "open": True, **MAKESPAN}
        return solve(Instance.from_trips(*np.transpose(trips), metric=network, **rules), backend)

    assert plan([(0, 2), (1, 0)], depots=[0]).cost == 11
    assert plan([(0, 2), (1, 0)], depots=[3, 0]).cost == 11
    assert plan([(0, 2), (0, 2)], depots=[0]).status in ("no_solution", "infeasible")


def test_with_no_time_for_a_rollout_the_rule_is_named():
    instance = generate_roadmap(50).instance()
    with pytest.warns(InputWarning, match="glf made one"):
        result = solve(instance, "matac", time_limit=1e-9)
    assert [stage.name for stage in result.stages] == ["glf"]
    assert result.cost == solve(instance, "glf").cost


def test_sampling_stops_when_asked_even_if_no_plan_is_found():
    network = RoadNetwork(range(2), [0], [1], [1])
    rules = {"depots": [0], "vehicles": 1, "open": True, **MAKESPAN}
    instance = Instance.from_trips([0] * 9, [1] * 9, metric=network, **rules)
    assert solve(instance, Matac(samples=10**6), time_limit=0.1).seconds < 10
