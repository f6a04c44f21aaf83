"""What the commands share: the options of a problem and of a search, and reading by them."""

import argparse
from pathlib import Path
from typing import Any

from mfsolver.cli.options import add_options, given_options
from mfsolver.errors import InputError
from mfsolver.io.options import INPUT_GROUP, ReadOptions
from mfsolver.model import Instance
from mfsolver.pipeline.options import SearchOptions
from mfsolver.pipeline.reading import read_with
from mfsolver.registry import default_registry


def add_problem_options(parser: argparse.ArgumentParser) -> None:
    groups = add_options(parser, ReadOptions, "the problem")
    summary = "the reader to use (default: by content)"
    groups[INPUT_GROUP].add_argument("--format", metavar="NAME", help=summary)


def add_search_options(parser: argparse.ArgumentParser) -> None:
    summary = "see `mfsolver backends` (default: auto)"
    parser.add_argument("--backend", default="auto", metavar="NAME", help=summary)
    add_options(parser, SearchOptions, "the search")


def search_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"backend": arguments.backend, **given_options(arguments, SearchOptions)}


def problem_options(arguments: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**given_options(arguments, ReadOptions))


def read_instance(arguments: argparse.Namespace) -> Instance:
    options = problem_options(arguments)
    return read_with(arguments.file, arguments.format, options, default_registry())


def refuse_overwrite(arguments: argparse.Namespace) -> None:
    output = Path(arguments.output)
    if not output.exists():
        return
    for source in (arguments.file, arguments.fleet, arguments.roads):
        if source and Path(source).exists() and output.samefile(source):
            raise InputError(f"--output {output} would overwrite the input. Choose another name.")
