"""Turns declared options into flags, and parsed flags back into keywords."""

import argparse
import functools
from collections.abc import Callable
from typing import Any

from mfsolver.errors import InputError
from mfsolver.model.options import Option, flag_of, options_of


def add_options(
    parser: argparse.ArgumentParser, declaration: Any, heading: str
) -> dict[str, argparse._ArgumentGroup]:
    """Adds a flag for each field of the dataclass ``declaration``. Returns the groups by title."""
    groups = {}
    for keyword, option in options_of(declaration).items():
        title = option.group or heading
        if title not in groups:
            groups[title] = parser.add_argument_group(title)
        groups[title].add_argument(flag_of(declaration, keyword), dest=keyword, **_settings(option))
    return groups


def given_options(arguments: argparse.Namespace, declaration: Any) -> dict[str, Any]:
    """The keywords of ``declaration`` whose flags were given."""
    values = {keyword: getattr(arguments, keyword) for keyword in options_of(declaration)}
    return {keyword: value for keyword, value in values.items() if value is not None}


def _settings(option: Option) -> dict[str, Any]:
    """The keywords of ``add_argument``."""
    text = f"{option.summary}; {option.hint}" if option.hint else option.summary
    if option.is_switch:
        return {"help": text, "action": "store_true", "default": None}
    return {
        "help": text,
        "action": "append" if option.repeats else "store",
        "type": _keeping_its_message(option.parse),
        "choices": option.choices,
        "metavar": option.metavar,
    }


def _keeping_its_message(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """argparse would say only "invalid value" of an :class:`InputError`."""

    @functools.wraps(parse, updated=())  # Of other errors it says "invalid int value", by name.
    def parse_flag(text: str) -> Any:
        try:
            return parse(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse_flag
