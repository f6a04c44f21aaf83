"""The built-in plugin. It registers through the same hooks as any other."""

from mfsolver import backends
from mfsolver.io.options import Reader
from mfsolver.io.readers import READERS
from mfsolver.methods.meanfield.clustering import Clusterer, k_means, k_medoids, kd_cells
from mfsolver.registry.hookspecs import hookimpl


@hookimpl
def mfsolver_backends() -> dict[str, backends.Backend]:
    return {backend.name: backend for backend in backends.BUILT_IN}


@hookimpl
def mfsolver_readers() -> dict[str, Reader]:
    return READERS


@hookimpl
def mfsolver_clusterers() -> dict[str, Clusterer]:
    return {"kd": kd_cells, "kmeans": k_means, "kmedoids": k_medoids}
