"""Quick proofs that an instance has no plan, so that no search has to time out on it."""

import math

import numpy as np

from mfsolver.evaluation.unservable import UNREACHABLE, unservable
from mfsolver.model import Deliveries, Instance
from mfsolver.model.tolerance import exceeds

_DEPOTS_NAMED = 5  # At most, in a message.


def why_infeasible(instance: Instance) -> str | None:
    """Why no plan can exist and what would fix it, or ``None`` if no such proof is found."""
    return _why_unservable(instance) or why_fleet_is_short(instance)


def why_fleet_is_short(instance: Instance) -> str | None:
    """Like :func:`why_infeasible`, from the totals of the jobs and the fleet alone."""
    if not instance.num_jobs:
        return None
    if not instance.fleet.count.any():
        return f"There are {instance.num_jobs:,} jobs and no vehicles. Add some to the fleet."
    return _why_too_many_jobs(instance) or _why_too_much_load(instance)


def _why_unservable(instance: Instance) -> str | None:
    if not instance.num_jobs:
        return None
    reasons = unservable(instance)
    if not reasons:
        return None
    num_unreachable = list(reasons.values()).count(UNREACHABLE)
    if instance.num_jobs > 1 and num_unreachable == instance.num_jobs:
        nodes = instance.metric.describe(np.unique(instance.fleet.start))["node"][:_DEPOTS_NAMED]
        return (
            f"Every job is unreachable from the depot at node {', '.join(map(str, nodes))}, or "
            "has no road back. Choose another --depot."
        )
    job = min(reasons)
    message = f"Job {instance.jobs.ids.item(job)} cannot be served: {reasons[job]}."
    if len(reasons) > 1:
        message += f" {len(reasons) - 1:,} more cannot be served either."
    return f"{message} Change the job or the limit, or give --allow-unserved."


def _why_too_many_jobs(instance: Instance) -> str | None:
    num_jobs, fleet = instance.num_jobs, instance.fleet
    is_present = fleet.count > 0  # No vehicles times no limit would be NaN.
    room = (fleet.count[is_present] * fleet.max_jobs[is_present]).sum()
    if room >= num_jobs:
        return None
    num_vehicles = fleet.count.sum()
    num_missing = math.ceil((num_jobs - room) / fleet.max_jobs[is_present].max())
    what = "--vehicles" if fleet.ids is None else "the vehicles"
    return (
        f"The fleet has room for {room:,.0f} of the {num_jobs:,} jobs. Raise {what} to "
        f"{num_vehicles + num_missing:.0f}, or --max-jobs to {math.ceil(num_jobs / num_vehicles)}."
    )


def _why_too_much_load(instance: Instance) -> str | None:
    jobs, fleet = instance.jobs, instance.fleet
    if not isinstance(jobs, Deliveries):  # Shipments can use the same room one after another.
        return None
    can_carry = (fleet.count > 0) & (fleet.capacity > 0)
    room = (fleet.count[can_carry] * fleet.capacity[can_carry]).sum()
    if not exceeds(jobs.load.sum(), room):
        return None
    return (
        f"The fleet has room for a load of {room:.15g}, but the deliveries come to "
        f"{jobs.load.sum():.15g}. Add vehicles, or raise the capacity."
    )
