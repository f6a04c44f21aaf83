"""Turns declared options into flags, and parsed flags back into keywords."""

import argparse
from dataclasses import fields
from typing import Any

from mfsolver.model.options import flag_of, options_of


def add_options(parser: argparse.ArgumentParser, declaration: Any, heading: str) -> None:
    """Adds a flag for each field of the dataclass ``declaration``."""
    defaults = {field.name: field.default for field in fields(declaration)}
    groups: dict[str, Any] = {}
    for keyword, option in options_of(declaration).items():
        title = option.group or heading
        if title not in groups:
            groups[title] = parser.add_argument_group(title)
        settings: dict[str, Any] = {"dest": keyword, "help": option.summary}
        if defaults[keyword] is False:
            settings["action"] = "store_true"
        else:
            settings |= {"type": option.parse, "choices": option.choices, "metavar": option.metavar}
            if option.repeats:
                settings["action"] = "append"
        groups[title].add_argument(flag_of(declaration, keyword), **settings)


def given_options(arguments: argparse.Namespace, declaration: Any) -> dict[str, Any]:
    """The keywords of ``declaration`` whose flags were given."""
    values = {keyword: getattr(arguments, keyword) for keyword in options_of(declaration)}
    return {keyword: value for keyword, value in values.items() if value is not None}
