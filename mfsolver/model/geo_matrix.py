"""Given distances between places that are known to lie on the globe."""

from mfsolver.model.metric import Matrix


class GeoMatrix(Matrix):
    """A :class:`Matrix` whose ``points`` are (longitude, latitude) in degrees."""
