"""Whose code a run is in, on its own thread and on those in the background."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from mfsolver.errors import Author, blame
from mfsolver.runtime.progress import PROGRESS_INTERVAL


class Crew:
    """Runs background tasks. Their errors and proofs are those of whoever started them."""

    def __init__(self) -> None:
        self._current = Author("function", "solve", is_built_in=True)
        self._of_thread = threading.local()
        self._tasks: list[Future[None]] = []

    @property
    def author(self) -> Author:
        return getattr(self._of_thread, "author", self._current)

    @contextmanager
    def working_for(self, author: Author) -> Iterator[None]:
        """Puts the block's errors and proofs in the name of ``author``."""
        previous, self._current = self._current, author
        try:
            with blame(author):
                yield
        finally:
            self._current = previous

    def start(self, task: Callable[[], object]) -> None:
        author, pool = self.author, ThreadPoolExecutor(1)

        def work() -> None:
            self._of_thread.author = author
            with blame(author):
                task()

        self._tasks.append(pool.submit(work))
        pool.shutdown(wait=False)

    def join(self, while_waiting: Callable[[], object]) -> None:
        """Waits for all tasks, and raises what one of them raised."""
        while wait(self._tasks, PROGRESS_INTERVAL).not_done:
            while_waiting()
        while self._tasks:
            self._tasks.pop().result()
