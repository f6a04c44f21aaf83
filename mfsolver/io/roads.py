"""Reads street networks from GraphML, such as OSMnx saves, and from networkx graphs."""

import math
import os
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.files import replacing, unpacked
from mfsolver.io.options import is_path
from mfsolver.model import RoadNetwork


def read_roads(source: Any, weight: str | None = None) -> RoadNetwork:
    """A network from a GraphML file or a networkx graph, directed or not.

    ``weight`` names the edges' attribute to drive by. The default is ``"length"``.
    """
    if isinstance(source, RoadNetwork):
        return source
    import networkx

    label, graph, weight = (
        str(source) if is_path(source) else "The graph",
        source,
        weight or "length",
    )
    if is_path(source):
        try:
            with unpacked(source) as stream:
                graph = networkx.read_graphml(stream, force_multigraph=True)
        except InputError:
            raise
        except (ParseError, networkx.NetworkXError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"{label} cannot be read as GraphML: {error}.") from None
    if not isinstance(graph, networkx.Graph):
        raise InputError(f"roads is a {type(graph).__name__}; give GraphML or a networkx graph.")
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
    points, is_geographic = _points(graph)
    names = np.fromiter(map(str, graph), object, len(graph))
    unit = "m" if is_geographic and weight == "length" else None
    roles = [str(role) for _, role in graph.nodes(data="role", default="")]
    try:
        return RoadNetwork(
            names, edges[:, 0], edges[:, 1], edges[:, 2], points, is_geographic, unit, roles
        )
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def write_roads(graph: Any, path: str | os.PathLike[str]) -> None:
    import networkx

    with replacing(path) as scratch, scratch.open("wb") as stream:
        networkx.write_graphml_xml(graph, stream)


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


def _points(graph: Any) -> tuple[np.ndarray | None, bool]:
    """The nodes' coordinates, if all have some, and whether those are (lat, lon)."""
    is_in_degrees = "4326" in str(graph.graph.get("crs", ""))
    for axes in (("lat", "lon"), ("y", "x") if is_in_degrees else ("x", "y")):
        try:
            points = np.array(
                [[data[axis] for axis in axes] for data in graph.nodes.values()], float
            )
        except (KeyError, TypeError, ValueError):
            continue
        return points, axes[0] != "x"
    return None, False
