"""One self-contained page with a map of the plan. Only the chosen vehicle's stops are drawn."""

import os
from typing import Any

import numpy as np
from bokeh.document import Document
from bokeh.embed import file_html
from bokeh.layouts import column
from bokeh.models import ColumnDataSource, CustomJS, HelpTool, HoverTool, WheelZoomTool
from bokeh.models.widgets.inputs import Select
from bokeh.plotting import figure
from bokeh.resources import INLINE

from mfsolver.io.files import replacing
from mfsolver.io.plans.tracks import require_positions
from mfsolver.model.arrays import Floats
from mfsolver.plot.scene import Scene, thinned
from mfsolver.plot.style import EMPTY, FAINT, LOADED

_MOST_SHAPES = 15_000  # Legs, and dots, in the background. A rule of thumb for smooth panning.

# Fills ``chosen`` with one row for each of the picked vehicle's visits: its leg, point and label.
_CHOSEN_COLUMNS = ("xs", "ys", "x", "y", "colour", "text")
_SHOW_VEHICLE = f"""
const route = Number(picker.value)
const first = offsets[route], last = offsets[route + 1]
const all = visits.data, way = track.data
const rows = {{xs: [], ys: [], x: [], y: [], colour: [], text: []}}
for (let visit = first; visit < last; visit++) {{
    const from = all.point[Math.max(visit - 1, first)], to = all.point[visit]
    rows.xs.push(way.x.slice(from, to + 1))
    rows.ys.push(way.y.slice(from, to + 1))
    rows.x.push(way.x[to])
    rows.y.push(way.y[to])
    rows.colour.push(all.loaded[visit] ? "{LOADED}" : "{EMPTY}")
    const job = all.job[visit] < 0 ? "" : ` of job ${{ids[all.job[visit]]}}`
    rows.text.push(`${{visit - first}}: ${{actions[all.action[visit]]}}${{job}}`)
}}
chosen.data = rows
"""


def write_page(scene: Scene, path: str | os.PathLike[str]) -> None:
    require_positions(scene.instance)
    plot = _empty_map(scene)
    _draw_background(scene, plot)
    chosen = ColumnDataSource({name: [] for name in _CHOSEN_COLUMNS}, name="chosen")
    plot.multi_line("xs", "ys", color="colour", line_width=2.5, source=chosen)
    stops = plot.scatter("x", "y", size=7, color="black", source=chosen)
    plot.add_tools(HoverTool(renderers=[stops], tooltips="@text"))

    picker = _picker(scene)
    show = CustomJS(args={"picker": picker, "chosen": chosen, **_data(scene)}, code=_SHOW_VEHICLE)
    picker.js_on_change("value", show)
    document = Document()
    document.add_root(column(picker, plot, sizing_mode="stretch_both"))
    document.js_on_event("document_ready", show)
    with replacing(path) as scratch:
        scratch.write_text(file_html(document, INLINE, scene.title), encoding="utf-8")


def _empty_map(scene: Scene) -> Any:
    """Without Bokeh's logo and help, which are links, since the page is to work offline."""
    plot: Any = figure(title=scene.title, sizing_mode="stretch_both", match_aspect=True)
    plot.aspect_scale = 1 / scene.aspect
    plot.output_backend = "webgl"
    plot.grid.visible = False
    plot.toolbar.logo = None
    plot.toolbar.tools = [tool for tool in plot.toolbar.tools if not isinstance(tool, HelpTool)]
    plot.toolbar.active_scroll = plot.select_one({"type": WheelZoomTool})
    return plot


def _draw_background(scene: Scene, plot: Any) -> None:
    """Streets, stops, depots, and the legs that the plan has chosen: for trips, the empty ones."""
    is_shown = ~scene.is_loaded if scene.has_shipments else scene.is_loaded
    plot.segment(*_columns(scene.streets().reshape(-1, 4)), color="#e4e4e4")
    plot.segment(*_columns(scene.legs(is_shown, _MOST_SHAPES).reshape(-1, 4)), color=FAINT)
    plot.scatter(*_columns(thinned(scene.points, _MOST_SHAPES)), size=2, color=FAINT)
    plot.scatter(*_columns(scene.depots), marker="star", size=16, color="black")


def _picker(scene: Scene) -> Select:
    itinerary = scene.itinerary
    routes = zip(itinerary.vehicles, itinerary.per_route(itinerary.leg), strict=True)
    options: list[Any] = [
        (str(route), f"{vehicle} ({length:,.5g})") for route, (vehicle, length) in enumerate(routes)
    ]
    title = "Vehicle (distance). Blue is loaded, orange empty."
    return Select(title=title, value="0", options=options)


def _data(scene: Scene) -> dict[str, Any]:
    """All routes for the page's script, in small integers to keep the file small."""
    itinerary = scene.itinerary
    jobs = scene.instance.jobs
    actions = itinerary.spread(itinerary.step, jobs.stops_per_job, jobs.stops_per_job + 1)
    visits: dict[str, Any] = {
        "point": scene.track.of_visit.astype(np.int32),
        "loaded": scene.is_loaded.astype(np.int8),
        "job": itinerary.spread(itinerary.job, -1, -1).astype(np.int32),
        "action": actions.astype(np.int8),
    }
    x, y = _columns(scene.track.points)
    return {
        "visits": ColumnDataSource(visits),
        "track": ColumnDataSource({"x": x, "y": y}),
        "offsets": np.append(itinerary.starts, len(itinerary.route)).astype(np.int32),
        "ids": list(map(str, jobs.ids.tolist())),
        "actions": [*jobs.actions, "start", "end"],
    }


def _columns(table: Floats) -> Floats:
    """Each in one piece of memory, so that Bokeh stores it as bytes."""
    return np.ascontiguousarray(table.T)
