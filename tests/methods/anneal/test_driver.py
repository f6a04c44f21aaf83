"""How the annealer spends a budget, and what both annealers' cycles share."""

from types import SimpleNamespace

import numpy as np
import pytest

from mfsolver import Run, evaluate, solve
from mfsolver.kernels.packed import PackedRoutes
from mfsolver.methods.anneal import driver
from mfsolver.methods.anneal.parts import deal_out
from mfsolver.methods.anneal.plain.repair import cut_to_limits
from mfsolver.methods.anneal.schedule import COOL, FIRM, LOOSE, PASSES_PER_ROUND, SOFT_SHARE
from mfsolver.model.arrays import offsets_of
from mfsolver.model.route_limits import RouteLimits
from mfsolver.model.routes import Routes
from mfsolver.runtime.stopping import StopReason
from tests.helpers import uniform
from tests.methods.anneal.limits_cases import as_lists


@pytest.fixture
def clock(monkeypatch):
    """A clock that only the test moves."""
    state = SimpleNamespace(now=0.0)
    monkeypatch.setattr("mfsolver.runtime.clock.now", lambda: state.now)
    return state


class Recorder:
    """An annealer that changes nothing, and whose cycles score better with `favourite`."""

    seconds_per_swap = driver.PLAIN_SECONDS_PER_SWAP

    def __init__(self, num_jobs, favourite=None, on_step=None):
        self.start = Routes(np.arange(num_jobs), np.arange(0, num_jobs + 1, 10))
        self.num_routes = num_jobs // 10
        self.favourite, self.on_step, self.cycles = favourite, on_step, []

    def cycle(self, regime, start, seed):
        self.cycles.append(RecordedCycle(self, regime))
        return self.cycles[-1]

    def score(self, routes):
        return (1,) if routes is self.start else (0,)


class RecordedCycle:
    def __init__(self, recorder, regime):
        self.recorder, self.regime = recorder, regime
        self.progress, self.passes = [], 0

    def advance(self, progress, num_rounds, num_parts, gather):
        self.progress.append(progress)
        self.passes += num_rounds * PASSES_PER_ROUND
        if self.recorder.on_step:
            self.recorder.on_step()

    def finish(self):
        start = self.recorder.start
        return Routes(*start) if self.regime is self.recorder.favourite else start


@pytest.mark.parametrize("effort", [0.1, 1, 30])
def test_an_effort_is_spent_in_full_on_cycles_that_cool_down(effort):
    recorder = Recorder(5000)
    driver.run_cycles(recorder, Run(uniform(5000), effort=effort))
    assert sum(cycle.passes for cycle in recorder.cycles) == pytest.approx(effort * 40_000, 0.01)
    for cycle in recorder.cycles:
        assert cycle.progress == sorted(cycle.progress)
        assert cycle.progress[0] == 0 and 0.97 < cycle.progress[-1] < 1


def test_the_regime_with_the_better_probe_goes_on():
    recorder = Recorder(5000, favourite=FIRM)
    driver.run_cycles(recorder, Run(uniform(5000)))
    assert [cycle.regime for cycle in recorder.cycles] == [LOOSE, FIRM, FIRM]


def test_a_short_run_does_not_melt_the_users_plan():
    recorder = Recorder(5000)
    driver.run_cycles(recorder, Run(uniform(5000), effort=0.1, has_initial=True))
    assert [cycle.regime for cycle in recorder.cycles] == [COOL]


def test_under_a_time_limit_the_clock_cools_the_cycle(clock):
    def tick():
        clock.now += 0.01

    recorder = Recorder(5000, on_step=tick)
    driver.run_cycles(recorder, Run(uniform(5000), time_limit=10))
    assert 9.5 < clock.now < 10.02
    assert all(cycle.progress[-1] > 0.97 for cycle in recorder.cycles)


def test_a_stopped_cycle_hurries_through_its_hard_phase(clock):
    run = Run(uniform(5000), effort=0.1)

    def stop():
        clock.now += 0.01
        run.stop(StopReason.CALLBACK)

    recorder = Recorder(5000, on_step=stop)
    driver.run_cycles(recorder, run)
    (cycle,) = recorder.cycles
    assert SOFT_SHARE < cycle.progress[-1] < 1
    assert clock.now < 0.5


@pytest.mark.parametrize("options", [{}, {"max_distance": 20}], ids=["plain", "limits"])
def test_the_plan_of_an_effort_does_not_depend_on_the_threads(options):
    instance = uniform(3000, **options)  # Enough for two parts.
    one, three = (solve(instance, "anneal", effort=0.01, threads=count) for count in (1, 3))
    assert np.array_equal(one.solution.stops, three.solution.stops)


def test_a_spring_gives_way_to_a_penalty_as_the_temperature_falls():
    phases = [LOOSE.phase(progress, 15) for progress in np.linspace(0, 1, 50)]
    soft, hard = phases[:40], phases[40:]
    assert all(phase.is_soft and phase.stiffness > 0 and phase.penalty == 0 for phase in soft)
    assert all(not phase.is_soft and phase.stiffness == 0 and phase.penalty > 0 for phase in hard)
    assert (np.diff([phase.temperature for phase in phases]) < 0).all()
    assert phases[-1].temperature == 0


@pytest.mark.parametrize("num_parts", [1, 2, 3])
def test_dealing_out_loses_no_route_and_no_merge(num_parts):
    routes = PackedRoutes.of(Routes(np.arange(10), offsets_of([1, 2, 3, 4]), np.arange(4)))
    routes = routes.with_idle(np.array([7]))
    parts = deal_out(routes, 5, num_parts, np.random.default_rng(0))
    dealt = [
        pair for part in parts for pair in zip(part.routes.rows, as_lists(part.routes), strict=True)
    ]
    assert sorted(dealt) == [(0, [0]), (1, [1, 2]), (2, [3, 4, 5]), (3, [6, 7, 8, 9]), (7, [])]
    assert sum(part.merges for part in parts) == 5
    assert len({part.seed for part in parts}) == num_parts


@pytest.mark.parametrize("sizes", [[12], [7, 1, 4], [5, 5, 1, 1]])
def test_overfull_routes_are_cut_without_a_vehicle_too_many(sizes):
    instance = uniform(12, max_jobs=4)
    routes = cut_to_limits(Routes(np.arange(12), offsets_of(sizes)), RouteLimits.of(instance))
    verdict = evaluate(instance, routes.solution(instance))
    assert verdict.feasible
    assert verdict.num_vehicles == max(len(sizes), 3)
