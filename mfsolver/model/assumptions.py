"""The sentence which says that an instance's depot was assumed, and not given.

Stored instances and plans keep nothing else of that fact, so its wording is part of their format.
"""

import re
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from mfsolver.model.points import point_as_text

if TYPE_CHECKING:
    from mfsolver.model.instance import Instance

ASSUMED_DEPOT = "The depot is "
"""How the sentence begins."""


def depot_sentence(description: str) -> str:
    return f"{ASSUMED_DEPOT}{description} (set --depot)."


def depot_at_median(point: ArrayLike) -> str:
    return depot_sentence(f"the median pickup, {point_as_text(point)}")


def depot_at_node(node: object, reason: str) -> str:
    return depot_sentence(f"node {node}, the {reason}")


def depot_named_in(sentence: str) -> list[str]:
    """The two coordinates of :func:`depot_at_median`, or the node of :func:`depot_at_node`.

    Any other sentence names nothing.
    """
    at_median = re.match(rf"{ASSUMED_DEPOT}the median pickup, (\S+),(\S+) \(", sentence)
    match = at_median or re.match(rf"{ASSUMED_DEPOT}node (.+), the ", sentence)
    return list(match.groups()) if match else []


def has_assumed_depot(instance: "Instance") -> bool:
    return any(sentence.startswith(ASSUMED_DEPOT) for sentence in instance.assumptions)
