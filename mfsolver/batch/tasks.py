"""One instance's work. It carries its files as bytes, so a worker needs no shared file system."""

import dataclasses
import hashlib
import json
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mfsolver.errors import MfsolverError, name_of
from mfsolver.evaluation import evaluate
from mfsolver.io import ReadOptions, read_solution
from mfsolver.model import Instance
from mfsolver.reading import read_with
from mfsolver.registry import default_registry
from mfsolver.result import Result
from mfsolver.solving import solve
from mfsolver.version import __version__

FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    """One row of ``summary.csv``, and the :class:`Result` if it was asked for.

    ``status`` is the result's, or ``"failed"`` with the cause in ``message``.
    """

    instance: str
    status: str
    backend: str | None = None
    cost: float | None = None
    lower_bound: float | None = None
    gap: float | None = None
    best_known: float | None = None
    best_known_gap: float | None = None
    num_vehicles: int | None = None
    num_jobs: int | None = None
    num_unserved: int | None = None
    seconds: float | None = None
    seed: int | None = None
    version: str = __version__
    solution: str | None = None
    message: str | None = None
    result: Result | None = field(default=None, repr=False, compare=False)

    @property
    def feasible(self) -> bool:
        return self.cost is not None

    def row(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "result"}


@dataclass(frozen=True)
class Attached:
    """A file, by the path that the user gave and its content."""

    path: str
    content: bytes = field(repr=False)

    @classmethod
    def of(cls, path: Any) -> "Attached":
        return cls(str(path), Path(path).read_bytes())


@dataclass(frozen=True)
class Task:
    """``settings`` are keywords of ``solve``. ``things`` are the objects that they name."""

    name: str
    source: Attached | Instance
    best_known: Attached | None
    format: str | None
    options: ReadOptions
    settings: dict[str, Any]
    things: dict[Any, Any]
    suffix: str | None  # Of the solution file, if one is wanted.
    keeps_result: bool

    def fingerprint(self) -> str:
        """It changes with the input and with every option that can change the plan's file."""
        settings = {name: value for name, value in self.settings.items() if name != "threads"}
        parts = [self.source, self.best_known, self.format, self.options, settings, self.suffix]
        return hashlib.sha256(json.dumps(parts, default=_essence).encode()).hexdigest()


def run_task(task: Task) -> tuple[Outcome, bytes | None]:
    """The outcome, whatever happens, and the solution file's content."""
    started, local = time.monotonic(), {}
    with tempfile.TemporaryDirectory() as folder, _noting_warnings() as notes:

        def unpack(thing: Any) -> Any:
            if not isinstance(thing, Attached):
                return thing
            path = Path(tempfile.mkdtemp(dir=folder)) / Path(thing.path).name
            path.write_bytes(thing.content)
            local[str(path)] = thing.path
            return str(path)

        content = None
        try:
            result = _solve(task, unpack)
            outcome = _outcome(task, result, _best_known(unpack(task.best_known), result))
            if result.feasible and task.suffix:
                result.write(path := Path(folder) / f"plan{task.suffix}")
                content = path.read_bytes()
        except Exception as error:
            cause = str(error) if isinstance(error, MfsolverError) else repr(error)
            outcome = Outcome(task.name, FAILED, message=cause)
    message = " ".join(filter(None, [outcome.message, *(str(note.message) for note in notes)]))
    for copy, original in local.items():
        message = message.replace(copy, original)
    known = {"seconds": time.monotonic() - started, "seed": task.settings["seed"]}
    return dataclasses.replace(outcome, message=message or None, **known), content


def _solve(task: Task, unpack: Any) -> Result:
    registry, instance = default_registry().including(task.things), unpack(task.source)
    if not isinstance(instance, Instance):
        options = ReadOptions(**{name: unpack(value) for name, value in vars(task.options).items()})
        instance = read_with(instance, task.format, options, registry)
    settings = {name: unpack(value) for name, value in task.settings.items()}
    return solve(instance, registry=registry, **settings)


def _best_known(path: str | None, result: Result) -> float | None:
    """The published plan's cost by our evaluator, since files state theirs in many units."""
    if path is None:
        return None
    try:
        evaluation = evaluate(result.instance, read_solution(path, result.instance))
    except MfsolverError as error:
        warnings.warn(f"No best-known cost: {error}", stacklevel=1)
        return None
    for violation in evaluation.violations[:1]:
        warnings.warn(f"No best-known cost: in {path}, {violation}", stacklevel=1)
    return evaluation.cost if evaluation.feasible else None


def _outcome(task: Task, result: Result, best: float | None) -> Outcome:
    shared = ("backend", "cost", "lower_bound", "gap", "num_vehicles", "num_jobs", "message")
    return Outcome(
        task.name,
        result.status.value,
        best_known=best,
        best_known_gap=result.cost / best - 1 if best and result.cost is not None else None,
        num_unserved=len(result.unserved),
        result=result if task.keeps_result else None,
        **{name: getattr(result, name) for name in shared},
    )


@contextmanager
def _noting_warnings() -> Iterator[list[warnings.WarningMessage]]:
    if threading.current_thread() is not threading.main_thread():
        yield []  # Catching them is not safe among threads.
        return
    with warnings.catch_warnings(record=True) as notes:
        yield notes


def _essence(thing: Any) -> Any:
    """What makes ``thing`` the same in another process."""
    if isinstance(thing, Attached):
        return hashlib.sha256(thing.content).hexdigest()
    if isinstance(thing, np.ndarray | np.generic):
        return thing.tolist()
    if hasattr(thing, "__code__"):
        code, cells = thing.__code__, [cell.cell_contents for cell in thing.__closure__ or ()]
        plain = [
            value for value in (*code.co_consts, *cells) if isinstance(value, int | float | str)
        ]
        return [name_of(thing), code.co_code.hex(), code.co_names, plain]
    if hasattr(thing, "arguments"):
        return thing.arguments()
    if dataclasses.is_dataclass(thing):
        # Leaving out what is unset lets a later release add options.
        return [name_of(type(thing)), {k: v for k, v in vars(thing).items() if v is not None}]
    return thing.to_dict() if hasattr(thing, "columns") else repr(thing)
