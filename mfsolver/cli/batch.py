"""``mfsolver batch``."""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from mfsolver.batch import Outcome, solve_many
from mfsolver.cli import common
from mfsolver.cli.output import Exit, say, warn
from mfsolver.cli.progress import progress_bar
from mfsolver.io.plans.formats import PLAN_SUFFIXES

_MAX_ASSUMPTIONS = 20  # That are printed: about a screenful. The summary has them all.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Solves every instance in a folder. A rerun skips what is finished."
    add = parser.add_argument
    add("folder")
    add("--output", required=True, metavar="FOLDER", help="for the solutions and summary.csv")
    formats = [suffix.removeprefix(".") for suffix in PLAN_SUFFIXES]
    add("--solution-format", choices=formats, default="json", help="(default: json)")
    add("--workers", type=int, metavar="N", help="instances at once (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler, instead of local processes")
    add("--json", action="store_true", help="print the summary as one JSON object")
    add("--quiet", action="store_true", help="print only failures, warnings and assumptions")
    common.add_problem_options(parser)
    common.add_search_options(parser)


def run(arguments: argparse.Namespace) -> Exit:
    summary = Path(arguments.output) / "summary.csv"
    with progress_bar(arguments.quiet) as show:

        def report(outcome: Outcome, done: int, total: int) -> None:
            if not outcome.succeeded:
                warn(_failure(outcome))
            show(f"{done} of {total}", done / total, {})

        try:
            outcomes = solve_many(
                arguments.folder,
                output=arguments.output,
                solution_format=arguments.solution_format,
                workers=arguments.workers,
                scheduler=arguments.scheduler,
                keep_results=False,
                options=common.problem_options(arguments),
                format=arguments.format,
                progress=report,
                **common.search_options(arguments),
            )
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"What is finished is in {summary}. Rerun to go on.") from None
    _tell_assumptions(outcomes, summary)
    if arguments.json:
        say(json.dumps({"instances": [outcome.row() for outcome in outcomes]}))
    elif not arguments.quiet:
        counts = Counter(outcome.status for outcome in outcomes).most_common()
        tally = ", ".join(f"{count:,} {status}" for status, count in counts)
        say(f"{tally}. See {summary}.")
    return Exit.OK if all(outcome.succeeded for outcome in outcomes) else Exit.NO_PLAN


def _failure(outcome: Outcome) -> str:
    message = f"{outcome.instance}: {outcome.status}: {outcome.message}"
    if outcome.solution:
        message += f" The best plan until then is in {outcome.solution}."
    if outcome.stale:
        message += f" Kept from earlier, and stale: {', '.join(outcome.stale)}."
    return message


def _tell_assumptions(outcomes: list[Outcome], summary: Path) -> None:
    """Each once, however many instances share it, and the most widespread first."""
    instances = defaultdict(list)
    for outcome in outcomes:
        for assumption in outcome.assumptions:
            instances[assumption].append(outcome.instance)
    widespread = sorted(instances, key=lambda assumption: -len(instances[assumption]))
    for assumption in widespread[:_MAX_ASSUMPTIONS]:
        first, *others = instances[assumption]
        more = f" and {len(others):,} more" if others else ""
        warn(f"assumed for {first}{more}: {assumption}")
    if len(widespread) > _MAX_ASSUMPTIONS:
        warn(f"{len(widespread) - _MAX_ASSUMPTIONS:,} more assumptions are in {summary}.")
