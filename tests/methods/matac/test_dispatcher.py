"""The shipped policy, one decision at a time."""

import numpy as np
import pytest

import mfsolver
from mfsolver import InputError, Instance, UnsupportedError, read, solve
from mfsolver.generators import generate_roadmap
from tests.io.maps.test_graphml import ring, trips


def test_single_decisions_add_up_to_the_greedy_rollout():
    instance = generate_roadmap(8, seed=5).instance()
    decisions = list(iter(mfsolver.Dispatcher(instance).decide, None))
    assert len(decisions) == 16
    assert max(d.time for d in decisions) == pytest.approx(
        solve(instance, mfsolver.Matac(samples=0)).cost
    )
    loaded = iter(mfsolver.Dispatcher(instance, on_board={3: 1}).decide, None)
    assert [(d.vehicle, d.action) for d in loaded if d.job == 3] == [(1, "dropoff")]


def test_a_reported_delay_moves_the_work_to_another_vehicle():
    """Both vehicles and all pickups are at 0, so the times can be added up by hand."""
    dropoffs = [(3, 0), (0, 3), (-3, 0)]
    rules = {"vehicles": 2, "open": True, "objective": "makespan"}
    instance = Instance.from_trips([(0, 0)] * 3, dropoffs, depots=[(0, 0)], **rules)
    dispatcher = mfsolver.Dispatcher(instance)
    first = dispatcher.decide()
    dispatcher.report(first.vehicle, 100)
    rest = list(iter(dispatcher.decide, None))
    late = [(d.job, d.action, d.time) for d in rest if d.vehicle == first.vehicle]
    assert late == [(first.job, "dropoff", pytest.approx(103))]
    assert [d.time for d in rest if d.vehicle != first.vehicle] == pytest.approx([0, 3, 6, 9])
    for vehicle, time, message in ((2, 1, "no vehicle 2"), (0, -1, "is -1"), (0, np.nan, "is nan")):
        with pytest.raises(InputError, match=message):
            dispatcher.report(vehicle, time)


def test_the_dispatcher_never_sends_a_vehicle_where_no_road_leads():
    rules = {"open": True, "objective": "makespan"}
    instance = read(
        trips(("a", "b"), ("c", "d")), roads=ring(), depots=["e", "a"], vehicles=2, **rules
    )
    assert {d.vehicle for d in iter(mfsolver.Dispatcher(instance).decide, None)} == {1}
    stuck = read(trips(("a", "e"), ("c", "e")), roads=ring(), depots=["a"], vehicles=1, **rules)
    with pytest.raises(UnsupportedError, match="no road"):
        list(iter(mfsolver.Dispatcher(stuck).decide, None))


@pytest.mark.filterwarnings("ignore:The depot")
@pytest.mark.parametrize("each", [3, 20, 200])
def test_vehicles_keep_their_numbers_in_a_fleet_far_larger_than_the_work(each):
    """There are so many vehicles at each of two depots, and the job is at the second."""
    rules = {"depots": [(0, 0), (90, 0)], "open": True, "objective": "makespan"}
    instance = Instance.from_trips([(90, 0)], [(91, 0)], vehicles=2 * each, **rules)
    dispatcher = mfsolver.Dispatcher(instance)
    last = 2 * each - 1
    dispatcher.report(last, 0)
    pickup = dispatcher.decide()
    assert pickup.vehicle >= each
    dispatcher.report(pickup.vehicle, 10)
    assert dispatcher.decide().time == pytest.approx(11)

    for vehicle, time in ((each - 1, 91), (last, 1)):
        (dropoff,) = iter(
            mfsolver.Dispatcher(instance, on_board={pickup.job: vehicle}).decide, None
        )
        assert (dropoff.vehicle, dropoff.time) == (vehicle, pytest.approx(time))
    with pytest.raises(InputError, match=f"no vehicle {last + 1}"):
        dispatcher.report(last + 1, 0)


@pytest.mark.parametrize("vehicle", [-1, 0.5, np.nan, "0", None, 3, 10**30])
def test_a_vehicle_that_the_fleet_lacks_is_named(vehicle):
    """With an endless row the rows take turns, so number 3 would be the second row's second."""
    fleet = mfsolver.Fleet([0, 0], count=[np.inf, 1])
    rules = {"depots": [(0, 0)], "fleet": fleet, "objective": "makespan"}
    instance = Instance.from_trips([(0, 0)], [(1, 0)], **rules)
    assert mfsolver.Dispatcher(instance, on_board={1: 4}).decide().vehicle == 4
    with pytest.raises(InputError, match="There is no vehicle"):
        mfsolver.Dispatcher(instance, on_board={1: vehicle})
