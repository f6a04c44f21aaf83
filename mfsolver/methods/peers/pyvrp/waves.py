"""Improves a large plan in waves. Each wave splits it into new groups, and searches every one."""

import numpy as np

from mfsolver.kernels.space import Space
from mfsolver.methods.peers import groups
from mfsolver.methods.peers.groups import Group
from mfsolver.methods.peers.pyvrp import lanes
from mfsolver.methods.peers.pyvrp.search import PyvrpSearch, heat_for
from mfsolver.model import Solution
from mfsolver.runtime.run import Run

# Rules of thumb. More waves let jobs cross more borders, and each costs every group's set-up, so
# their number grows with the square root of the iterations for each job.
_WAVES_AT_ONE_ITERATION, _MAX_WAVES = 2.5, 200
_AGEING = 0.3  # What is left of the first wave's heat by the end.


def search_in_waves(plan: Solution, run: Run) -> None:
    """Offers the run the plan after each wave. It keeps to the jobs that ``plan`` has."""
    instance = run.instance
    expected_per_job = lanes.expected_iterations(run) * run.lanes / instance.num_jobs
    num_waves = int(np.clip(_WAVES_AT_ONE_ITERATION * expected_per_job**0.5, 1, _MAX_WAVES))
    usual_per_job = lanes.usual_iterations(instance) * run.lanes / instance.num_jobs / num_waves
    space = Space.of(instance)
    midpoints = (space.chart[space.pickups] + space.chart[space.dropoffs]) / 2

    for wave in range(num_waves):
        if run.should_stop(wave / num_waves):
            return
        is_by_stretch = groups.has_free_stretches(instance, plan)
        if is_by_stretch:
            parts = groups.groups_of_stretches(instance, plan, run.rng)
        else:
            parts = groups.groups_of_routes(instance, plan, midpoints, run.rng)
        heat = heat_for(expected_per_job) * _AGEING ** (wave / num_waves)
        with run.sharing_time(1 / (num_waves - wave)):
            better = groups.joined(_improved(parts, heat, usual_per_job, run))
        if is_by_stretch:  # The stretches follow each other, and so form the same routes again.
            better = Solution(better.stops, plan.offsets, plan.vehicle_types)
        plan = better
        run.offer(plan)


def _improved(parts: list[Group], heat: float, usual_per_job: float, run: Run) -> list[Solution]:
    """Each group's best plan. The largest go first, so that the lanes end together."""
    seeds = lanes.draw_seeds(run, len(parts))
    order = np.argsort([-len(group.jobs) for group in parts], kind="stable")
    queue = [parts[index] for index in order]
    shares = _shares_of_time([len(group.jobs) for group in queue], run.lanes)

    def improve(turn: int) -> Solution:
        group = queue[turn]
        if run.should_stop() or len(group.start.stops) > groups.MAX_STOPS:
            return group.lifted(group.start)
        budget = run.budget(usual_per_job * len(group.jobs), shares[turn])
        search = PyvrpSearch.of(group.instance, group.start, seeds[turn])
        search.anneal(heat, budget, stop=lambda: run.stopped)
        return group.lifted(search.plan() or group.start)

    plans = lanes.on_threads(run, improve, len(queue))
    return [plans[turn] for turn in np.argsort(order)]


def _shares_of_time(sizes: list[int], num_lanes: int) -> list[float]:
    """For groups that take turns: each one's share of the time that is left when it begins."""
    shares, jobs_left = [], sum(sizes)
    for turn, size in enumerate(sizes):
        is_last_in_lane = len(sizes) - turn <= num_lanes
        shares.append(1.0 if is_last_in_lane else min(size * num_lanes / jobs_left, 1.0))
        jobs_left -= size
    return shares
