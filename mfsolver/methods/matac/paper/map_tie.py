"""How a policy is tied to its map: by the length of a step, and a fingerprint of the steps."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from mfsolver.errors import InputError, alert
from mfsolver.methods.matac.paper.game import MarkovMap
from mfsolver.model import RoadNetwork

# Steps. Over a longer edge, a discount of 0.95 leaves about a third or less of the next reward.
_LONG_EDGE = 20
_COARSE_EDGE = 2  # Steps for the median edge where 1 is too fine, as on the generated maps.


def tie_to_map(network: RoadNetwork, settings: Mapping[str, Any]) -> dict[str, Any]:
    """A run's ``settings`` with its ``map`` and ``step_length``. A resumed run keeps its own."""
    if settings.get("map") is None:
        step_length = _first_step_length(network, settings.get("step_length"))
    elif (resumed := tied_step_length(network, settings)) is not None:
        step_length = resumed
    else:
        raise InputError(
            f"{settings['roads']} has changed since this run began. Choose another output."
        )
    return {**settings, "map": _fingerprint(network, step_length), "step_length": step_length}


def tied_step_length(network: RoadNetwork, settings: Mapping[str, Any]) -> float | None:
    """The step length of a checkpoint with these settings, or ``None`` if its map is another."""
    # A checkpoint that states none has one of the two defaults.
    stated = settings.get("step_length")
    candidates = [stated] if stated else [1.0, _coarse_step_length(network)]
    for step_length in candidates:
        if _fingerprint(network, step_length) == settings["map"]:
            return step_length
    return None


def median_edge(network: RoadNetwork) -> float:
    return float(np.median(network.lengths)) if len(network.lengths) else 0.0


def _first_step_length(network: RoadNetwork, given: float | None) -> float:
    """The paper's, which is 1, unless another is given or the edges are far too long for it."""
    wanted = 1.0 if given is None else float(given)
    steps = median_edge(network) / wanted
    if steps <= _LONG_EDGE:
        return wanted
    coarse = _coarse_step_length(network)
    fault = f"The median edge would take {steps:,.0f} steps, and the limit is {_LONG_EDGE}."
    if given is not None:
        raise InputError(f"{fault} Give a longer --step-length, such as {coarse:.3g}.")
    alert(f"{fault} A step is {coarse:.6g} long instead of 1 (set --step-length).")
    return coarse


def _coarse_step_length(network: RoadNetwork) -> float:
    median = median_edge(network)
    return median / _COARSE_EDGE if median > 0 else 1.0


def _fingerprint(network: RoadNetwork, step_length: float) -> str:
    steps = np.asarray(MarkovMap.of(network, step_length).steps)
    return hashlib.sha256(steps.tobytes()).hexdigest()[:16]
