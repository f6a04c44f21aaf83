"""The panels that need no map. All counts and sizes are rules of thumb for legibility."""

import numpy as np
from matplotlib.axes import Axes

from mfsolver.model.arrays import Floats
from mfsolver.plot.scene import Scene, thinned
from mfsolver.plot.style import EMPTY, FAINT, LOADED

_MOST_VEHICLES = 24
_BAR_HEIGHT = 0.7  # Of a vehicle's row.
_MANY_LEGS = 80  # From so many in a row, white edges between them would hide their colours.


def draw_timeline(scene: Scene, axes: Axes) -> None:
    """One bar for each vehicle, along the clock or, if time plays no part, along its distance."""
    itinerary = scene.itinerary
    if itinerary.is_timed:
        clock = itinerary.time
        travel = itinerary.leg / scene.instance.speed
        axes.set_xlabel("time")
        legend = "loaded, empty, standing"
    else:
        clock = itinerary.so_far(itinerary.leg)
        travel = itinerary.leg
        axes.set_xlabel("distance driven")
        legend = "loaded, empty"
    by_departure = np.lexsort([clock[itinerary.ends], clock[itinerary.starts]])
    shown = thinned(by_departure, _MOST_VEHICLES)
    for row, route in enumerate(shown):
        _draw_bar(scene, axes, row, route, clock, travel)
    axes.set_yticks(range(len(shown)), itinerary.vehicles[shown], parse_math=False, fontsize=7)
    if len(shown) == len(by_departure):
        axes.set_title(f"Vehicles: {legend}")
    else:
        axes.set_title(f"{len(shown)} of {len(by_departure):,} vehicles: {legend}")


def _draw_bar(
    scene: Scene, axes: Axes, row: int, route: int, clock: Floats, travel: Floats
) -> None:
    """Grey for the whole route, and over that each leg, as if it ended when its visit begins."""
    departure = clock[scene.itinerary.starts[route]]
    duration = clock[scene.itinerary.ends[route]] - departure
    axes.barh(row, duration, height=_BAR_HEIGHT, left=departure, color=FAINT)
    visits = scene.visits_after_start(route)
    leaves = np.maximum(clock[visits] - travel[visits], clock[visits - 1])
    axes.broken_barh(
        np.column_stack([leaves, travel[visits]]).tolist(),
        (row - _BAR_HEIGHT / 2, _BAR_HEIGHT),
        facecolors=np.where(scene.is_loaded[visits], LOADED, EMPTY),
        edgecolor="white",
        lw=0.4 if len(visits) < _MANY_LEGS else 0,
    )


def draw_progress(scene: Scene, axes: Axes) -> None:
    seconds, costs = np.transpose(scene.history)
    axes.step(seconds, costs, where="post", color=LOADED, marker=".", label="best plan")
    if scene.lower_bound is not None:
        axes.axhline(scene.lower_bound, color="black", ls="--", lw=1, label="lower bound")
    axes.set(title="Cost over time", xlabel="seconds", xlim=(0, None))
    axes.ticklabel_format(useOffset=False)
    axes.legend()
