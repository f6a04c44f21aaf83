"""Which controller plans an instance's flows, and on which cells, unless the options say."""

from typing import NamedTuple

import numpy as np

from mfsolver.learning.checkpoint import load_checkpoint, shipped
from mfsolver.methods.meanfield.clustering import Clusterer, Named, k_means, kd_cells
from mfsolver.methods.meanfield.control import IMPROVED, PAPER, LinearProgram, Policy
from mfsolver.methods.meanfield.model import Controller
from mfsolver.methods.meanfield.options import MAX_POLICY_EPOCHS, MeanFieldOptions
from mfsolver.model import Instance
from mfsolver.model.route_limits import RouteLimits
from mfsolver.runtime.run import Run

# Rules of thumb for where epochs are worth having. The linear program grows with their number,
# while the length of a route matters ever less. And one or two vehicles are no mean field.
MAX_PROGRAM_EPOCHS = 64
_MIN_ROUTES = 3

# Rules of thumb. An epoch of the policy takes time in the square of the cells. Fine-tuning repeats
# all epochs at each step, and so keeps to the most cells of any scenario in training.
_POLICY_CELLS = 256
_TUNING_CELLS = 48

# What makes trips well mixed. The benchmarks found the policy no worse than the linear program, at
# equal time, on uniform trips from 1,000 jobs. The limit on routes is the lower end of the
# horizons that most of training has.
_MIXED_MIN_JOBS = 1000
_MIXED_MIN_EPOCHS = 8
# The mean trip, over the mean way from a pickup to any drop-off. That is 1.0 on the uniform and
# cities sets, and from 0.17 to 0.72 on the four real tables of `benchmarks.trips`.
_MIXED_MIN_REACH = 0.9
# How far apart the closest 2% of random pairs of drop-offs are, in mean trips. That is 0.16 on the
# uniform set, 0.02 on the cities set and 0 on the finite set.
_CLOSE_PAIRS, _MIXED_MIN_SCATTER = 0.02, 0.1
_MIXED_SAMPLE = 2000  # Trips. Enough for 40 such pairs, in next to no time.


class Clustering(NamedTuple):
    """What makes the cells, and how many by default. ``None`` leaves that to the instance."""

    clusterer: Clusterer
    num_cells: int | None


def choose_controller(options: MeanFieldOptions, run: Run, is_mixed: bool) -> Controller | None:
    """The controller, or ``None`` for a plan without epochs. See also :func:`is_well_mixed`."""
    if options.controller:
        return options.controller
    if options.checkpoint:
        return Policy(load_checkpoint(options.checkpoint, [IMPROVED, PAPER]), options.device)

    limits = RouteLimits.of(run.instance)
    prefers_policy = run.prefer == "learned" and limits.max_jobs <= MAX_POLICY_EPOCHS
    suits_epochs = limits.max_jobs <= MAX_PROGRAM_EPOCHS and limits.min_routes >= _MIN_ROUTES
    if options.needs_policy or prefers_policy or (suits_epochs and is_mixed):
        return Policy(shipped(IMPROVED), options.device)
    if suits_epochs or options.needs_cells:
        return LinearProgram()
    return None


def choose_clustering(options: MeanFieldOptions, controller: Controller) -> Clustering:
    """k-d cells, except for a policy of the paper's recipe, which gets the paper's k-means."""
    if isinstance(controller, Policy) and controller.is_papers:
        clusterer = options.clusterer or Named("kmeans", k_means)
        return Clustering(clusterer, controller.checkpoint.settings["clusters"])
    clusterer = options.clusterer or Named("kd", kd_cells)
    if isinstance(controller, Policy):
        return Clustering(clusterer, _TUNING_CELLS if options.tuning else _POLICY_CELLS)
    return Clustering(clusterer, num_cells=None)


def is_well_mixed(instance: Instance) -> bool:
    """Whether many trips join scattered places all over the map, in routes that are not short.

    No district then needs vehicles of its own. The policy plans as well as the linear program, and
    sooner, and the program's prices would add nothing to the bound.
    """
    if instance.num_jobs < _MIXED_MIN_JOBS or RouteLimits.of(instance).max_jobs < _MIXED_MIN_EPOCHS:
        return False
    stride = 1 + instance.num_jobs // _MIXED_SAMPLE
    pickups, dropoffs = instance.jobs.places[::stride].T
    elsewhere = np.random.default_rng(0).permutation(dropoffs)  # The seed must not sway the choice.

    metric = instance.metric
    mean_trip = metric.pairs(pickups, dropoffs).mean()
    mean_crossing = metric.pairs(pickups, elsewhere).mean()
    close_gap = np.quantile(metric.pairs(dropoffs, elsewhere), _CLOSE_PAIRS)
    is_scattered = close_gap > _MIXED_MIN_SCATTER * mean_trip
    crosses_map = mean_trip > _MIXED_MIN_REACH * mean_crossing
    return bool(is_scattered and crosses_map)
