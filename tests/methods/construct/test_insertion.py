"""Insertion, against trying every place for a job and evaluating each plan in full."""

import math

import numpy as np
import pytest

from mfsolver import evaluate
from mfsolver.kernels.packed import PackedRoutes
from mfsolver.methods.construct import insertion
from mfsolver.model.routes import Routes
from tests.interpreted import interpreted
from tests.methods.anneal.limits_cases import FLEETS, NUM_JOBS, Case, as_lists

SERVED = [name for name in FLEETS if name != "too few vehicles"]


def least_added(case, job):
    """The least that `job` adds to the price, in any route or on any free vehicle."""
    prices, added = case.links.prices, [math.inf]
    for route, row in zip(case.routes, case.rows, strict=True):
        for at in range(int(case.locked[route].sum()), len(route) + 1):
            longer = [*route[:at], job, *route[at:]]
            added.append(case.price(longer, row, prices) - case.price(route, row, prices))
    for row, count in enumerate(case.links.counts):
        if case.rows.count(row) < count:
            added.append(case.price([job], row, prices))
    return min(added)


def complete(case, kernel=insertion.complete_routes, tables=None, reach=insertion.ANYWHERE):
    links = case.links
    arguments = (case.packed(), np.arange(NUM_JOBS), links.counts.copy(), reach)
    packed = kernel(tables or links.tables, links.prices, *arguments)
    return as_lists(packed), packed.rows.tolist()


@pytest.mark.parametrize("name", SERVED)
def test_a_loose_job_goes_where_it_adds_least(name):
    case = Case(name)
    prices, full, rows = case.links.prices, case.routes, case.rows
    for job in np.flatnonzero(~case.locked)[::2]:
        rest = [[other for other in route if other != job] for route in full]
        case.routes = [route for route in rest if route]
        case.rows = [row for route, row in zip(rest, rows, strict=True) if route]
        before = case.total(case.routes, prices)
        if before < math.inf:  # On a matrix, a route may grow by losing a job.
            routes, new_rows = complete(case)
            added = case.total(routes, prices, new_rows) - before
            assert added == pytest.approx(least_added(case, job))


@pytest.mark.parametrize("name", FLEETS)
def test_all_sums_are_right_after_many_insertions(name, monkeypatch):
    case = Case(name)
    case.routes = [route[:2] for route in case.routes]
    source, seen = interpreted(insertion), []
    pack_links = source.terms.pack_links

    def noting(linked, num_jobs):
        seen.append(linked)
        return pack_links(linked, num_jobs)

    monkeypatch.setattr(source.terms, "pack_links", noting)
    compiled = complete(case)
    case.routes, case.rows = complete(case, source.complete_routes, case.interpreted_tables())
    assert (case.routes, case.rows) == compiled
    for index, row in enumerate(case.rows):
        if row != case.stand_in:
            case.check_sums(seen[0], index, case.links.prices)


@pytest.mark.parametrize("reach", [insertion.ANYWHERE, insertion.NEWEST_ROUTE, 2])
@pytest.mark.parametrize("name", FLEETS)
def test_one_route_of_all_jobs_is_made_feasible(name, reach):
    case = Case(name)
    locked = [job for job in case.routes[0] if case.locked[job]]
    case.routes = [locked + np.flatnonzero(~case.locked).tolist()]
    case.rows = [0]
    routes, rows = complete(case, reach=reach)
    assert sorted(job for route in routes for job in route) == list(range(NUM_JOBS))
    assert routes[0][: len(locked)] == locked

    case.routes, case.rows = routes, rows
    verdict = evaluate(case.instance, case.packed().unpacked().solution(case.instance))
    assert [violation.kind for violation in verdict.violations] == (
        ["missing"] * 4 if name == "too few vehicles" else []
    )


def test_locked_jobs_stay_although_they_break_a_limit():
    case = Case("max jobs")
    case.links.tasks["is_locked"][:6] = True
    given = Routes(np.arange(NUM_JOBS), np.array([0, NUM_JOBS]))
    assert as_lists(PackedRoutes.of(case.links.completed(given)))[0] == list(range(6))
