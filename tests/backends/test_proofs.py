"""Proofs and scales on the inputs that once misled them. `test_differential` has the rest."""

import threading
from dataclasses import replace

import numpy as np
import pandas
import pytest
import pyvrp

from mfsolver import (
    Deliveries,
    Feature,
    Fleet,
    Instance,
    InternalError,
    Matrix,
    Plane,
    PluginError,
    Shipments,
    Solution,
    evaluate,
    read,
    solve,
)
from mfsolver.methods.bounds.links import LinkBounds
from tests.helpers import optimum, uniform

pytestmark = pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")


@pytest.mark.parametrize("backend", ["auto", "pyvrp", "ortools"])
@pytest.mark.parametrize("forbidden", [99_999, 2**31 - 1, 2**44, 1e30])
def test_a_forbidden_leg_does_not_blur_the_others(backend, forbidden):
    rng = np.random.default_rng(0)
    distances = rng.uniform(0.01, 1, (7, 7)) * (1 - np.eye(7))
    plain = Instance(Matrix(distances), Deliveries(range(1, 7)), Fleet(count=1, capacity=9))
    best = solve(plain, "exact")
    first, second = best.routes[0][:2]
    distances[second + 1, first + 1] = forbidden  # The best tour does not drive that way.
    assert solve(replace(plain, metric=Matrix(distances)), backend).cost == pytest.approx(best.cost)


def test_forbidden_legs_do_not_blur_the_links_of_trips():
    instance = uniform(6, max_jobs=3)
    distances = instance.metric.block(np.arange(13), np.arange(13))
    distances[[2, 4, 6], [5, 7, 9]] = 2**44
    instance = replace(instance, metric=Matrix(distances))
    result = solve(instance, "mfvrp")
    assert result.cost == pytest.approx(optimum(instance))
    assert 0.9 * result.cost < result.lower_bound <= result.cost


def test_a_model_with_edges_left_out_costs_what_pyvrp_finds():
    model, rng = pyvrp.Model(), np.random.default_rng(1)
    places = [model.add_location(*point) for point in rng.integers(100, size=(9, 2)).tolist()]
    model.add_depot(places[0])
    model.add_vehicle_type(3, capacity=4)
    for place in places[1:]:
        model.add_client(place, delivery=1)
    for tail in places:
        for head in places:
            if tail is places[0] or head is places[0] or rng.random() < 0.4:
                model.add_edge(tail, head, int(abs(tail.x - head.x) + abs(tail.y - head.y)))
    theirs = model.solve(pyvrp.stop.MaxIterations(1000), display=False)
    assert solve(model).cost == theirs.cost()


@pytest.mark.parametrize("backend", ["auto", "pyvrp", "ortools", "exact"])
@pytest.mark.parametrize(
    ("loads", "capacity", "cost"),
    [
        ([0.1, 0.2], 0.3, 20),
        ([1 / 3] * 3, 1, 20),
        ([2 / 7, 5 / 7], 1, 20),
        ([np.pi, np.e], np.pi, 40),
        ([6e-15, 6e-15], 1e-14, 40),
        ([5e10, 5e10 + 1], 1e11, 40),
    ],
)
def test_loads_fit_exactly_if_they_add_up(backend, loads, capacity, cost):
    ends = np.repeat([[(0, 0)], [(10, 0)]], len(loads), axis=1)
    instance = Instance.from_trips(*ends, depots=[(0, 0)], loads=loads, capacity=capacity)
    assert solve(instance, backend).cost == cost


def test_a_clock_in_unix_time_forgives_rounding_and_no_more():
    def is_feasible(latest):
        jobs = Deliveries([1, 2], latest=[[np.inf], [1.7e9 + latest]])
        fleet = Fleet(capacity=2, earliest=1.7e9, max_duration=0.6)
        instance = Instance(Plane([(0, 0), (0.1, 0), (0.3, 0)]), jobs, fleet)
        return evaluate(instance, Solution([0, 1], [0, 2])).feasible

    assert is_feasible(0.3)
    assert not is_feasible(0.29)


def test_a_deadline_that_stands_for_never_leaves_the_others_sharp():
    jobs = Deliveries([1, 2], latest=[[1e15], [0.31]])
    fleet = Fleet(count=1, capacity=2, earliest=0)
    instance = Instance(Plane([(0, 0), (-0.01, 0), (0.3, 0)]), jobs, fleet)
    assert solve(instance, "pyvrp").routes == solve(instance, "ortools").routes == [[1, 0]]


def test_the_least_makespan_proves_nothing_about_vehicles():
    instance = uniform(2, vehicles=2, objective="makespan")
    result = solve(instance)
    assert (result.status, result.num_vehicles, result.min_vehicles) == ("optimal", 2, None)


