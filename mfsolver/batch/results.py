"""The folder of results: the plans, ``summary.csv``, and a record of what is finished."""

import csv
import dataclasses
import hashlib
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from mfsolver.batch.outcomes import COLUMNS, PENDING, Answer, Outcome
from mfsolver.errors import InputError, MfsolverError, OutputError
from mfsolver.io.database import FORMULA
from mfsolver.io.documents import load_json
from mfsolver.io.files import SCRATCH_PATTERN, replacing, scratch_beside

FORMAT, VERSION = "mfsolver-batch", 1


class _Entry(NamedTuple):
    """One run on one instance: its task, the digest of its solution's file, and its outcome."""

    fingerprint: str
    digest: str | None
    outcome: Outcome

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "_Entry":
        row = {**stored["row"], "assumptions": tuple(stored.get("assumptions", ()))}
        return cls(stored["fingerprint"], stored.get("digest"), Outcome(**row))

    def to_json(self) -> dict[str, Any]:
        row = self.outcome.row()
        del row["stale"]  # That follows from the files that are still there.
        assumptions = row.pop("assumptions")
        return {
            "fingerprint": self.fingerprint,
            "digest": self.digest,
            "row": row,
            "assumptions": assumptions,
        }


class ResultsFolder:
    """An instance is finished once its record is written, which comes after its solution.

    No plan is ever deleted, and only a finished run overwrites one. A record has the latest run,
    and under ``earlier`` the runs whose plans are still there.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._records = folder / ".mfsolver-batch"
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
            pass  # A folder that cannot be written to fails here, before any work is done.

    def knows(self, name: str) -> bool:
        """Whether any earlier run on that instance is on record."""
        return bool(self._entries(name))

    def finished(self, name: str, fingerprint: str) -> Outcome | None:
        """The outcome of an earlier run on the same task, if its solution is still there."""
        for entry in self._entries(name):
            if entry.fingerprint != fingerprint or entry.outcome.is_cut_short:
                continue
            if self._digest(entry.outcome.solution) == entry.digest:
                return self._with_stale(entry.outcome)
        return None

    def pending(self, name: str) -> Outcome:
        """The outcome of an instance that has yet to be solved."""
        return self._with_stale(Outcome(name, PENDING))

    def store(self, answer: Answer, fingerprint: str) -> Outcome:
        """Returns the outcome with the names of its plan's file and of the stale ones."""
        outcome, name = answer.outcome, answer.outcome.instance
        earlier = self._entries_with_plans(name)
        if answer.plan_file is not None:
            stem = f"{name}.unfinished" if outcome.is_cut_short else name
            file = stem + answer.plan_file.suffix
            with replacing(self._folder / file) as scratch:
                scratch.write_bytes(answer.plan_file.content)
            outcome = dataclasses.replace(outcome, solution=file)
        latest = _Entry(fingerprint, self._digest(outcome.solution), outcome)
        kept = [entry.to_json() for entry in earlier if entry.outcome.solution != outcome.solution]
        record = {"format": FORMAT, "version": VERSION, **latest.to_json(), "earlier": kept}
        with replacing(self._record_of(name)) as scratch:
            scratch.write_text(json.dumps(record), encoding="utf-8")
        return self._with_stale(outcome)

    def write_summary(self, outcomes: list[Outcome]) -> None:
        with (
            replacing(self._summary) as scratch,
            scratch.open("w", newline="", encoding="utf-8") as out,
        ):
            writer = csv.writer(out)
            writer.writerow(COLUMNS)
            for outcome in outcomes:
                writer.writerow(map(_cell, outcome.row().values()))

    def _record_of(self, name: str) -> Path:
        return self._records / f"{name}.json"

    def _entries(self, name: str) -> list[_Entry]:
        """The latest first. A record that is missing or damaged has none, and is solved again."""
        try:
            record = load_json(self._record_of(name), FORMAT, VERSION)
            return [_Entry.from_json(one) for one in [record, *record.get("earlier", ())]]
        except (MfsolverError, KeyError, TypeError):
            return []

    def _entries_with_plans(self, name: str) -> list[_Entry]:
        return [entry for entry in self._entries(name) if self._has(entry.outcome.solution)]

    def _with_stale(self, outcome: Outcome) -> Outcome:
        files = [str(one.outcome.solution) for one in self._entries_with_plans(outcome.instance)]
        stale = tuple(file for file in files if file != outcome.solution)
        return dataclasses.replace(outcome, stale=stale)

    def _has(self, file: str | None) -> bool:
        return file is not None and (self._folder / file).is_file()

    def _digest(self, file: str | None) -> str | None:
        if file is None or not self._has(file):
            return None
        return hashlib.sha256((self._folder / file).read_bytes()).hexdigest()


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        value = " | ".join(value)
    if isinstance(value, str) and re.match(FORMULA, value):
        return f"'{value}"  # Or a spreadsheet would run it.
    return value
