"""Saves pictures, all or nothing."""

import os
from typing import TYPE_CHECKING

from mfsolver.io.database import suffix_of
from mfsolver.io.files import replacing, scratch_beside

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STILL = [".png", ".svg", ".pdf"]
_DOTS_AN_INCH = 110  # Three panels side by side are then 1,716 pixels wide, and fit a screen.


def check_picture(path: str | os.PathLike[str], suffixes: list[str] = STILL) -> None:
    """Raises now whatever saving would raise about ``path``."""
    with scratch_beside(path):
        suffix_of(path, suffixes)


def save_figure(figure: "Figure", path: str | os.PathLike[str]) -> None:
    suffix = suffix_of(path, STILL)
    with replacing(path) as scratch:
        figure.savefig(scratch, format=suffix.removeprefix("."), dpi=_DOTS_AN_INCH)
