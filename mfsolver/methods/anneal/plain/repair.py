"""The last resort for routes that the annealer leaves too long."""

import numpy as np

from mfsolver.model.arrays import offsets_of, segment_of
from mfsolver.model.route_limits import RouteLimits
from mfsolver.model.routes import Routes


def repair(routes: Routes, limits: RouteLimits) -> Routes:
    """Cuts each route at ``max_jobs``. What is cut off fills free room, then new routes."""
    sizes = np.diff(routes.offsets)
    sizes = sizes[sizes > 0]
    offsets = offsets_of(sizes)
    route = segment_of(offsets)
    cut = np.arange(len(route)) - offsets[route] >= limits.max_jobs
    if not cut.any():
        return Routes(routes.jobs, offsets)
    unused = np.zeros(max(limits.min_routes - len(sizes), 0), np.int64)
    room = np.maximum(limits.max_jobs - np.append(sizes, unused), 0)
    route[cut] = segment_of(offsets_of(room))[: cut.sum()]
    route_of_job = np.empty_like(route)
    route_of_job[routes.jobs] = route
    return Routes.grouped(route_of_job, np.append(routes.jobs[~cut], routes.jobs[cut]))
