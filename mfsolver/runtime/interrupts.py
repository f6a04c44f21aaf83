"""Turns Ctrl-C into a request to wrap up. On the command line, so do SIGTERM and SIGHUP."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


class Interrupter:
    """The command line's handler. It raises as Ctrl-C does, and notes which signal came first.

    Libraries may turn a ``KeyboardInterrupt`` into an error of their own, or swallow it.
    """

    def __init__(self) -> None:
        self.received: int | None = None

    def note(self, number: int, *_: object) -> None:
        if self.received is None:
            self.received = number

    def __call__(self, number: int, *_: object) -> None:
        self.note(number)
        raise KeyboardInterrupt


@contextmanager
def interruptible() -> Iterator[Interrupter]:
    """For a whole command. A library must leave SIGTERM to the program that calls it."""
    usual = (signal.SIG_DFL, signal.default_int_handler)  # Not a signal that nohup has ignored.
    interrupter = Interrupter()
    with _handling({n: interrupter for n in _SIGNALS if signal.getsignal(n) in usual}):
        yield interrupter


@contextmanager
def on_interrupt(stop: Callable[[], object]) -> Iterator[None]:
    """Makes the first signal in the block call ``stop``. A second Ctrl-C raises as usual."""
    previous = _raising_handlers()

    def handle(number: int, _: object) -> None:
        if isinstance(previous[number], Interrupter):
            previous[number].note(number)
        stop()
        if number == signal.SIGINT:  # Supervisors send their signal both to us and to our group.
            signal.signal(number, previous[number])

    with _handling(dict.fromkeys(previous, handle)):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Lets no signal break into the block. The command line still learns of it."""
    noting = {
        number: handler.note if isinstance(handler, Interrupter) else signal.SIG_IGN
        for number, handler in _raising_handlers().items()
    }
    with _handling(noting):
        yield


def _raising_handlers() -> dict[int, Any]:
    """The signals that would raise ``KeyboardInterrupt``. Any other is someone else's to handle."""
    handlers = {number: signal.getsignal(number) for number in _SIGNALS}
    return {
        number: handler
        for number, handler in handlers.items()
        if handler is signal.default_int_handler or isinstance(handler, Interrupter)
    }


@contextmanager
def _handling(handlers: dict[int, Any]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        handlers = {}
    previous = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
