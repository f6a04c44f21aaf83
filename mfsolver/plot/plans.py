"""Still pictures of a plan: a few panels, chosen so that they can be read at its size."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mfsolver.errors import unknown_name
from mfsolver.io.database import suffix_of
from mfsolver.io.plans.geojson import require_positions
from mfsolver.plot.files import STILL, save_figure
from mfsolver.plot.scene import EMPTY, FAINT, LOADED, Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLAN_PICTURES = [*STILL, ".html"]
_FEW_TRIPS, _MOST_LEGS, _MOST_FLOWS, _MOST_ROWS, _GRID = 40, 6000, 70, 24, 7


def plot_plan(
    scene: Scene, path: str | os.PathLike[str] | None, views: str | Sequence[str] | None
) -> "Figure | None":
    if path is not None and suffix_of(path, PLAN_PICTURES) == ".html":
        from mfsolver.plot.page import write_page

        write_page(scene, path)
        return None
    from matplotlib.figure import Figure

    names = [views] if isinstance(views, str) else list(views or _readable_views(scene))
    for name in sorted(set(names) - set(_VIEWS)):
        raise unknown_name("view", name, _VIEWS)
    columns = 2 if len(names) == 4 else min(len(names), 3)
    rows = -(-len(names) // columns)
    figure = Figure(figsize=(max(5.2 * columns, 8), 4.8 * rows), layout="constrained")
    figure.suptitle(scene.title, parse_math=False, fontsize=11)
    for index, name in enumerate(names, 1):
        _VIEWS[name](scene, figure.add_subplot(rows, columns, index))
    if path is not None:
        save_figure(figure, path)
    return figure


def _readable_views(scene: Scene) -> list[str]:
    jobs = scene.itinerary.instance.jobs
    if not scene.has_map or not len(jobs):
        return ["timeline", "progress"]
    if jobs.stops_per_job == 1 or len(jobs) <= _FEW_TRIPS:
        return ["routes", "timeline", "progress"]
    return ["flows", "empty", "vehicle", "timeline", "progress"]


def _lines(axes: "Axes", lines: Any, colours: Any, width: Any, alpha: float = 1.0) -> None:
    from matplotlib.collections import LineCollection

    axes.add_collection(LineCollection(lines, colors=colours, linewidths=width, alpha=alpha))


def _begin_map(scene: Scene, axes: "Axes", title: str) -> None:
    require_positions(scene.itinerary.instance)
    points = scene.points
    _lines(axes, scene.streets(), "#dddddd", 0.6)
    shown = points[:: 1 + len(points) // 8000]
    axes.scatter(
        shown[:, 0],
        shown[:, 1],
        s=np.clip(1500 / (len(shown) + 1), 1, 14),
        c=FAINT,
        lw=0,
        rasterized=True,
    )
    depots = np.unique(points[scene.itinerary.starts], axis=0)
    axes.scatter(
        depots[:, 0],
        depots[:, 1],
        marker="*",
        s=170 if len(depots) < 20 else 12,
        c="black",
        zorder=5,
    )
    if len(points) > 2000:  # A few strays must not shrink the rest to a dot.
        low, high = np.quantile(points, [0.002, 0.998], axis=0)
        margin = 0.06 * (high - low).max() + 1e-9
        axes.set(xlim=(low[0] - margin, high[0] + margin), ylim=(low[1] - margin, high[1] + margin))
    axes.set(title=title, aspect=scene.aspect)
    axes.locator_params(nbins=5)


def _routes(scene: Scene, axes: "Axes") -> None:
    from matplotlib import colormaps

    _begin_map(scene, axes, "Routes")
    (points, visits), itinerary = scene.track, scene.itinerary
    lines = np.split(points, visits[itinerary.starts])[1:]
    if len(lines) > 12 and itinerary.instance.jobs.stops_per_job == 1:
        lines = [line[1:-1] for line in lines]
        axes.set_title("Routes, without their depot legs")
    _lines(
        axes,
        lines,
        colormaps["tab10"](np.arange(len(lines)) % 10),
        1.6 if len(points) < 500 else 0.6,
    )


def _vehicle(scene: Scene, axes: "Axes") -> None:
    itinerary, (points, visits) = scene.itinerary, scene.track
    _begin_map(scene, axes, "")
    for route in np.argsort(itinerary.per_route(itinerary.leg))[len(itinerary.starts) // 2 :][:1]:
        mine = np.arange(itinerary.starts[route] + 1, itinerary.ends[route] + 1)[:120]
        lines = [points[visits[visit - 1] : visits[visit] + 1] for visit in mine]
        _lines(axes, lines, np.where(scene.is_loaded[mine], LOADED, EMPTY), 1.5)
        title = f"Vehicle {itinerary.vehicles[route]}: loaded (blue), empty (orange)"
        axes.set_title(title, parse_math=False)


def _empty(scene: Scene, axes: "Axes") -> None:
    legs = scene.legs(~scene.is_loaded, _MOST_LEGS)
    is_sample = len(legs) < np.count_nonzero(~scene.is_loaded & (scene.itinerary.leg > 0))
    _begin_map(scene, axes, f"Empty legs{f' (a sample of {len(legs):,})' * bool(is_sample)}")
    _lines(axes, legs, EMPTY, 1.0 if len(legs) < 1000 else 0.6, 0.8 if len(legs) < 1000 else 0.4)


def _flows(scene: Scene, axes: "Axes") -> None:
    """Cells are strips across, each cut again upwards, so that all hold equally many stops."""
    _begin_map(scene, axes, "The largest flows of jobs between cells")
    jobs = scene.itinerary.instance.jobs
    ends = np.asarray(scene.itinerary.instance.metric.positions(jobs.places[:, [0, -1]].ravel()))
    side = int(np.clip(len(jobs) ** 0.25, 2, _GRID))
    cell = np.zeros(len(ends), np.int64)
    for axis in range(2):
        for members in [np.flatnonzero(cell == label) for label in np.unique(cell)]:
            cuts = np.quantile(ends[members, axis], np.arange(1, side) / side)
            cell[members] = cell[members] * side + np.searchsorted(cuts, ends[members, axis])
    labels, cell = np.unique(cell, return_inverse=True)
    centres = np.array([np.median(ends[cell == at], axis=0) for at in range(len(labels))])
    kinds, counts = np.unique(cell[0::2] * len(labels) + cell[1::2], return_counts=True)
    origins, destinations = np.divmod(kinds, len(labels))
    counts[origins == destinations] = 0
    for flow in np.argsort(-counts)[: min(_MOST_FLOWS, np.count_nonzero(counts))]:
        style = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.15", "color": LOADED}
        weight = {"lw": 2.5 * counts[flow] / counts.max(), "alpha": 0.6}
        axes.annotate(
            "", centres[destinations[flow]], centres[origins[flow]], arrowprops=style | weight
        )


def _timeline(scene: Scene, axes: "Axes") -> None:
    itinerary = scene.itinerary
    clock = itinerary.time if itinerary.is_timed else itinerary.so_far(itinerary.leg)
    travel = itinerary.leg / (itinerary.instance.speed if itinerary.is_timed else 1)
    order = np.lexsort([clock[itinerary.ends], clock[itinerary.starts]])
    shown = order[:: -(-len(order) // _MOST_ROWS) or 1]
    for row, route in enumerate(shown):
        mine = np.arange(itinerary.starts[route] + 1, itinerary.ends[route] + 1)
        axes.barh(row, clock[mine[-1]] - clock[mine[0] - 1], 0.7, clock[mine[0] - 1], color=FAINT)
        spans = np.column_stack(
            [np.maximum(clock[mine] - travel[mine], clock[mine - 1]), travel[mine]]
        )
        colours = np.where(scene.is_loaded[mine], LOADED, EMPTY)
        edge = 0.4 if len(mine) < 80 else 0
        axes.broken_barh(
            spans.tolist(), (row - 0.35, 0.7), facecolors=colours, edgecolor="white", lw=edge
        )
    axes.set_yticks(range(len(shown)), itinerary.vehicles[shown], parse_math=False, fontsize=7)
    which = "Vehicles" if len(shown) == len(order) else f"{len(shown)} of {len(order):,} vehicles"
    axes.set(title=f"{which}: loaded, empty{', standing' * itinerary.is_timed}")
    axes.set(xlabel="time" if itinerary.is_timed else "distance driven")


def _progress(scene: Scene, axes: "Axes") -> None:
    axes.step(
        *np.transpose(scene.history), where="post", color=LOADED, marker=".", label="best plan"
    )
    if scene.lower_bound is not None:
        axes.axhline(scene.lower_bound, color="black", ls="--", lw=1, label="lower bound")
    axes.set(title="Cost over time", xlabel="seconds", xlim=(0, None))
    axes.ticklabel_format(useOffset=False)
    axes.legend()


_VIEWS = {
    "routes": _routes,
    "vehicle": _vehicle,
    "flows": _flows,
    "empty": _empty,
    "timeline": _timeline,
    "progress": _progress,
}
