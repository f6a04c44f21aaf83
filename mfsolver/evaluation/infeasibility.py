"""Quick proofs that an instance has no plan, so that no search has to time out on it."""

import math

import numpy as np

from mfsolver.evaluation.unservable import unservable
from mfsolver.model import Instance
from mfsolver.model.tolerance import exceeds


def why_infeasible(instance: Instance) -> str | None:
    """Why no plan can exist and what would fix it, or ``None`` if no such proof is found."""
    return _why_unservable(instance) or why_fleet_is_short(instance)


def _why_unservable(instance: Instance) -> str | None:
    if not instance.num_jobs or not (hopeless := unservable(instance)):
        return None
    job, reason = next(iter(hopeless.items()))
    num_unreachable = sum(why.startswith("it is unreachable") for why in hopeless.values())
    if num_unreachable == instance.num_jobs > 1:
        nodes = instance.metric.describe(np.unique(instance.fleet.start))["node"][:5]
        return (
            f"Every job is unreachable from the depot at node {', '.join(map(str, nodes))}, or "
            "has no road back. Choose another --depot."
        )
    message = f"Job {instance.jobs.ids.item(job)} cannot be served: {reason}."
    if len(hopeless) > 1:
        message += f" {len(hopeless) - 1:,} more cannot be served either."
    return f"{message} Change the job or the limit, or give --allow-unserved."


def why_fleet_is_short(instance: Instance) -> str | None:
    """Like :func:`why_infeasible`, from the totals of the jobs and the fleet alone."""
    jobs, fleet = instance.jobs, instance.fleet
    present = fleet.count > 0
    num_vehicles = fleet.count.sum()
    if not len(jobs):
        return None
    if not num_vehicles:
        return f"There are {len(jobs):,} jobs and no vehicles. Add some to the fleet."
    room = (fleet.count[present] * fleet.max_jobs[present]).sum()
    if room < len(jobs):
        longest = fleet.max_jobs[present].max()
        enough = num_vehicles + math.ceil((len(jobs) - room) / longest)
        return (
            f"The fleet has room for {room:,.0f} of the {len(jobs):,} jobs. Raise "
            f"{'--vehicles' if fleet.ids is None else 'the vehicles'} to {enough:.0f}, or "
            f"--max-jobs to {math.ceil(len(jobs) / num_vehicles)}."
        )
    present &= fleet.capacity > 0
    space = (fleet.count[present] * fleet.capacity[present]).sum()
    if jobs.stops_per_job == 1 and exceeds(jobs.load.sum(), space):
        return (
            f"The fleet has room for a load of {space:.15g}, but the deliveries come to "
            f"{jobs.load.sum():.15g}. Add vehicles, or raise the capacity."
        )
    return None
