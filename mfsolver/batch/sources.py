"""The instances of a batch: which files they are, and what they are called."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from mfsolver.errors import InputError
from mfsolver.io.files import peek_text
from mfsolver.io.options import is_path
from mfsolver.io.plans import route_lists
from mfsolver.model import Instance

FilePath: TypeAlias = str | os.PathLike[str]

_NO_INSTANCES = re.compile(
    r"\..*|(readme|licen[cs]e)(\..*)?|.*\.(sol|tour|graphml|md|png|svg|pdf|html|geojson|npz|py)",
    re.IGNORECASE,
)
_HEAD = 100  # Characters. A plan in JSON names its format within them.


class NamedSource(NamedTuple):
    """``name`` is unique in its batch, and is what the row and the plan's file are called."""

    name: str
    source: FilePath | Instance


def list_sources(
    sources: Any, output: FilePath | None, companions: Iterable[object]
) -> list[NamedSource]:
    """From a folder, or from paths and instances. ``companions`` are what the options name."""
    found = _instances_in(Path(sources), companions) if is_path(sources) else list(sources)
    for source in found:
        if isinstance(source, Instance):
            continue
        if not is_path(source):
            kind = type(source).__name__
            raise InputError(f"A source is a {kind}; give paths, or read it first.")
        if output is not None and Path(source).resolve().parent == Path(output).resolve():
            raise InputError(
                f"{output} holds the instances. Choose another folder for the results."
            )
    return [NamedSource(name, one) for name, one in zip(_unique_names(found), found, strict=True)]


def best_known_beside(source: FilePath | Instance) -> Path | None:
    """The published plan for an instance's file, if it lies in the same folder."""
    if isinstance(source, Instance):
        return None
    path = Path(source)
    unpacked = path.name.removesuffix(".gz").removesuffix(".zip")
    stem, _, _ = unpacked.rpartition(".")
    for suffix in (".sol", ".opt.tour"):
        candidate = path.with_name((stem or path.name) + suffix)
        if candidate.is_file():
            return candidate
    return None


def _instances_in(folder: Path, companions: Iterable[Any]) -> list[Path]:
    """Its files, but for solutions, maps, notes and the ``companions``."""
    skipped = {Path(one).resolve() for one in companions if is_path(one)}
    try:
        files = sorted(path for path in folder.iterdir() if not path.is_dir())
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from None
    files = [path for path in files if not _NO_INSTANCES.fullmatch(path.name)]
    files = [path for path in files if path.resolve() not in skipped and not _is_solution(path)]
    if not files:
        raise InputError(f"{folder} holds no instances. Its subfolders are not searched.")
    return files


def _is_solution(path: Path) -> bool:
    try:
        top = peek_text(path)
    except InputError:
        return False  # Its own row will say why it cannot be read.
    return bool(route_lists.ROUTE.search(top)) or '"mfsolver-solution"' in top[:_HEAD]


def _unique_names(sources: list[Any]) -> list[str]:
    """File names, numbered where two would be one on some file system."""
    names = []
    uses = Counter({"summary": 1})  # Or a plan in CSV could overwrite summary.csv.
    for source in sources:
        name = Path(source.name if isinstance(source, Instance) else source).name or "instance"
        while uses[name.casefold()]:
            uses[name.casefold()] += 1
            name = f"{name}~{uses[name.casefold()]}"
        uses[name.casefold()] = 1
        names.append(name)
    return names
