"""Plans as lists of node numbers: CVRPLIB's ``.sol``, SINTEF's solutions and TSPLIB's tours."""

import itertools
import os
import re

import numpy as np

from mfsolver.errors import InputError, alert
from mfsolver.evaluation import evaluate
from mfsolver.io.files import read_text, replacing
from mfsolver.io.standard.blocks import read_blocks, to_number
from mfsolver.io.standard.numbering import Numbering
from mfsolver.model import Instance, Shipments, Solution, arrays
from mfsolver.model.arrays import Ints

ROUTE = re.compile(r"^[ \t]*Route[ \t]*#?[ \t]*(\d{1,9})[ \t]*:(.*)$", re.I | re.MULTILINE)
SIGN = re.compile(rf"{ROUTE.pattern}|^\s*TOUR_SECTION|\A\s*Cost\b", re.I | re.MULTILINE)


def numbered_routes(instance: Instance, solution: Solution, nodes: Ints) -> list[list[int]]:
    """One list of ``nodes`` a route. In a mixed fleet, list ``k`` is vehicle ``k + 1``'s."""
    numbers = solution.numbers(instance.fleet).tolist()
    routes: list[list[int]] = [[] for _ in range(max(numbers, default=0))]
    flat = nodes.tolist()
    spans = itertools.pairwise(solution.offsets.tolist())
    for number, (first, last) in zip(numbers, spans, strict=True):
        routes[number - 1] = [node for node in flat[first:last] if node >= 0]
    return routes


def write_sol(
    path: str | os.PathLike[str], instance: Instance, solution: Solution, cost: float
) -> None:
    # vrplib's writer refuses the empty routes that keep a mixed fleet's vehicles in place.
    routes = numbered_routes(instance, solution, Numbering.of(instance).of_stop[solution.stops])
    lines = [f"Route #{k}: {' '.join(map(str, route))}" for k, route in enumerate(routes, 1)]
    with replacing(path) as scratch:
        scratch.write_text("\n".join([*lines, f"Cost: {cost:.12g}\n"]), encoding="utf-8")


def read_route_list(path: str | os.PathLike[str], instance: Instance, lenient: bool) -> Solution:
    text, numbering = read_text(path), Numbering.of(instance)
    stop_at = np.full(len(numbering.places) + 1, -1)
    stop_at[numbering.of_stop] = np.arange(len(numbering.of_stop))
    if re.search(r"^\s*TOUR_SECTION", text, re.I | re.MULTILINE):
        return _read_tour(os.fspath(path), stop_at)
    numbers, routes = [], []
    for match in ROUTE.finditer(text):
        words = match[2].replace(",", " ").split()
        nodes = [int(word) if word.isdecimal() and len(word) < 10 else -1 for word in words]
        routes.append(stop_at[np.minimum(nodes, len(stop_at) - 1).astype(np.int64)])
        numbers.append(int(match[1]))
        for at in np.flatnonzero(routes[-1] < 0)[:1]:
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(
                f"{path}, line {line}: {words[at][:40]!r} is no customer of this instance. Routes "
                "leave the depot out, and count nodes from 0. Do the two files belong together?"
            )
    offsets = arrays.offsets_of([len(route) for route in routes])
    types = instance.fleet.types_of(np.array(numbers, np.int64))
    plan = Solution(np.concatenate([[], *routes]), offsets, types, numbers)
    if lenient and isinstance(instance.jobs, Shipments):
        _warn_of_another_cost(path, text, evaluate(instance, plan).cost)
    return plan


def _warn_of_another_cost(path: str | os.PathLike[str], text: str, cost: float) -> None:
    """Node numbers shift with the rows of a table, and only the cost can show that they have."""
    match = re.search(r"^\s*Cost:?\s*(\S+)", text, re.I | re.MULTILINE)
    stated = to_number(match[1]) if match else None
    if stated is not None and not np.isclose(stated, cost, rtol=1e-5, atol=0):
        message = (
            f"{path} states a cost of {stated:.7g}, and its routes now cost {cost:.7g}. It names "
            "stops by position, so if rows have come or gone, re-plan from a .csv or .json."
        )
        alert(message)


def _read_tour(path: str, stop_at: Ints) -> Solution:
    """One cycle through all nodes, numbered from 1. Each visit to a depot begins a route."""
    blocks = [block for block in read_blocks(path) if block.key == "TOUR_SECTION"]
    if not blocks:
        raise InputError(f"{path} ends before its TOUR_SECTION.")
    nodes = blocks[0].numbers()
    nodes = nodes[nodes != -1]
    for node in nodes[(nodes < 1) | (nodes >= len(stop_at)) | (nodes != np.floor(nodes))][:1]:
        raise blocks[0].fault(f"the tour visits {node:g}; the nodes are 1 to {len(stop_at) - 1}.")
    stops = stop_at[nodes.astype(np.int64) - 1]
    if not (stops < 0).any():
        raise blocks[0].fault("the tour never visits the depot.")
    stops = np.roll(stops, -int(np.argmax(stops < 0)))
    starts = np.flatnonzero(stops < 0)
    offsets = np.append(starts - np.arange(len(starts)), len(stops) - len(starts))
    return Solution(stops[stops >= 0], offsets)
