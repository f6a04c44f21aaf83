"""The folder of instances, and the folder of results with its record of what is finished."""

import contextlib
import csv
import dataclasses
import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from mfsolver.batch.tasks import PENDING, Outcome
from mfsolver.errors import InputError, MfsolverError, OutputError
from mfsolver.io.database import FORMULA
from mfsolver.io.files import SCRATCH_PATTERN, peek_text, replacing, scratch_beside
from mfsolver.io.plans import route_lists
from mfsolver.io.plans.plan_json import load_json

FORMAT, VERSION = "mfsolver-batch", 1
_NO_INSTANCES = re.compile(
    r"\..*|(readme|licen[cs]e)(\..*)?|.*\.(sol|tour|graphml|md|png|svg|pdf|html|geojson|npz|py)",
    re.IGNORECASE,
)


def instances_in(folder: Path, others: list[object]) -> list[Path]:
    """Its files, but for solutions, maps, notes, and the ``others`` that options name."""
    skipped = {Path(other).resolve() for other in others if isinstance(other, str | os.PathLike)}
    try:
        files = sorted(path for path in folder.iterdir() if not path.is_dir())
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from None
    files = [f for f in files if not _NO_INSTANCES.fullmatch(f.name) and f.resolve() not in skipped]
    if files := [path for path in files if not _is_solution(path)]:
        return files
    raise InputError(f"{folder} holds no instances. Its subfolders are not searched.")


def best_known_beside(path: Path) -> Path | None:
    stem = path.name.removesuffix(".gz").removesuffix(".zip").rpartition(".")[0] or path.name
    candidates = (path.with_name(stem + suffix) for suffix in (".sol", ".opt.tour"))
    return next((one for one in candidates if one.is_file()), None)


def _is_solution(path: Path) -> bool:
    with contextlib.suppress(InputError):  # Its own row will say why it cannot be read.
        top = peek_text(path)
        return bool(route_lists.ROUTE.search(top)) or '"mfsolver-solution"' in top[:100]
    return False


class _Entry(NamedTuple):
    """One run on one instance: its task, the digest of its solution's file, and its outcome."""

    fingerprint: str
    digest: str | None
    outcome: Outcome

    @classmethod
    def of(cls, record: dict[str, Any]) -> "_Entry":
        row = {**record["row"], "assumptions": tuple(record.get("assumptions", ()))}
        return cls(record["fingerprint"], record.get("digest"), Outcome(**row))

    def record(self) -> dict[str, Any]:
        row = self.outcome.row()
        del row["stale"]  # That follows from the files that are still there.
        notes = row.pop("assumptions")
        return {
            "fingerprint": self.fingerprint,
            "digest": self.digest,
            "row": row,
            "assumptions": notes,
        }


class Results:
    """An instance is finished once its record is written, which comes after its solution.

    No plan is ever deleted, and only a finished run overwrites one. A record has the latest run,
    and under ``earlier`` the runs whose plans are still there.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._records = folder, folder / ".mfsolver-batch"
        self._summary = folder / "summary.csv"
        if self._summary.exists() and not self._records.is_dir():
            raise InputError(f"{self._summary} is not from a batch. Choose another output folder.")
        try:
            self._records.mkdir(parents=True, exist_ok=True)
            for scratch in [*folder.glob(SCRATCH_PATTERN), *self._records.glob(SCRATCH_PATTERN)]:
                scratch.unlink(missing_ok=True)  # From a run that was killed.
        except OSError as error:
            raise OutputError(f"Cannot write to {folder}: {error.strerror}.") from None
        with scratch_beside(self._summary):
            pass

    def knows(self, name: str) -> bool:
        return bool(self._entries(name))

    def finished(self, name: str, fingerprint: str) -> Outcome | None:
        """The outcome of an earlier run on the same task, if its solution is still there."""
        for entry in self._entries(name):
            is_same = entry.fingerprint == fingerprint and not entry.outcome.is_cut_short
            if is_same and self._digest(entry.outcome.solution) == entry.digest:
                return self._with_stale(entry.outcome)
        return None

    def pending(self, name: str) -> Outcome:
        return self._with_stale(Outcome(name, PENDING))

    def store(
        self, outcome: Outcome, fingerprint: str, suffix: str | None, content: bytes | None
    ) -> Outcome:
        name, earlier = outcome.instance, self._with_plans(outcome.instance)
        if content is not None:
            file = f"{name}.unfinished{suffix}" if outcome.is_cut_short else f"{name}{suffix}"
            outcome = dataclasses.replace(outcome, solution=file)
            with replacing(self._folder / file) as scratch:
                scratch.write_bytes(content)
        latest = _Entry(fingerprint, self._digest(outcome.solution), outcome)
        kept = [entry.record() for entry in earlier if entry.outcome.solution != outcome.solution]
        record = {"format": FORMAT, "version": VERSION, **latest.record(), "earlier": kept}
        with replacing(self._records / f"{name}.json") as scratch:
            scratch.write_text(json.dumps(record), encoding="utf-8")
        return self._with_stale(outcome)

    def summarise(self, outcomes: list[Outcome]) -> None:
        with (
            replacing(self._summary) as scratch,
            scratch.open("w", newline="", encoding="utf-8") as out,
        ):
            writer = csv.writer(out)
            writer.writerow(Outcome("", "").row())
            for outcome in outcomes:
                writer.writerow(map(_cell, outcome.row().values()))

    def _entries(self, name: str) -> list[_Entry]:
        with contextlib.suppress(MfsolverError, KeyError, TypeError):  # Then it is solved again.
            record = load_json(self._records / f"{name}.json", FORMAT, VERSION)
            return [_Entry.of(one) for one in (record, *record.get("earlier", ()))]
        return []

    def _with_plans(self, name: str) -> list[_Entry]:
        return [entry for entry in self._entries(name) if self._has(entry.outcome.solution)]

    def _with_stale(self, outcome: Outcome) -> Outcome:
        files = [str(entry.outcome.solution) for entry in self._with_plans(outcome.instance)]
        stale = tuple(file for file in files if file != outcome.solution)
        return dataclasses.replace(outcome, stale=stale)

    def _has(self, file: str | None) -> bool:
        return file is not None and (self._folder / file).is_file()

    def _digest(self, file: str | None) -> str | None:
        if not self._has(file):
            return None
        return hashlib.sha256((self._folder / str(file)).read_bytes()).hexdigest()


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        value = " | ".join(value)
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value) else value
