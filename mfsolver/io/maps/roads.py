"""Reads street networks from GraphML, such as OSMnx saves, and from networkx graphs."""

import math
import os
import re
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.files import replacing, unpacked
from mfsolver.io.options import is_path
from mfsolver.model import GreatCircle, Plane, RoadNetwork, units
from mfsolver.model.arrays import Floats, Ints

# Patterns for a map's crs, in lower case: by EPSG code, PROJ string or WKT.
_GEOGRAPHIC = r"4326|epsg\D*4\d{3}\b|longlat|latlon|crs:?84|^geog|^wgs ?84$"
_IN_METRES = r"utm|\+units=m\b|epsg\D*(32[67]\d\d|258\d\d|269[012]\d|3857|27700|28992|2154)\b"
_DEGREE_NAMES = (("lat", "lon"), ("lat", "lng"), ("latitude", "longitude"))
_SAME_DEGREES = 1e-3  # About 100 m. If x and y are so near to lon and lat, they are copies of them.


class _Edges(NamedTuple):
    """Directed edges, between the positions of nodes."""

    tails: Ints
    heads: Ints
    lengths: Floats


class _MapFrame(NamedTuple):
    """The keywords of :class:`RoadNetwork` for the nodes' coordinates and the weights' unit."""

    points: Floats | None
    unit: str | None
    is_geographic: bool = False
    projected: Floats | None = None


def read_roads(source: Any, weight: str | None = None) -> RoadNetwork:
    """A network from a GraphML file or a networkx graph, directed or not.

    ``weight`` names the edges' attribute to drive by. The default is ``"length"``.
    """
    if isinstance(source, RoadNetwork):
        return source
    label = str(source) if is_path(source) else "The graph"
    weight = weight or "length"
    graph = _graph(label, source)
    names = np.fromiter(map(str, graph), object, len(graph))
    roles = [str(role) for _, role in graph.nodes(data="role", default="")]
    try:
        edges = _edges(graph, weight)
        geometry = _geometry(graph, edges, weight)
        return RoadNetwork(
            names, **edges._asdict(), **geometry._asdict(), roles=roles, weight=weight
        )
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


def _edges(graph: Any, weight: str) -> _Edges:
    """An undirected edge is two directed ones."""
    index = {node: position for position, node in enumerate(graph)}
    default = graph.graph.get("edge_default", {}).get(weight)
    rows = [
        (index[tail], index[head], _length(tail, head, data, weight, default))
        for tail, head, data in graph.edges(data=True)
    ]
    tails, heads, lengths = np.array(rows).reshape(-1, 3).T
    tails, heads = tails.astype(np.int64), heads.astype(np.int64)
    if graph.is_directed():
        return _Edges(tails, heads, lengths)
    return _Edges(np.append(tails, heads), np.append(heads, tails), np.append(lengths, lengths))


def _length(tail: Any, head: Any, data: dict, weight: str, default: Any) -> float:
    value = data.get(weight, default)
    try:
        length = float(value)
    except (TypeError, ValueError):
        length = math.nan
    if 0 <= length < math.inf:
        return length
    edge = f"the edge from {tail} to {head}"
    if value is None:
        others = ", ".join(sorted(map(str, data))) or "no attributes"
        raise InputError(
            f"{edge} has no {weight!r}. Add it, or choose a --weight: it has {others}."
        )
    raise InputError(
        f"{edge} has the {weight} {value!r}. Give a finite number that is not negative."
    )


def _geometry(graph: Any, edges: _Edges, weight: str) -> _MapFrame:
    crs = str(graph.graph.get("crs", "")).lower()
    xy = _points(graph, ("x", "y"))
    degrees = _named_degrees(graph)
    if xy is not None and (np.abs(xy[:, ::-1]) <= GreatCircle.LIMITS).all():
        yx = xy[:, ::-1]  # These may be latitudes and longitudes.
        if degrees is None and _are_degrees(yx, crs, edges):
            degrees = yx
        if degrees is not None and np.allclose(degrees, yx, atol=_SAME_DEGREES):
            xy = None

    if degrees is not None:
        metres = units.metres_between(degrees, edges.tails, edges.heads)
        unit = units.unit_of(weight, edges.lengths, metres)
        return _MapFrame(degrees, unit, is_geographic=True, projected=xy)
    if xy is not None and re.search(_IN_METRES, crs):
        metres = Plane(xy).pairs(edges.tails, edges.heads)
        return _MapFrame(xy, units.unit_of(weight, edges.lengths, metres))
    return _MapFrame(xy, units.unit_of(weight, edges.lengths, metres=None))


def _named_degrees(graph: Any) -> Floats | None:
    for axes in _DEGREE_NAMES:
        degrees = _points(graph, axes)
        if degrees is not None:
            return degrees
    return None


def _are_degrees(points: Floats, crs: str, edges: _Edges) -> bool:
    """Whether the ``crs`` says so or, for want of one, the edges' lengths fit them as degrees."""
    if crs:
        return bool(re.search(_GEOGRAPHIC, crs))
    return units.is_in_metres(edges.lengths, units.metres_between(points, edges.tails, edges.heads))


def _points(graph: Any, axes: tuple[str, str]) -> Floats | None:
    """The nodes' coordinates by these names, if all have them."""
    try:
        points = [[data[axis] for axis in axes] for data in graph.nodes.values()]
        return np.array(points, float).reshape(-1, 2)
    except (KeyError, TypeError, ValueError):
        return None
