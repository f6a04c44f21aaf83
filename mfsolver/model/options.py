"""Declares each option once, as a dataclass's field. Keywords, help and flags follow from that."""

import functools
import inspect
import math
import numbers
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from mfsolver.errors import InputError, unknown_name

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Option:
    """How an option is shown and typed.

    Attributes
    ----------
    summary, details
        One line for ``--help``, and what ``help()`` adds for Python.
    metavar, parse, choices
        Its value on the command line. ``parse`` may raise an :class:`InputError` to say what is
        wrong with the text.
    is_switch
        Whether the flag takes no value.
    flag
        If that is not the keyword with hyphens.
    repeats
        Whether the flag may be given several times, for a list.
    group
        Its heading in ``--help``, if not that of the other options.
    hint
        What ``--help`` adds to the summary, on how the flag is typed.
    """

    summary: str
    details: str = ""
    metavar: str | None = None
    parse: Callable[[str], Any] = str
    choices: Sequence[str] | None = None
    is_switch: bool = False
    flag: str | None = None
    repeats: bool = False
    group: str | None = None
    hint: str = ""

    def field(self, default: Any = None) -> Any:
        """The dataclass field for this option."""
        return field(default=default, metadata={"option": self})

    def check(self, name: str, value: object) -> None:
        """Refuses a value that is out of range. See :func:`check_options`."""
        if self.choices is not None and value not in self.choices:
            raise unknown_name(name, value, self.choices)


@dataclass(frozen=True, kw_only=True)
class Count(Option):
    """A whole number from ``low`` to ``high``."""

    metavar: str | None = "N"
    parse: Callable[[str], Any] = int
    low: int = 1
    high: int

    def check(self, name: str, value: object) -> None:
        if not (isinstance(value, numbers.Integral) and self.low <= int(value) <= self.high):
            raise InputError(
                f"{name} is {value!r}; give a whole number from {self.low} to {self.high:,}."
            )


@dataclass(frozen=True, kw_only=True)
class Positive(Option):
    """A finite number above 0."""

    metavar: str | None = "X"
    parse: Callable[[str], Any] = float

    def check(self, name: str, value: object) -> None:
        if not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
            raise InputError(f"{name} is {value!r}; give a finite number above 0.")


def check_options(options: Any) -> None:
    """Checks each field of a dataclass, except a ``None`` that is its default."""
    for one in fields(options):
        value = getattr(options, one.name)
        if value is not None or one.default is not None:
            one.metadata["option"].check(one.name, value)


def options_of(declaration: Any) -> dict[str, Option]:
    """The options of a dataclass, by keyword."""
    return {one.name: one.metadata["option"] for one in fields(declaration)}


def flag_of(declaration: Any, keyword: str) -> str:
    """What the command line calls an option."""
    return options_of(declaration)[keyword].flag or f"--{keyword.replace('_', '-')}"


def takes(declaration: Any) -> Callable[[Function], Function]:
    """Shows a dataclass's options in place of a function's ``**options``, and documents them.

    The function's docstring must end with its own parameters.
    """

    def describe(function: Any) -> Any:
        signature = inspect.signature(function)
        parameters = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        parameters += inspect.signature(declaration).parameters.values()
        known = {one.name for one in parameters}

        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            if unknown := keywords.keys() - known:  # The dataclass would give its own name.
                raise TypeError(
                    f"{function.__name__}() got an unexpected keyword argument {min(unknown)!r}"
                )
            return function(*arguments, **keywords)

        lines = [inspect.cleandoc(function.__doc__ or "")]
        for keyword, option in options_of(declaration).items():
            text = f"{option.summary[0].upper()}{option.summary[1:]}. {option.details}"
            lines += [keyword, textwrap.indent(textwrap.fill(text), "    ")]
        checked.__doc__ = "\n".join(lines)
        checked.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return checked

    return describe
