"""A progress bar on the terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LAYOUT = "{desc:<14} {percentage:3.0f}% |{bar}| {elapsed}{postfix}"


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[str, float, dict[str, float | None]], None]]:
    """Gives a function that shows a label, the fraction done, and figures by name."""
    bar = None

    def show(label: str, fraction: float, figures: dict[str, float | None]) -> None:
        nonlocal bar
        if quiet or not sys.stderr.isatty():
            return
        from tqdm import tqdm

        # Made on first use, so that a note about compiling gets a line of its own.
        if bar is None:
            bar = tqdm(total=1, bar_format=_LAYOUT, leave=False, dynamic_ncols=True)
        known = [f"{name} {value:,.6g}" for name, value in figures.items() if value is not None]
        bar.n, bar.desc = fraction, label
        bar.set_postfix_str(", ".join(known))

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()
