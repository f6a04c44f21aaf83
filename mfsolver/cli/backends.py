"""``mfsolver backends``."""

import argparse
import inspect

from mfsolver.cli.common import add_problem_options, read_instance
from mfsolver.cli.output import Exit, say
from mfsolver.errors import UnsupportedError
from mfsolver.pipeline.auto import choose_automatically
from mfsolver.pipeline.request import why_not
from mfsolver.registry import default_registry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Lists the backends. With a file, says which can take it and why not."
    parser.add_argument("file", nargs="?", help="an instance")
    add_problem_options(parser)


def run(arguments: argparse.Namespace) -> Exit:
    instance = read_instance(arguments) if arguments.file else None
    chosen = None
    if instance is not None:
        try:
            preference = choose_automatically(instance, default_registry())
            chosen, choice = preference.backend, preference.choice
        except UnsupportedError as error:
            choice = f"no: {error}"
        say(f"{'auto':<10} {choice}")
    for name, backend in default_registry().all("backend").items():
        if instance is None:
            text = (inspect.getdoc(backend) or "").partition("\n")[0]
        elif reason := why_not(backend, instance):
            text = f"no: {reason}"
        else:
            text = "yes" if name == chosen else "yes, by name; auto prefers another"
        say(f"{name:<10} {text}")
    return Exit.OK
