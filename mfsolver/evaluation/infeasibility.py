"""Quick proofs that an instance has no plan, so that no search has to time out on it."""

import math

import numpy as np

from mfsolver.evaluation.violations import exceeds
from mfsolver.model import Instance


def why_infeasible(instance: Instance) -> str | None:
    """Why no plan can exist and what would fix it, or ``None`` if no such proof is found."""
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
        return (
            f"The fleet has room for {room:,.0f} jobs, but there are {len(jobs):,}. Raise "
            f"--vehicles to {num_vehicles + math.ceil((len(jobs) - room) / longest):.0f}, or "
            f"--max-jobs to {math.ceil(len(jobs) / num_vehicles)}."
        )
    largest = np.asarray(fleet.capacity[present].max())
    if len(heavy := exceeds(jobs.load, largest)):
        return (
            f"Job {jobs.ids[heavy[0]]} has a load of {jobs.load[heavy[0]]:g}, and no vehicle "
            f"carries more than {largest:g}. Split the job or raise the capacity."
        )
    return None
