"""Spends a run on PyVRP: one search on each core for a small instance, groups for a large one."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import TypeVar

import numpy as np

from mfsolver.methods.peers import groups
from mfsolver.methods.peers.nodes import nodes_per_job
from mfsolver.methods.peers.pyvrp_model import PyvrpModel
from mfsolver.methods.peers.pyvrp_search import Search
from mfsolver.model import Instance, Objective, Solution
from mfsolver.runtime import clock
from mfsolver.runtime.progress import PROGRESS_INTERVAL
from mfsolver.runtime.run import Run
from mfsolver.runtime.stopping import StopReason

T = TypeVar("T")

GROUP_JOBS = 200
_HEAT = 1.0  # The first temperature, in mean legs,
_AGEING = 0.3  # and what is left of it in the last wave.
_SECONDS_PER_ITERATION = 5e-4  # Rough. It only chooses the temperature and the number of waves.
_FLEET_SHARE = 0.4  # Of the budget, for taking routes away when vehicles come first.


def search_with_pyvrp(start: Solution | None, run: Run, can_start_cold: bool) -> None:
    """Offers the run what PyVRP makes of ``start``, which may lack jobs, or of the run's draft."""
    # PyVRP keeps to the jobs of its start, so it must look for a plan with all of them first.
    if start is None or (run.may_serve_more and (run.draft or can_start_cold)):
        _search(run.instance, run.draft, run)
        if not run.num_left_out or run.should_stop():
            return
    if start is not None and start.num_routes:
        _search(run.instance, start, run)


def _search(instance: Instance, start: Solution | None, run: Run) -> None:
    """Offers the run what PyVRP makes of ``start``, which may use too many vehicles."""
    with ThreadPoolExecutor(run.threads) as pool:
        driver = _Driver(instance, run, pool)
        try:
            served = 0 if start is None else len(start.stops) // instance.jobs.stops_per_job
            if start and served and (served < instance.num_jobs or served > groups.GROUPS_FROM):
                driver.in_groups(start)
            else:
                driver.whole(start)
        except BaseException:
            run.stop(StopReason.FAILURE)  # Or the pool would wait for the workers' whole budget.
            raise


