"""Results for routes that a test spells out, so that nothing is solved or compiled."""

from mfsolver import Result, Solution, Status, evaluate


def result_for(instance, routes, vehicle_types=0, **fields):
    plan = Solution.from_routes(instance, routes, vehicle_types)
    status = Status.PARTIAL if instance.unserved else Status.FEASIBLE
    return Result(instance, status, solution=plan, evaluation=evaluate(instance, plan), **fields)


def in_input_order(instance, jobs_a_route=15):
    rows = instance.jobs.rows.tolist()
    routes = [rows[first : first + jobs_a_route] for first in range(0, len(rows), jobs_a_route)]
    return result_for(instance, routes)
