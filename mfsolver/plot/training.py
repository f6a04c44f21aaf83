"""Training curves."""

import os
from collections.abc import Mapping, Sequence

from mfsolver.plot.files import save_figure

_PANEL_WIDTH, _PANEL_HEIGHT = 3.6, 3.0  # Inches.


def plot_training(
    history: Sequence[Mapping[str, float]], title: str, path: str | os.PathLike[str]
) -> None:
    """Draws each validation figure against the step."""
    from matplotlib.figure import Figure

    steps = [entry["step"] for entry in history]
    names = [name for name in history[0] if name != "step"]
    figure = Figure(figsize=(_PANEL_WIDTH * len(names), _PANEL_HEIGHT), layout="constrained")
    figure.suptitle(title)
    for index, name in enumerate(names, 1):
        axes = figure.add_subplot(1, len(names), index)
        axes.plot(steps, [entry[name] for entry in history], marker=".")
        axes.set(xlabel="step", ylabel=name)
        axes.grid(alpha=0.3)
    save_figure(figure, path)
