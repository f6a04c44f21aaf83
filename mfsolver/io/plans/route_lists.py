"""Plans as lists of node numbers: CVRPLIB's ``.sol``, SINTEF's solutions and TSPLIB's tours.

:class:`Numbering` says which stop a node is.
"""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mfsolver.errors import InputError
from mfsolver.io.files import read_text, replacing
from mfsolver.io.plans.stated import Fault
from mfsolver.io.standard.blocks import read_blocks, to_number
from mfsolver.io.standard.numbering import Numbering
from mfsolver.model import Instance, Solution, arrays
from mfsolver.model.arrays import Floats, Ints
from mfsolver.model.solution import split_by_route

_BY_LINE = re.IGNORECASE | re.MULTILINE
ROUTE = re.compile(
    r"^[ \t]*Route[ \t]*#?[ \t]*(?P<vehicle>\d{1,9})[ \t]*:(?P<nodes>.*)$", flags=_BY_LINE
)
_TOUR = re.compile(r"^\s*TOUR_SECTION", _BY_LINE)
_COST = re.compile(r"^\s*Cost:?\s*(\S+)", _BY_LINE)
_ONLY_A_COST = re.compile(r"\s*Cost\b", re.IGNORECASE)  # So begins a plan without routes.
_MOST_DIGITS = 9  # No instance has a billion nodes.


class NodeRoutes(NamedTuple):
    """Route ``r`` visits ``nodes[offsets[r]:offsets[r + 1]]``, and its depot is left out."""

    label: str
    nodes: Ints  # From 0. A word that is no such number is -1.
    offsets: Ints
    vehicles: Ints  # Each route's number.
    cost: float | None  # If the file states one.
    fault: Fault  # For one of the nodes.


class Tour(NamedTuple):
    """One cycle through all nodes, depots included."""

    nodes: Floats  # From 1, and unchecked.
    fault: Callable[[str], InputError]


def numbered_routes(instance: Instance, solution: Solution, nodes: Ints) -> list[list[int]]:
    """One list a route, of the stops' ``nodes`` but for negative ones.

    List ``k`` is vehicle ``k + 1``'s, so the idle vehicles of a mixed fleet have empty lists.
    """
    numbers = solution.numbers(instance.fleet).tolist()
    routes: list[list[int]] = [[] for _ in range(max(numbers, default=0))]
    for number, route in zip(numbers, split_by_route(nodes, solution.offsets), strict=True):
        routes[number - 1] = [node for node in route if node >= 0]
    return routes


def write_sol(
    path: str | os.PathLike[str], instance: Instance, solution: Solution, cost: float
) -> None:
    # vrplib's writer refuses the empty routes that keep a mixed fleet's vehicles in place.
    routes = numbered_routes(instance, solution, Numbering.of(instance).of_stop[solution.stops])
    lines = [f"Route #{k}: {' '.join(map(str, route))}" for k, route in enumerate(routes, 1)]
    with replacing(path) as scratch:
        scratch.write_text("\n".join([*lines, f"Cost: {cost:.12g}\n"]), encoding="utf-8")


def is_route_list(top: str) -> bool:
    """Whether a file that begins with ``top`` is for :func:`read_nodes`."""
    return bool(ROUTE.search(top) or _TOUR.search(top) or _ONLY_A_COST.match(top))


def read_nodes(path: str | os.PathLike[str]) -> NodeRoutes | Tour:
    text = read_text(path)
    if _TOUR.search(text):
        return _read_tour(os.fspath(path))
    return _parse_routes(str(path), text)


def _parse_routes(path: str, text: str) -> NodeRoutes:
    lines = list(ROUTE.finditer(text))
    routes = [line["nodes"].replace(",", " ").split() for line in lines]
    nodes = [
        int(word) if word.isdecimal() and len(word) <= _MOST_DIGITS else -1
        for route in routes
        for word in route
    ]
    offsets = arrays.offsets_of([len(route) for route in routes])
    cost = _COST.search(text)

    def fault(at: int, complaint: str) -> InputError:
        route = arrays.segment_of(offsets)[at]
        word = routes[route][at - offsets[route]]
        line = text.count("\n", 0, lines[route].start()) + 1
        return InputError(f"{path}, line {line}: {word[:40]!r} {complaint}")

    return NodeRoutes(
        label=path,
        nodes=np.array(nodes, np.int64),
        offsets=offsets,
        vehicles=np.array([int(line["vehicle"]) for line in lines], np.int64),
        cost=to_number(cost[1]) if cost else None,
        fault=fault,
    )


def _read_tour(path: str) -> Tour:
    for block in read_blocks(path):
        if block.key == "TOUR_SECTION":
            return Tour(block.listed_nodes(), block.fault)
    raise InputError(f"{path} ends before its TOUR_SECTION.")
