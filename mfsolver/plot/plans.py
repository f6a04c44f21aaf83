"""Pictures of a plan: a few panels, chosen so that they can be read at its size, or a page."""

import math
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mfsolver.errors import unknown_name
from mfsolver.io.database import suffix_of
from mfsolver.io.plans.tracks import has_positions
from mfsolver.plot.files import STILL, save_figure
from mfsolver.plot.scene import Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLAN_PICTURES = [*STILL, ".html"]

_FEW_TRIPS = 40  # A rule of thumb. With more, the routes of trips cross too often to be followed.
_MOST_COLUMNS = 3
_PANEL_WIDTH, _PANEL_HEIGHT = 5.2, 4.8  # Inches.
_LEAST_WIDTH = 8  # Inches, for the title.


def plot_plan(
    scene: Scene, path: str | os.PathLike[str] | None, views: str | Sequence[str] | None
) -> "Figure | None":
    """See :meth:`Result.plot`. A page has no views, and is no figure."""
    if path is not None and suffix_of(path, PLAN_PICTURES) == ".html":
        from mfsolver.plot.page import write_page

        write_page(scene, path)
        return None
    names = [views] if isinstance(views, str) else list(views or _readable_views(scene))
    figure = _figure(scene, names)
    if path is not None:
        save_figure(figure, path)
    return figure


def _readable_views(scene: Scene) -> list[str]:
    num_jobs = scene.instance.num_jobs
    if not has_positions(scene.instance) or num_jobs == 0:
        return ["timeline", "progress"]
    if not scene.has_shipments or num_jobs <= _FEW_TRIPS:
        return ["routes", "timeline", "progress"]
    return ["flows", "empty", "vehicle", "timeline", "progress"]


def _figure(scene: Scene, names: list[str]) -> "Figure":
    from matplotlib.figure import Figure

    from mfsolver.plot import charts, maps

    views: dict[str, Callable[[Scene, Axes], None]] = {
        "routes": maps.draw_routes,
        "vehicle": maps.draw_one_vehicle,
        "flows": maps.draw_flows,
        "empty": maps.draw_empty_legs,
        "timeline": charts.draw_timeline,
        "progress": charts.draw_progress,
    }
    for name in names:
        if name not in views:
            raise unknown_name("view", name, views)
    columns = 2 if len(names) == 4 else min(len(names), _MOST_COLUMNS)  # Four make a square.
    rows = math.ceil(len(names) / columns)
    size = (max(_PANEL_WIDTH * columns, _LEAST_WIDTH), _PANEL_HEIGHT * rows)
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(scene.title, parse_math=False, fontsize=11)
    for index, name in enumerate(names, 1):
        views[name](scene, figure.add_subplot(rows, columns, index))
    return figure
