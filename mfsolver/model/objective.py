"""What a plan minimises, and how a search that has one number to minimise puts vehicles first."""

from enum import StrEnum

# A search changes a few legs at a time, so a vehicle need outweigh only so many. More would leave
# the peers' penalties and whole numbers no room to tell distances apart.
LEGS_AT_STAKE = 20


class Objective(StrEnum):
    """What a plan minimises."""

    DISTANCE = "distance"
    VEHICLES = "vehicles"  # The number of vehicles first, then distance.
    MAKESPAN = "makespan"  # The time at which the last vehicle finishes.


def vehicle_premium(
    dearest_leg: float, dearest_vehicle: float = 0.0, num_legs: int = LEGS_AT_STAKE
) -> float:
    """What to add to each vehicle's cost so that one fewer pays for ``num_legs`` more legs.

    Only with all the legs of a plan is that exact. ``Evaluation.rank`` judges the plans.
    """
    return num_legs * (dearest_leg + dearest_vehicle)
