"""Where each package is, in both games: with a vehicle, given by its index, or in a state below."""

from mfsolver.learning.arrays import Array

WAITING, DONE = -1, -2


def all_delivered(holder: Array) -> Array:
    """From (..., packages), whether each game is over."""
    return (holder == DONE).all(axis=-1)


def holdings(holder: Array, num_vehicles: int) -> Array:
    """From (..., packages), whether each of the (..., vehicles, packages) is on board."""
    xp = holder.__array_namespace__()
    return holder[..., None, :] == xp.arange(num_vehicles)[:, None]
