"""The last resort for routes that the annealer leaves too long."""

import numpy as np

from mfsolver.model.arrays import offsets_of, segment_of
from mfsolver.model.route_limits import RouteLimits
from mfsolver.model.routes import Routes


def cut_to_limits(routes: Routes, limits: RouteLimits) -> Routes:
    """Cuts each route at ``max_jobs``. What is cut off fills free room, then new routes.

    No route may be empty.
    """
    route = segment_of(routes.offsets)  # Like `is_cut`, by position in `routes.jobs`.
    is_cut = np.arange(len(route)) - routes.offsets[route] >= limits.max_jobs
    if not is_cut.any():
        return Routes(routes.jobs, routes.offsets)
    sizes = np.diff(routes.offsets)
    new_routes = np.zeros(max(limits.min_routes - len(sizes), 0), np.int64)
    room = np.maximum(limits.max_jobs - np.append(sizes, new_routes), 0)
    route[is_cut] = segment_of(offsets_of(room))[: is_cut.sum()]
    route_of_job = np.empty_like(route)
    route_of_job[routes.jobs] = route
    return Routes.grouped(route_of_job, np.append(routes.jobs[~is_cut], routes.jobs[is_cut]))
