"""``mfsolver check``."""

import argparse
import dataclasses
import json

from mfsolver.cli.common import add_problem_options, read_instance
from mfsolver.cli.output import Exit, say
from mfsolver.cli.summary import summarise
from mfsolver.evaluation import Evaluation, evaluate
from mfsolver.evaluation.unservable import unservable
from mfsolver.model import Instance
from mfsolver.pipeline.matching import read_solution, with_earlier_depot
from mfsolver.pipeline.partial import excusing
from mfsolver.pipeline.result import Result, Status
from mfsolver.runtime import clock


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Costs a plan and lists the rules that it breaks. "
        "Describe the problem as you did for `solve`."
    )
    parser.add_argument("file", help="the instance")
    parser.add_argument("solution", help="the plan")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--allow-unserved", action="store_true", help="jobs may be left out")
    add_problem_options(parser)


def run(arguments: argparse.Namespace) -> Exit:
    instance = with_earlier_depot(read_instance(arguments), arguments.solution)
    plan = read_solution(arguments.solution, instance)
    if arguments.allow_unserved:
        instance = excusing(instance, plan, unservable(instance))
    evaluation = evaluate(instance, plan)
    seconds = clock.now() - clock.IMPORTED
    result = Result(instance, _status(instance, evaluation), evaluation=evaluation, seconds=seconds)
    if arguments.json:
        violations = [dataclasses.asdict(violation) for violation in evaluation.violations]
        say(json.dumps({**result.to_dict(), "violations": violations}))
    else:
        say(summarise(result))
    return Exit.OK if evaluation.feasible else Exit.NO_PLAN


def _status(instance: Instance, evaluation: Evaluation) -> Status:
    if not evaluation.feasible:
        return Status.INFEASIBLE
    return Status.PARTIAL if instance.unserved else Status.FEASIBLE
