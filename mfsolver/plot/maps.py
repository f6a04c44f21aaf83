"""The panels that put a plan on a map. All counts and sizes are rules of thumb for legibility."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from mfsolver.io.plans.tracks import require_positions
from mfsolver.model.arrays import Floats, Ints
from mfsolver.plot.scene import Scene, thinned
from mfsolver.plot.style import EMPTY, FAINT, LOADED

# The most of each thing that one panel shows.
_MOST_DOTS = 8000
_MOST_LEGS = 6000
_MOST_LEGS_OF_VEHICLE = 120
_MOST_FLOWS = 70
_MOST_CELLS_A_SIDE = 7

# From so many on, things are drawn smaller or fainter.
_MANY_DEPOTS = 20
_MANY_POINTS_ON_ROUTES = 500
_MANY_LEGS = 1000

_FEW_ROUTES = 12  # With more, the legs to and from the depot hide the rest.
_DOT_AREA = 1500  # Square points, shared out among the stops.

# With more stops than this, the frame leaves out that share of them on each side, so that a few
# strays do not shrink the rest to a dot. It then adds a margin, as a share of its size.
_FEW_STOPS = 2000
_STRAY_SHARE = 0.002
_MARGIN = 0.06


def draw_routes(scene: Scene, axes: Axes) -> None:
    _begin_map(scene, axes, "Routes")
    track = scene.track
    _, *routes = np.split(track.points, track.of_visit[scene.itinerary.starts])
    if len(routes) > _FEW_ROUTES and not scene.has_shipments:
        routes = [route[1:-1] for route in routes]
        axes.set_title("Routes, without their depot legs")
    palette = colormaps["tab10"]
    colours = palette(np.arange(len(routes)) % palette.N)
    width = 1.6 if len(track.points) < _MANY_POINTS_ON_ROUTES else 0.6
    _draw_lines(axes, routes, colours, width)


def draw_one_vehicle(scene: Scene, axes: Axes) -> None:
    """The route of median length."""
    _begin_map(scene, axes, "")
    itinerary = scene.itinerary
    by_length = np.argsort(itinerary.per_route(itinerary.leg))
    if not len(by_length):
        return
    route = by_length[len(by_length) // 2]
    visits = scene.visits_after_start(route)[:_MOST_LEGS_OF_VEHICLE]
    points, of_visit = scene.track
    legs = [points[of_visit[visit - 1] : of_visit[visit] + 1] for visit in visits]
    _draw_lines(axes, legs, np.where(scene.is_loaded[visits], LOADED, EMPTY), width=1.5)
    title = f"Vehicle {itinerary.vehicles[route]}: loaded (blue), empty (orange)"
    axes.set_title(title, parse_math=False)


def draw_empty_legs(scene: Scene, axes: Axes) -> None:
    _begin_map(scene, axes, "Empty legs")
    legs = scene.legs(~scene.is_loaded, _MOST_LEGS)
    if len(legs) < np.count_nonzero(~scene.is_loaded & (scene.itinerary.leg > 0)):
        axes.set_title(f"Empty legs (a sample of {len(legs):,})")
    if len(legs) < _MANY_LEGS:
        _draw_lines(axes, legs, EMPTY, width=1.0, alpha=0.8)
    else:
        _draw_lines(axes, legs, EMPTY, width=0.6, alpha=0.4)


def draw_flows(scene: Scene, axes: Axes) -> None:
    """Arrows between the centres of cells, as thick as there are jobs from one to the other."""
    _begin_map(scene, axes, "The largest flows of jobs between cells")
    jobs = scene.instance.jobs
    # Each job's first stop, and then its last.
    ends = np.asarray(scene.instance.metric.positions(jobs.places[:, [0, -1]].ravel()))
    # There are side⁴ pairs of cells, and so about as many as jobs.
    cell = _cells(ends, side=int(np.clip(len(jobs) ** 0.25, 2, _MOST_CELLS_A_SIDE)))
    centres = np.array([np.median(ends[cell == label], axis=0) for label in np.unique(cell)])
    pairs, counts = np.unique(cell[0::2] * len(centres) + cell[1::2], return_counts=True)
    origins, destinations = np.divmod(pairs, len(centres))
    counts[origins == destinations] = 0
    for flow in np.argsort(-counts)[: min(_MOST_FLOWS, np.count_nonzero(counts))]:
        arrow = {
            "arrowstyle": "-|>",
            "connectionstyle": "arc3,rad=0.15",  # Bent, to keep opposite flows apart.
            "color": LOADED,
            "lw": 2.5 * counts[flow] / counts.max(),
            "alpha": 0.6,
        }
        axes.annotate("", centres[destinations[flow]], centres[origins[flow]], arrowprops=arrow)


def _cells(points: Floats, side: int) -> Ints:
    """Each point's cell, from 0: strips across, each cut again upwards, all equally full."""
    cell = np.zeros(len(points), np.int64)
    for coordinate in points.T:
        part = np.zeros_like(cell)
        for label in np.unique(cell):
            is_inside = cell == label
            cuts = np.quantile(coordinate[is_inside], np.arange(1, side) / side)
            part[is_inside] = np.searchsorted(cuts, coordinate[is_inside])
        cell = cell * side + part
    _, without_gaps = np.unique(cell, return_inverse=True)
    return without_gaps


def _begin_map(scene: Scene, axes: Axes, title: str) -> None:
    """The streets, stops and depots that every map has."""
    require_positions(scene.instance)
    _draw_lines(axes, scene.streets(), "#dddddd", width=0.6)
    dots = thinned(scene.points, _MOST_DOTS)
    dot_size = np.clip(_DOT_AREA / (len(dots) + 1), 1, 14)
    axes.scatter(dots[:, 0], dots[:, 1], s=dot_size, c=FAINT, lw=0, rasterized=True)
    depots = scene.depots
    star_size = 170 if len(depots) < _MANY_DEPOTS else 12
    axes.scatter(depots[:, 0], depots[:, 1], marker="*", s=star_size, c="black", zorder=5)
    if len(scene.points) > _FEW_STOPS:
        _frame_without_strays(axes, scene.points)
    axes.set(title=title, aspect=scene.aspect)
    axes.locator_params(nbins=5)


def _frame_without_strays(axes: Axes, points: Floats) -> None:
    (left, bottom), (right, top) = np.quantile(points, [_STRAY_SHARE, 1 - _STRAY_SHARE], axis=0)
    margin = _MARGIN * max(right - left, top - bottom) + 1e-9  # Even one point needs a frame.
    axes.set(xlim=(left - margin, right + margin), ylim=(bottom - margin, top + margin))


def _draw_lines(axes: Axes, lines: Any, colours: Any, width: float, alpha: float = 1.0) -> None:
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=width, alpha=alpha))
