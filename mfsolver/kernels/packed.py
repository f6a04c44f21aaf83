"""Routes in the form in which they enter and leave the kernels that rewrite them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import types

from mfsolver.kernels.jit import writes
from mfsolver.model.arrays import Ints, offsets_of
from mfsolver.model.routes import Routes


class PackedRoutes(NamedTuple):
    """Route ``r`` does ``jobs[starts[r]:][:sizes[r]]``, on a vehicle of the fleet's ``rows[r]``.

    A route may be empty, and so stand for an idle vehicle. Unlike with :class:`Routes`, some of
    the routes can be taken without copying their jobs.
    """

    jobs: Ints
    starts: Ints
    sizes: Ints
    rows: Ints

    @classmethod
    def of(cls, routes: Routes) -> "PackedRoutes":
        columns = (routes.jobs, routes.offsets[:-1], np.diff(routes.offsets), routes.rows())
        # numba converts no field of a named tuple, so each must have exactly its declared type.
        return cls(*(np.array(column, np.int64) for column in columns))

    @classmethod
    def joined(cls, parts: Sequence["PackedRoutes"]) -> "PackedRoutes":
        """The ``parts``' routes that are not empty. Each must list its own jobs only, in order."""
        jobs = np.concatenate([part.jobs for part in parts])
        sizes = np.concatenate([part.sizes for part in parts])
        rows = np.concatenate([part.rows for part in parts])
        is_used = sizes > 0
        sizes, rows = sizes[is_used], rows[is_used]
        return cls(jobs, sizes.cumsum() - sizes, sizes, rows)

    def take(self, chosen: Ints) -> "PackedRoutes":
        return PackedRoutes(self.jobs, self.starts[chosen], self.sizes[chosen], self.rows[chosen])

    def with_idle(self, rows: Ints) -> "PackedRoutes":
        """These routes, and an empty one for each of the ``rows``."""
        if len(rows) == 0:
            return self
        zeros = np.zeros(len(rows), np.int64)
        starts, sizes = np.concatenate([self.starts, zeros]), np.concatenate([self.sizes, zeros])
        return PackedRoutes(self.jobs, starts, sizes, np.concatenate([self.rows, rows]))

    def unpacked(self) -> Routes:
        """The routes that are not empty. ``jobs`` must list their jobs only, route by route."""
        is_used = self.sizes > 0
        return Routes(self.jobs, offsets_of(self.sizes[is_used]), self.rows[is_used])


PACKED_ROUTES = types.NamedUniTuple(writes(types.i8), len(PackedRoutes._fields), PackedRoutes)
