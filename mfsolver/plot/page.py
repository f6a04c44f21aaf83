"""One self-contained page with a map of the plan. Only the chosen vehicle's stops are drawn."""

import os
from typing import Any

import numpy as np
from bokeh.document import Document
from bokeh.embed import file_html
from bokeh.layouts import column
from bokeh.models import ColumnDataSource, CustomJS, HoverTool, WheelZoomTool
from bokeh.models.widgets.inputs import Select
from bokeh.plotting import figure
from bokeh.resources import INLINE

from mfsolver.io.files import replacing
from mfsolver.io.plans.geojson import require_positions
from mfsolver.plot.scene import EMPTY, FAINT, LOADED, Scene

_MOST_LEGS = 15_000
_SHOW_VEHICLE = f"""
const route = Number(picker.value), [first, last] = [offsets[route], offsets[route + 1]]
const all = visits.data, way = path.data
const rows = {{xs: [], ys: [], x: [], y: [], colour: [], text: []}}
for (let visit = first; visit < last; visit++) {{
    const from = all.at[Math.max(visit - 1, first)], to = all.at[visit]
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
    require_positions(scene.itinerary.instance)
    plot: Any = figure(title=scene.title, sizing_mode="stretch_both", match_aspect=True)
    plot.aspect_scale, plot.output_backend = 1 / scene.aspect, "webgl"
    plot.toolbar.logo, plot.grid.visible = None, False
    plot.toolbar.tools = [tool for tool in plot.toolbar.tools if type(tool).__name__ != "HelpTool"]
    plot.toolbar.active_scroll = plot.select_one({"type": WheelZoomTool})
    is_faint = (
        ~scene.is_loaded if scene.itinerary.instance.jobs.stops_per_job == 2 else scene.is_loaded
    )
    for lines, colour in ((scene.streets(), "#e4e4e4"), (scene.legs(is_faint, _MOST_LEGS), FAINT)):
        plot.segment(*np.ascontiguousarray(lines.reshape(-1, 4).T), color=colour)
    plot.scatter(
        *scene.points[:: 1 + len(scene.points) // _MOST_LEGS].T.copy(), size=2, color=FAINT
    )
    depots = np.unique(scene.points[scene.itinerary.starts], axis=0)
    plot.scatter(*depots.T.copy(), marker="star", size=16, color="black")

    names = ("xs", "ys", "x", "y", "colour", "text")
    chosen = ColumnDataSource({name: [] for name in names}, name="chosen")
    plot.multi_line("xs", "ys", color="colour", line_width=2.5, source=chosen)
    stops = plot.scatter("x", "y", size=7, color="black", source=chosen)
    plot.add_tools(HoverTool(renderers=[stops], tooltips="@text"))
    picker, show = _picker(scene, chosen)
    picker.js_on_change("value", show)
    document = Document()
    document.add_root(column(picker, plot, sizing_mode="stretch_both"))
    document.js_on_event("document_ready", show)
    with replacing(path) as scratch:
        scratch.write_text(file_html(document, INLINE, scene.title), encoding="utf-8")


def _picker(scene: Scene, chosen: ColumnDataSource) -> tuple[Select, CustomJS]:
    itinerary, (points, at) = scene.itinerary, scene.track
    jobs, lengths = itinerary.instance.jobs, itinerary.per_route(itinerary.leg)
    width, pairs = jobs.stops_per_job, zip(itinerary.vehicles, lengths, strict=True)
    options: list[Any] = [
        (str(row), f"{name} ({length:,.5g})") for row, (name, length) in enumerate(pairs)
    ]
    picker = Select(
        title="Vehicle (distance). Blue is loaded, orange empty.", value="0", options=options
    )
    columns = {
        "at": at.astype(np.int32),
        "loaded": scene.is_loaded.astype(np.int8),
        "job": itinerary.spread(itinerary.job, -1, -1).astype(np.int32),
        "action": itinerary.spread(itinerary.step, width, width + 1).astype(np.int8),
    }
    arguments = {
        "picker": picker,
        "chosen": chosen,
        "visits": ColumnDataSource({**columns}),
        "path": ColumnDataSource({"x": points[:, 0].copy(), "y": points[:, 1].copy()}),
        "offsets": np.append(itinerary.starts, len(at)).astype(np.int32),
        "ids": list(map(str, jobs.ids.tolist())),
        "actions": [*jobs.actions, "start", "end"],
    }
    return picker, CustomJS(args=arguments, code=_SHOW_VEHICLE)
