"""What a batch asks of a worker."""

from typing import Protocol

from mfsolver.batch.outcomes import Answer
from mfsolver.batch.tasks import BatchTask

STOPPED = "The batch has been stopped."
"""Why a worker that is closed refuses a task."""


class Worker(Protocol):
    """A place for one task at a time."""

    def run(self, task: BatchTask) -> Answer:
        """Waits until the task is done."""

    def wrap_up(self) -> bool:
        """Asks the running task for its best plan now. Returns whether that is worth a wait."""
