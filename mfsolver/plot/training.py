"""Training curves."""

import os
from collections.abc import Mapping, Sequence

from mfsolver.plot.files import save_figure


def plot_training(
    history: Sequence[Mapping[str, float]], title: str, path: str | os.PathLike[str]
) -> None:
    """Draws each validation figure against the step."""
    from matplotlib.figure import Figure

    steps = [entry["step"] for entry in history]
    names = [name for name in history[0] if name != "step"]
    figure = Figure(figsize=(3.6 * len(names), 3), layout="constrained")
    figure.suptitle(title)
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        axes.plot(steps, [entry[name] for entry in history], marker=".")
        axes.set(xlabel="step", ylabel=name)
        axes.grid(alpha=0.3)
    save_figure(figure, path)