class _Driver:
    def __init__(self, instance: Instance, run: Run, pool: ThreadPoolExecutor) -> None:
        self.instance, self.run, self.pool = instance, run, pool
        # Without a time limit the split must not depend on the machine, or the plan would.
        self.lanes = run.threads if run.is_timed else 2
        size = instance.num_jobs
        self.iterations = run.effort * min(100 * size, 6000 + 8 * size, 2 * size + 60_000)
        self.iterations /= nodes_per_job(instance) ** 2
        if run.is_timed:
            self.iterations = run.remaining / _SECONDS_PER_ITERATION

    def whole(self, start: Solution | None) -> None:
        start = start and start.within(self.instance.fleet)  # PyVRP inserts what this leaves out.
        model, seeds = PyvrpModel(self.instance), self._seeds(self.lanes)
        searches: dict[int, Search] = {}

        def plans() -> list[Solution]:
            found = [(one.model, one.best) for _, one in sorted(searches.items())]
            return [model.from_peer(best) for model, best in found if best]

        def lane(index: int) -> None:
            searches[index] = Search(model, start, seeds[index])
            if self.instance.objective is Objective.VEHICLES:
                for fewer in self._with_fewer_vehicles(searches[index], seeds[index]):
                    searches[index] = fewer
            searches[index].anneal(self._heat(self.lanes), self._budget(self.iterations, 1))

        self._wait([self.pool.submit(lane, index) for index in range(self.lanes)], plans)
        for plan in plans():
            self.run.offer(plan)

    def in_groups(self, plan: Solution) -> None:
        from mfsolver.kernels.space import Space

        instance, run, space = self.instance, self.run, Space.of(self.instance)
        chart = (space.chart[space.pickups] + space.chart[space.dropoffs]) / 2
        per_job = self.iterations * self.lanes / instance.num_jobs
        num_waves = int(np.clip(2.5 * per_job**0.5, 1, 200))
        for wave in range(num_waves):
            if run.should_stop(wave / num_waves):
                return
            by_stretch = groups.has_free_stretches(instance, plan, GROUP_JOBS)
            if by_stretch:
                parts = groups.stretches(instance, plan, GROUP_JOBS, run.rng)
            else:
                parts = groups.split(instance, plan, chart, GROUP_JOBS, run.rng)
            with run.sharing_time(1 / (num_waves - wave)):
                results = self._wave(parts, per_job / num_waves, wave / num_waves)
            better = groups.joined(results)
            plan = (
                Solution(better.stops, plan.offsets, plan.vehicle_types) if by_stretch else better
            )
            run.offer(plan)

    def _wave(self, parts: list[groups.Group], per_job: float, age: float) -> list[Solution]:
        seeds, heat = (
            self._seeds(len(parts)),
            self._heat(1) * _AGEING**age,
        )
        order = sorted(range(len(parts)), key=lambda index: -len(parts[index].jobs))
        left = np.cumsum([len(parts[index].jobs) for index in order][::-1])[::-1]

        def improve(turn: int) -> Solution:
            group = parts[order[turn]]
            if self.run.should_stop() or len(group.start.stops) > groups.MAX_STOPS:
                return group.lifted(group.start)
            turns_left = math.ceil((len(parts) - turn) / self.lanes)
            share = 1 if turns_left == 1 else len(group.jobs) * self.lanes / left[turn]
            budget = self._budget(per_job * len(group.jobs), min(share, 1))
            one = Search(PyvrpModel(group.instance), group.start, seeds[turn])
            one.anneal(heat, budget)
            return group.lifted(one.model.from_peer(one.best) if one.best else group.start)

        results = self._wait([self.pool.submit(improve, turn) for turn in range(len(parts))])
        return [results[turn] for turn in np.argsort(order)]

    def _with_fewer_vehicles(self, one: Search, seed: int) -> Iterator[Search]:
        """Local search rarely empties a route, so the shortest is taken away while that works."""
        budget, used = self._budget(_FLEET_SHARE * self.iterations, _FLEET_SHARE), 0

        def until_feasible(trial: Search) -> None:
            def progress(done: int) -> float:
                nonlocal used
                used += 1
                return 1 if (trial.best and done > 50) or budget(used) >= 1 else 0

            trial.anneal(_HEAT, progress)

        until_feasible(one)
        while one.best and one.best.num_routes() > 1 and budget(used) < 1:
            plan = one.model.from_peer(one.best)
            count = np.bincount(plan.vehicle_types, minlength=self.instance.fleet.num_types)
            count[plan.vehicle_types[np.diff(plan.offsets).argmin()]] -= 1
            fewer = replace(self.instance, fleet=replace(self.instance.fleet, count=count))
            trial = Search(PyvrpModel(fewer), plan.within(fewer.fleet), seed)
            until_feasible(trial)
            if trial.best:
                yield (one := trial)

    def _heat(self, repeats: int) -> float:
        """The fewer iterations each job gets, the less disorder can be repaired."""
        per_job = self.iterations * self.lanes / repeats / self.instance.num_jobs
        return _HEAT * min(per_job / 100, 1) ** 0.5

    def _budget(self, iterations: float, share: float) -> Callable[[int], float]:
        """How much is used of ``share`` of the time left now, or else of the iterations."""
        run, started = self.run, clock.now()
        seconds = max(share * run.remaining, 1e-9)
        if run.is_timed:
            return lambda _: 1 if run.stopped else (clock.now() - started) / seconds
        return lambda done: 1 if run.stopped else done / iterations

    def _wait(self, futures: list["Future[T]"], plans: Callable[[], list] = list) -> list[T]:
        while wait(futures, PROGRESS_INTERVAL).not_done:
            self.run.show(plans)
            self.run.should_stop()
        return [future.result() for future in futures]

    def _seeds(self, count: int) -> list[int]:
        return self.run.rng.integers(2**32, size=count).tolist()
