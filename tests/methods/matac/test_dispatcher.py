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
