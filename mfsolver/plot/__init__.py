"""Pictures. The drawing libraries are imported only to draw."""

from mfsolver.plot.files import check_picture
from mfsolver.plot.plans import PLAN_PICTURES, plot_plan
from mfsolver.plot.scene import Scene
from mfsolver.plot.training import plot_training

__all__ = ["PLAN_PICTURES", "Scene", "check_picture", "plot_plan", "plot_training"]
