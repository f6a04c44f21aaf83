"""The folder of instances, and the folder of results with its record of what is finished."""

import contextlib
import csv
import dataclasses
import hashlib
import json
import os
import re
from pathlib import Path

from mfsolver.batch.tasks import FAILED, Outcome
from mfsolver.errors import InputError, MfsolverError, OutputError
from mfsolver.io import route_lists
from mfsolver.io.database import FORMULA
from mfsolver.io.files import SCRATCH_PATTERN, peek_text, replacing, scratch_beside
from mfsolver.io.plan_json import load_json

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


class Results:
    """An instance is finished once its record is written, which comes after its solution."""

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

    def finished(self, name: str, fingerprint: str) -> Outcome | None:
        """The outcome of an earlier run on the same task, if its solution is still there."""
        record = self._record(name)
        if record.get("fingerprint") != fingerprint or record["row"]["status"] == FAILED:
            return None
        outcome = Outcome(**record["row"])
        return outcome if self._digest(outcome.solution) == record["digest"] else None

    def store(
        self, outcome: Outcome, fingerprint: str, file: str, content: bytes | None
    ) -> Outcome:
        earlier = self._record(outcome.instance)
        if content is not None:
            outcome = dataclasses.replace(outcome, solution=file)
            with replacing(self._folder / file) as scratch:
                scratch.write_bytes(content)
        stale = earlier and earlier["row"]["solution"]
        if stale and stale != outcome.solution and self._digest(stale) == earlier["digest"]:
            (self._folder / Path(stale).name).unlink(missing_ok=True)  # It answers an old question.
        record = {"format": FORMAT, "version": VERSION, "fingerprint": fingerprint}
        record |= {"digest": self._digest(outcome.solution), "row": outcome.row()}
        with replacing(self._records / f"{outcome.instance}.json") as scratch:
            scratch.write_text(json.dumps(record), encoding="utf-8")
        return outcome

    def summarise(self, outcomes: list[Outcome]) -> None:
        with (
            replacing(self._summary) as scratch,
            scratch.open("w", newline="", encoding="utf-8") as out,
        ):
            writer = csv.writer(out)
            writer.writerow(Outcome("", "").row())
            for outcome in outcomes:
                writer.writerow(
                    f"'{cell}" if isinstance(cell, str) and re.match(FORMULA, cell) else cell
                    for cell in outcome.row().values()
                )

    def _record(self, name: str) -> dict:
        with contextlib.suppress(MfsolverError, KeyError, TypeError):  # Then it is solved again.
            record = load_json(self._records / f"{name}.json", FORMAT, VERSION)
            return {"digest": None, **record, "row": Outcome(**record["row"]).row()}
        return {}

    def _digest(self, file: str | None) -> str | None:
        if file is None or not (self._folder / file).is_file():
            return None
        return hashlib.sha256((self._folder / file).read_bytes()).hexdigest()
