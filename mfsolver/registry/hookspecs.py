"""The hooks of the pluggy project ``mfsolver``. Each returns a mapping from names to things."""

from collections.abc import Mapping
from typing import Protocol

import pluggy

from mfsolver.backends import Backend
from mfsolver.io.options import Reader
from mfsolver.methods.meanfield.clustering import Clusterer
from mfsolver.model import Instance, Solution
from mfsolver.runtime.run import Run

PROJECT = "mfsolver"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


class Postprocessor(Protocol):
    def __call__(self, instance: Instance, solution: Solution, run: Run, /) -> Solution:
        """Returns the plan to use instead. It must be feasible, and may cost more."""


@hookspec
def mfsolver_backends() -> Mapping[str, Backend]:
    """Methods for ``backend=``, and for ``refine=`` if they can start from a plan."""
    raise NotImplementedError


@hookspec
def mfsolver_readers() -> Mapping[str, Reader]:
    """File formats for ``format=``."""
    raise NotImplementedError


@hookspec
def mfsolver_clusterers() -> Mapping[str, Clusterer]:
    """Ways to group places into cells, for ``clusterer=``."""
    raise NotImplementedError


@hookspec
def mfsolver_postprocessors() -> Mapping[str, Postprocessor]:
    """Last changes to a plan, for ``postprocess=``."""
    raise NotImplementedError
