"""What a reader is, and what it is told."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from mfsolver.model import Instance

Source: TypeAlias = Any
"""A path, or a pandas or polars frame."""


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of :func:`mfsolver.read` that describe the problem."""

    max_jobs: float | None = None
    vehicles: int | None = None
    depots: ArrayLike | None = None
    columns: Mapping[str, str | int] | str | None = None
    strict: bool = False


class Reader(Protocol):
    def __call__(self, source: Source, options: ReadOptions, /) -> Instance:
        """Builds an instance. A path arrives as a string."""
