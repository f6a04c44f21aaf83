"""Pictures. The drawing libraries are imported only to draw."""

from mfsolver.plot.files import check_picture
from mfsolver.plot.training import plot_training

__all__ = ["check_picture", "plot_training"]
