"""What a reader is, and what it is told."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from mfsolver.errors import InputError
from mfsolver.model import Instance, Rules
from mfsolver.model.options import Option, flag_of, options_of
from mfsolver.model.rules import TIME_GROUP

Source: TypeAlias = Any
"""A path, a pandas or polars frame, a vrplib dictionary, or PyVRP's data or model."""

INPUT_GROUP = "the input"
"""The heading in ``--help`` of the options that say how files are to be read."""

# Beside the rules, only these suit a source that is no trip table.
_FOR_ANY_SOURCE = ("strict", "rounding")


def _parse_depot(text: str) -> tuple[float, float] | str:
    """A point, or else the name of a node."""
    if "," not in text:
        return text.strip()
    try:
        first, second = map(float, text.strip("()[] ").split(","))
    except ValueError:
        raise InputError(f"{text!r} is not two numbers like 40.75,-73.98") from None
    return first, second


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Rules):
    """The keywords of :func:`mfsolver.read` that describe the problem.

    ``instance.under(options)`` applies those that make sense for any instance.
    """

    depots: ArrayLike | None = Option(
        "where vehicles start and end (default: the median pickup)",
        "They are (lat, lon), (x, y) or nodes.",
        hint="repeat it for several",
        metavar="LAT,LON|X,Y|NODE",
        parse=_parse_depot,
        flag="--depot",
        repeats=True,
    ).field()
    columns: Mapping[str, str | int | None] | str | None = Option(
        "which column plays which role, by name or by position from 1",
        'Give it where the names do not tell: ``{"pickup_lat": "A", "pickup_lon": 3}``. ``None`` '
        "gives a role no column.",
        hint="like pickup_lat=A,pickup_lon=3,load=none",
        metavar="ROLE=NAME,...",
        group=INPUT_GROUP,
    ).field()
    strict: bool = Option(
        "refuse a table that has unusable rows",
        "Otherwise those are listed as unserved.",
        is_switch=True,
        group=INPUT_GROUP,
    ).field(False)
    rounding: str | None = Option(
        "of distances (default: the format's own)",
        'It is ``"round"``, ``"dimacs"``, ``"exact"`` or ``"none"``.',
        choices=["round", "dimacs", "exact", "none"],
        group=INPUT_GROUP,
    ).field()
    max_wait: float | None = Option(
        "how long after the table's time for it a job may be picked up",
        metavar="T",
        parse=float,
        group=TIME_GROUP,
    ).field()
    fleet: Source = Option(
        "a table with one row per vehicle",
        "It stands instead of ``depots`` and ``vehicles``.",
        metavar="FILE",
    ).field()
    roads: Any = Option(
        "a street network to drive on",
        "It is a GraphML file or a networkx graph.",
        metavar="GRAPHML",
        group=INPUT_GROUP,
    ).field()
    weight: str | None = Option(
        "the attribute with its edges' length or travel time (default: length)",
        metavar="ATTRIBUTE",
        group=INPUT_GROUP,
    ).field()

    @property
    def rules(self) -> dict[str, Any]:
        """The keywords that a reader can hand on to :meth:`Instance.from_trips`."""
        return {keyword: getattr(self, keyword) for keyword in options_of(Rules)}

    def refuse_table_options(self, label: str, *others: str) -> None:
        """For sources that state their own depots, times and distances."""
        suitable = {*options_of(Rules), *_FOR_ANY_SOURCE}
        for_tables = [keyword for keyword in options_of(ReadOptions) if keyword not in suitable]
        for keyword in (*for_tables, *others):
            if getattr(self, keyword) is not None:
                flag = flag_of(ReadOptions, keyword)
                raise InputError(f"{flag} does not apply to {label}; leave it out.")


class Reader(Protocol):
    def __call__(self, source: Source, options: ReadOptions, /) -> Instance:
        """Builds an instance. A path arrives as a string."""


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)
