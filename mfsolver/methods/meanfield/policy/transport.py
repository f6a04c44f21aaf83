"""The empty moves between epochs, as entropic transport between cells, on NumPy or on JAX."""

from typing import NamedTuple

from mfsolver.learning.arrays import Array, scan

# The entropic regularisation, as a share of the longest distance. It is a rule of thumb, at which
# the kernel's least entry, exp(−50), is still far from underflowing in single precision.
BLUR = 0.02
_FLOOR = 1e-25  # Below that entry. It keeps a side without any mass from dividing by 0.


class Scalings(NamedTuple):
    """A column ``u`` and a row ``v``. The flows of the transport are ``u * kernel * v``."""

    u: Array
    v: Array


def surpluses(served: Array) -> Array:
    """(epochs + 1, cells + 1) free vehicles less needed ones before each epoch, and at the end.

    ``served`` is (epochs, cells, cells). The depot, which is last, makes each row sum to 0.
    """
    xp = served.__array_namespace__()
    free = xp.pad(served.sum(axis=1), ((1, 0), (0, 0)))
    needed = xp.pad(served.sum(axis=2), ((0, 1), (0, 0)))
    surplus = free - needed
    return xp.concatenate([surplus, -surplus.sum(axis=1, keepdims=True)], axis=1)


def sinkhorn(kernel: Array, supply: Array, demand: Array, steps: int) -> Scalings:
    """The scalings that give ``kernel`` these margins. Leading axes are a batch."""
    xp = kernel.__array_namespace__()
    margins = Scalings(supply[..., :, None], demand[..., None, :])

    def balance(scalings: Scalings, step: Array) -> tuple[Scalings, Array]:
        u = margins.u / (kernel @ scalings.v.mT + _FLOOR)
        v = margins.v / (u.mT @ kernel + _FLOOR)
        return Scalings(u, v), step

    scalings, _ = scan(balance, margins, xp.arange(steps))
    return scalings
