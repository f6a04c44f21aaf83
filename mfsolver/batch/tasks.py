"""One instance's work. It carries its files as bytes, so a worker needs no shared file system."""

import dataclasses
import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mfsolver.batch.notes import noting_warnings
from mfsolver.errors import MfsolverError, OutputError, alert, name_of
from mfsolver.evaluation import evaluate
from mfsolver.io import ReadOptions, check_output
from mfsolver.io.plans.formats import seconds_to_write
from mfsolver.model import Instance
from mfsolver.pipeline.matching import read_solution
from mfsolver.pipeline.reading import read_with
from mfsolver.pipeline.result import Result
from mfsolver.pipeline.solving import solve
from mfsolver.registry import default_registry
from mfsolver.runtime import clock
from mfsolver.runtime.stopping import Stop
from mfsolver.version import __version__

FAILED, PENDING = "failed", "pending"
_LEAST_TIME = 1e-3  # Seconds. A first plan is made even if reading has used up the limit.


@dataclass(frozen=True)
class Outcome:
    """One row of ``summary.csv``, and the :class:`Result` if it was asked for.

    ``status`` is the result's, or ``"failed"`` with the cause in ``message``. A failure may
    still have the plan that was found before it. ``message`` also holds the warnings. ``stale``
    names the plans that earlier runs left in the folder, which answer other input or options.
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
    assumptions: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()

    @property
    def feasible(self) -> bool:
        return self.cost is not None

    @property
    def is_cut_short(self) -> bool:
        return self.status in (FAILED, PENDING)

    @property
    def succeeded(self) -> bool:
        """Whether the run came to its end with a plan."""
        return self.feasible and not self.is_cut_short

    @classmethod
    def of_error(cls, instance: str, error: Exception) -> "Outcome":
        cause = str(error) if isinstance(error, MfsolverError) else repr(error)
        return cls(instance, FAILED, message=cause)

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
    seconds_spent: float = 0.0  # On reading, before the task was sent.
    notes: tuple[str, ...] = ()  # The warnings from that.

    def fingerprint(self) -> str:
        """It changes with the input and with every option that can change the plan's file."""
        settings = {name: value for name, value in self.settings.items() if name != "threads"}
        parts = [self.source, self.best_known, self.format, self.options, settings, self.suffix]
        return hashlib.sha256(json.dumps(parts, default=_essence).encode()).hexdigest()


class _Copies:
    """Temporary files for what is attached, and messages that name the user's files instead."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._originals: dict[str, str] = {}

    def new(self, original: str, content: bytes = b"") -> str:
        try:
            folder = self._stack.enter_context(tempfile.TemporaryDirectory())
            path = Path(folder) / Path(original).name
            path.write_bytes(content)
        except OSError as error:
            raise OutputError(
                f"Cannot write a temporary copy of {original}: {error.strerror}. "
                "Make room, or set TMPDIR to another folder."
            ) from None
        self._originals[str(path)] = original
        return str(path)

    def unpack(self, thing: Any) -> Any:
        return self.new(thing.path, thing.content) if isinstance(thing, Attached) else thing

    def with_original_names(self, message: str) -> str:
        for copy, original in self._originals.items():
            message = message.replace(copy, original)
        return message


@contextmanager
def _workspace() -> Iterator[tuple[_Copies, list[str]]]:
    with ExitStack() as stack, noting_warnings() as notes:
        yield _Copies(stack), notes


def without_tables(task: Task) -> Task:
    """The task with its instance read, so that no file travels with columns that are not used."""
    started = clock.now()
    with _workspace() as (copies, notes):
        try:
            instance = _read(task, copies)
        except MfsolverError as error:
            raise MfsolverError(copies.with_original_names(str(error))) from None
    return dataclasses.replace(
        task,
        source=instance,
        options=ReadOptions(),
        things={key: thing for key, thing in task.things.items() if key[0] != "reader"},
        seconds_spent=clock.now() - started,
        notes=tuple(map(copies.with_original_names, notes)),
    )


def run_task(task: Task, is_stopped: Stop = lambda: False) -> tuple[Outcome, bytes | None]:
    """The outcome, whatever happens, and the solution file's content."""
    started, content = clock.now() - task.seconds_spent, None
    with _workspace() as (copies, notes):
        try:
            instance, best_known = _read(task, copies), copies.unpack(task.best_known)
            plan = copies.new(f"a temporary plan{task.suffix}") if task.suffix else None
            if plan:
                check_output(plan, instance)
            result, failure = _solve(task, instance, copies, started, is_stopped)
            outcome = _outcome(task, result, _best_known(best_known, result))
            if failure:
                outcome = dataclasses.replace(outcome, status=FAILED, message=failure)
            elif is_stopped():
                outcome = dataclasses.replace(outcome, status=PENDING, message="It was stopped.")
            if plan and result.feasible:
                result.write(plan)
                content = Path(plan).read_bytes()
        except Exception as error:
            outcome = Outcome.of_error(task.name, error)
    message = " ".join(filter(None, dict.fromkeys([outcome.message, *task.notes, *notes])))
    return dataclasses.replace(
        outcome,
        message=copies.with_original_names(message) or None,
        seconds=clock.now() - started,
        seed=task.settings["seed"],
    ), content


def _read(task: Task, copies: _Copies) -> Instance:
    if isinstance(task.source, Instance):
        return task.source
    options = {name: copies.unpack(value) for name, value in vars(task.options).items()}
    registry = default_registry().including(task.things)
    return read_with(copies.unpack(task.source), task.format, ReadOptions(**options), registry)


def _solve(
    task: Task, instance: Instance, copies: _Copies, started: float, is_stopped: Stop
) -> tuple[Result, str | None]:
    """The result, and the cause if it is only the best plan from before a failure."""
    settings = {name: copies.unpack(value) for name, value in task.settings.items()}
    settings["progress"] = lambda _: is_stopped()
    if settings["time_limit"] is not None:
        taken = clock.now() - started + seconds_to_write(instance, task.suffix)
        settings["time_limit"] = max(settings["time_limit"] - taken, _LEAST_TIME)
    try:
        result = solve(instance, registry=default_registry().including(task.things), **settings)
    except Exception as error:
        rescued = getattr(error, "result", None)
        if not isinstance(rescued, Result):
            raise
        return rescued, Outcome.of_error(task.name, error).message
    return result, "The worker was interrupted." if result.interrupted else None


def _best_known(path: str | None, result: Result) -> float | None:
    """The published plan's cost by our evaluator, since files state theirs in many units."""
    if path is None:
        return None
    try:
        evaluation = evaluate(result.instance, read_solution(path, result.instance))
    except MfsolverError as error:
        alert(f"No best-known cost: {error}")
        return None
    for violation in evaluation.violations[:1]:
        alert(f"No best-known cost: in {path}, {violation}")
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
        assumptions=tuple(result.assumptions),
        **{name: getattr(result, name) for name in shared},
    )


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
