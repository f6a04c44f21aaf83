"""Reads street networks from GraphML, such as OSMnx saves, and from networkx graphs."""

import math
import os
import re
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.files import replacing, unpacked
from mfsolver.io.options import is_path
from mfsolver.model import GreatCircle, Plane, RoadNetwork, units
from mfsolver.model.arrays import Floats, Ints

_GEOGRAPHIC = r"4326|epsg\D*4\d{3}\b|longlat|latlon|crs:?84|^geog|^wgs ?84$"
_IN_METRES = r"utm|\+units=m\b|epsg\D*(32[67]\d\d|258\d\d|269[012]\d|3857|27700|28992|2154)\b"
_DEGREE_NAMES = (("lat", "lon"), ("lat", "lng"), ("latitude", "longitude"))


def read_roads(source: Any, weight: str | None = None) -> RoadNetwork:
    """A network from a GraphML file or a networkx graph, directed or not.

    ``weight`` names the edges' attribute to drive by. The default is ``"length"``.
    """
    if isinstance(source, RoadNetwork):
        return source
    label, weight = str(source) if is_path(source) else "The graph", weight or "length"
    graph = _graph(label, source)
    index = {node: position for position, node in enumerate(graph)}
    default = graph.graph.get("edge_default", {}).get(weight)
    edges = np.array(
        [
            (index[tail], index[head], _length(label, tail, head, data, weight, default))
            for tail, head, data in graph.edges(data=True)
        ]
    ).reshape(-1, 3)
    if not graph.is_directed():
        edges = np.vstack([edges, edges[:, [1, 0, 2]]])
    names = np.fromiter(map(str, graph), object, len(graph))
    roles = [str(role) for _, role in graph.nodes(data="role", default="")]
    tails, heads, lengths = edges[:, 0].astype(np.int64), edges[:, 1].astype(np.int64), edges[:, 2]
    try:
        geometry = _geometry(graph, tails, heads, lengths, weight)
        return RoadNetwork(names, tails, heads, lengths, roles=roles, weight=weight, **geometry)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def write_roads(graph: Any, path: str | os.PathLike[str]) -> None:
    import networkx

    with replacing(path) as scratch, scratch.open("wb") as stream:
        networkx.write_graphml_xml(graph, stream)


def _graph(label: str, source: Any) -> Any:
    import networkx

    if isinstance(source, networkx.Graph):
        return source
    if not is_path(source):
        raise InputError(f"roads is a {type(source).__name__}; give GraphML or a networkx graph.")
    try:
        with unpacked(source) as stream:
            return networkx.read_graphml(stream, force_multigraph=True)
    except InputError:
        raise
    except (ParseError, networkx.NetworkXError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{label} cannot be read as GraphML: {error}.") from None


def _length(label: str, tail: Any, head: Any, data: dict, weight: str, default: Any) -> float:
    value = data.get(weight, default)
    try:
        if 0 <= (length := float(value)) < math.inf:
            return length
    except (TypeError, ValueError):
        pass
    edge = f"{label}: the edge from {tail} to {head}"
    if value is None:
        others = ", ".join(sorted(map(str, data))) or "no attributes"
        raise InputError(
            f"{edge} has no {weight!r}. Add it, or choose a --weight: it has {others}."
        )
    raise InputError(
        f"{edge} has the {weight} {value!r}. Give a finite number that is not negative."
    )


def _geometry(graph: Any, tails: Ints, heads: Ints, lengths: Floats, weight: str) -> dict[str, Any]:
    """The keywords of :class:`RoadNetwork` for the nodes' coordinates and the weights' unit."""

    def metres_between(degrees: Floats) -> Floats:
        return 1000 * GreatCircle(degrees).pairs(tails, heads)

    crs, xy = str(graph.graph.get("crs", "")).lower(), _points(graph, ("x", "y"))
    named = (_points(graph, axes) for axes in _DEGREE_NAMES)
    degrees = next((points for points in named if points is not None), None)
    if xy is not None and (np.abs(xy[:, ::-1]) <= GreatCircle.LIMITS).all():
        if degrees is not None:
            xy = None if np.allclose(degrees, xy[:, ::-1], atol=1e-3) else xy
        elif re.search(_GEOGRAPHIC, crs) or (
            not crs and units.is_in_metres(lengths, metres_between(xy[:, ::-1]))
        ):
            degrees, xy = xy[:, ::-1], None
    if degrees is not None:
        unit = units.unit_of(weight, lengths, metres_between(degrees))
        return {"points": degrees, "is_geographic": True, "projected": xy, "unit": unit}
    metres = None
    if xy is not None and re.search(_IN_METRES, crs):
        metres = Plane(xy).pairs(tails, heads)
    return {"points": xy, "unit": units.unit_of(weight, lengths, metres)}


def _points(graph: Any, axes: tuple[str, str]) -> Floats | None:
    """The nodes' coordinates by these names, if all have them."""
    try:
        points = [[data[axis] for axis in axes] for data in graph.nodes.values()]
        return np.array(points, float).reshape(-1, 2)
    except (KeyError, TypeError, ValueError):
        return None