def test_a_job_that_is_in_time_only_by_way_of_another_is_served():
    metric = Matrix([[0, 5, 70], [5, 0, 5], [5, 5, 0]])
    fleet = Fleet(count=1, capacity=2, earliest=0)
    instance = Instance(metric, Deliveries([1, 2], latest=[[99], [10]]), fleet)
    assert solve(instance, allow_unserved=True).routes == [[0, 1]]
    sooner = replace(instance, jobs=Deliveries([1, 2], latest=[[99], [9]]))
    assert solve(sooner, allow_unserved=True).unserved == [
        (2, "it cannot begin before 10, and must by 9")
    ]


def test_a_reason_is_true_of_every_vehicle():
    fleet = Fleet([0, 1], capacity=[9, 1], earliest=0)
    instance = Instance(Plane([(0, 0), (50, 0)]), Deliveries([1], load=2, latest=5), fleet)
    assert "each vehicle lacks the capacity or the time to get there" in solve(instance).message


def test_simultaneous_trips_can_follow_each_other_against_their_rows():
    metric = Matrix([[0, 1, 1], [1, 0, 9], [1, 0, 0]])
    jobs = Shipments([(1, 1), (2, 2)], earliest=[5, -np.inf], latest=[5, np.inf])
    result = solve(Instance(metric, jobs, Fleet(), "vehicles"), "mfvrp")
    assert (result.routes, result.min_vehicles) == ([[1, 0]], 1)


def test_a_large_fixed_cost_does_not_make_a_poor_plan_optimal():
    instance = uniform(200, max_jobs=None, fleet=Fleet(count=10, max_jobs=20, fixed_cost=1e9))
    result = solve(instance, "mfvrp", refine="none")
    assert result.status == "feasible"
    assert solve(instance, effort=0.2).cost < result.cost - 1


def test_a_false_bound_from_the_background_is_an_internal_error(monkeypatch):
    def prove_too_much(self, share):
        while not self._run.should_stop():
            threading.Event().wait(0.01)
        threading.Event().wait(0.3)  # Until the last stage is over.
        self._run.prove(1e6)

    monkeypatch.setattr(LinkBounds, "by_transport", prove_too_much)
    with pytest.raises(InternalError, match=r"'mfvrp' gave a lower bound.*a bug") as caught:
        solve(uniform(100), time_limit=0.5, threads=2)
    assert (caught.value.result.status, caught.value.result.lower_bound) == ("feasible", None)


@pytest.mark.parametrize(
    ("claim", "message"),
    [(lambda run: run.prove(vehicles=2), "2 vehicles"), (lambda run: run.refute("No."), "No.")],
)
def test_other_false_claims_are_caught_too(claim, message):
    class Boaster:
        name, features = "boaster", frozenset(Feature)

        def solve(self, instance, run):
            claim(run)
            return Solution.from_routes(instance, [[0, 1]])

    with pytest.raises(PluginError, match=f"'boaster'.*{message}"):
        solve(uniform(2), Boaster())


def test_jobs_that_an_earlier_plan_left_out_are_tried_again():
    short = solve(uniform(5, vehicles=1, max_jobs=3), allow_unserved=True).instance
    result = solve(replace(short, fleet=short.fleet.changed(count=2)))
    assert (result.num_jobs, result.unserved) == (5, [])


@pytest.mark.parametrize("backend", ["auto", "pyvrp", "ortools"])
def test_a_limit_on_duration_can_be_met_exactly_in_thirds(backend):
    rules = {"depots": [(0, 0)], "capacity": 2, "speed": 3, "max_duration": 2}
    assert solve(Instance.from_trips([(1, 0), (2, 0)], [(3, 0)] * 2, **rules), backend).cost == 6


def test_auto_ends_with_a_construction_where_whole_numbers_miss_a_tie():
    rules = {"depots": [(0, 0)], "capacity": 2, "max_distance": 2 * np.sqrt(2)}
    result = solve(Instance.from_trips([(0, 0)] * 2, [(1, 1)] * 2, **rules))
    assert (result.num_jobs, result.stages[-1].name) == (2, "savings")


def test_loads_in_single_precision_are_the_decimals_that_were_meant():
    loads = np.float32([0.1, 0.2])
    frame = pandas.DataFrame({"pickup_x": 0, "pickup_y": 0, "dropoff_x": 10, "load": loads})
    from_frame = read(frame.assign(dropoff_y=0), capacity=0.3)
    from_arrays = Instance.from_trips([(0, 0)] * 2, [(10, 0)] * 2, loads=loads, capacity=0.3)
    assert solve(from_frame).cost == solve(from_arrays).cost == 20
