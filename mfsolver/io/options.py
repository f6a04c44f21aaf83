"""What a reader is, and what it is told."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from mfsolver.errors import InputError
from mfsolver.model import Instance, Rules

Source: TypeAlias = Any
"""A path, a pandas or polars frame, a vrplib dictionary, or PyVRP's data or model."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Rules):
    """The keywords of :func:`mfsolver.read` that describe the problem.

    ``instance.under(options)`` applies those that make sense for any instance.
    """

    depots: ArrayLike | None = None
    columns: Mapping[str, str | int | None] | str | None = None
    strict: bool = False
    rounding: str | None = None
    max_wait: float | None = None
    fleet: Source = None
    roads: Any = None
    weight: str | None = None

    @property
    def rules(self) -> dict[str, Any]:
        """The keywords that :meth:`Instance.from_trips` shares with :class:`Rules`."""
        return {field.name: getattr(self, field.name) for field in fields(Rules)}

    def refuse_table_options(self, label: str, *others: str) -> None:
        """For sources that state their own depots, times and distances."""
        for name in ("depots", "columns", "max_wait", "fleet", "roads", "weight", *others):
            if getattr(self, name) is not None:
                flag = "--" + name.replace("depots", "depot").replace("_", "-")
                raise InputError(f"{flag} does not apply to {label}; leave it out.")


class Reader(Protocol):
    def __call__(self, source: Source, options: ReadOptions, /) -> Instance:
        """Builds an instance. A path arrives as a string."""


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)
