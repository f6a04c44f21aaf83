"""Sees a batch through: skips what is finished, deals out the rest, and keeps what comes back."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple, TypeAlias

from mfsolver.batch.attachments import attach
from mfsolver.batch.fingerprints import fingerprint_of
from mfsolver.batch.outcomes import PENDING, Answer, Outcome
from mfsolver.batch.results import ResultsFolder
from mfsolver.batch.sources import NamedSource, best_known_beside
from mfsolver.batch.tasks import BatchSettings, BatchTask
from mfsolver.batch.workers import Worker, as_finished
from mfsolver.errors import alert
from mfsolver.runtime.interrupts import on_interrupt

OutcomeCallback: TypeAlias = Callable[[Outcome, int, int], object]

# The summary is rewritten whole, so a long one is written less often. These are rules of thumb.
_SUMMARY_INTERVAL = 2.0  # Seconds,
_ROWS_A_SECOND = 10_000  # and one more for this many rows.


class _Done(NamedTuple):
    position: int  # Among the sources.
    answer: Answer
    fingerprint: str = ""


class Coordinator:
    """The outcomes as they come in. Only the calling thread writes to the folder of results."""

    def __init__(
        self,
        sources: list[NamedSource],
        settings: BatchSettings,
        folder: ResultsFolder | None,
        progress: OutcomeCallback | None,
    ) -> None:
        self._sources, self._recipe = sources, settings
        self._folder, self._progress = folder, progress
        # They are known before anything runs, so that a rerun which is stopped unlists nothing.
        self._outcomes = [self._outcome_so_far(source) for source in sources]
        self._num_reported = 0
        self._summary_written = time.monotonic()

    def run(self, workers: Sequence[Worker]) -> list[Outcome]:
        """Raises ``KeyboardInterrupt`` after Ctrl-C or SIGTERM, once what is finished is stored."""
        stop = threading.Event()
        with on_interrupt(stop.set):
            try:
                self._solve_pending(workers, stop)
            finally:
                self._write_summary()
        if stop.is_set():
            raise KeyboardInterrupt
        return self._outcomes

    def _solve_pending(self, workers: Sequence[Worker], stop: threading.Event) -> None:
        pending = []
        for position, outcome in enumerate(self._outcomes):
            if outcome.status == PENDING:
                pending.append(position)
            else:
                self._report(outcome)
        with closing(as_finished(workers, pending, self._work, stop)) as finished:
            for done in finished:
                has_nothing = done.answer.outcome.is_cut_short and done.answer.plan_file is None
                if stop.is_set() and has_nothing:
                    continue  # No failure: a signal to the process group may have ended the worker.
                self._keep(done)

    def _task_for(self, named: NamedSource) -> BatchTask:
        """It holds the content of the files, so it is made only when it is needed."""
        return BatchTask(
            name=named.name,
            source=attach(named.source),
            best_known=attach(best_known_beside(named.source)),
            settings=self._recipe,
        )

    def _outcome_so_far(self, source: NamedSource) -> Outcome:
        name, folder = source.name, self._folder
        if folder is None or not folder.knows(name):
            return Outcome(name, PENDING)
        try:
            fingerprint = fingerprint_of(self._task_for(source))
        except Exception:  # The task will fail in the same way, and its row will say why.
            return folder.pending(name)
        return folder.finished(name, fingerprint) or folder.pending(name)

    def _work(self, worker: Worker, position: int) -> _Done:
        """Runs on the thread that waits for ``worker``."""
        source = self._sources[position]
        try:
            task = self._task_for(source)
            fingerprint = "" if self._folder is None else fingerprint_of(task)
            return _Done(position, worker.run(task), fingerprint)
        except Exception as error:
            return _Done(position, Answer(Outcome.of_error(source.name, error)))

    def _keep(self, done: _Done) -> None:
        outcome = done.answer.outcome
        if self._folder is not None:
            outcome = self._folder.store(done.answer, done.fingerprint)
        self._outcomes[done.position] = outcome
        interval = _SUMMARY_INTERVAL + len(self._outcomes) / _ROWS_A_SECOND
        if time.monotonic() > self._summary_written + interval:
            self._write_summary()
        self._report(outcome)

    def _write_summary(self) -> None:
        if self._folder is not None:
            self._folder.write_summary(self._outcomes)
        self._summary_written = time.monotonic()

    def _report(self, outcome: Outcome) -> None:
        if outcome.succeeded and outcome.message:
            alert(f"{outcome.instance}: {outcome.message}")
        self._num_reported += 1
        if self._progress is not None:
            self._progress(outcome, self._num_reported, len(self._outcomes))
