"""Files and frames in, files and frames out."""

from mfsolver.model.geo_matrix import GeoMatrix

__all__ = ["GeoMatrix"]
