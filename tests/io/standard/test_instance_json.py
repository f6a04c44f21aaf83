import pytest
import vrplib

from mfsolver import Result, Status, evaluate, read, read_solution, write_instance
from mfsolver.backends import Ortools
from mfsolver.testing import best_plan, contract_cases


@pytest.mark.parametrize("case", contract_cases(Ortools()), ids=str)
def test_instances_and_plans_survive_our_files(case, tmp_path):
    instance = case.instance
    plan = best_plan(instance)
    evaluation = evaluate(instance, plan)
    write_instance(instance, tmp_path / "a.json")
    assert evaluate(read(tmp_path / "a.json"), plan) == evaluation

    Result(instance, Status.OPTIMAL, solution=plan, evaluation=evaluation).write(tmp_path / "a.sol")
    assert vrplib.read_solution(tmp_path / "a.sol")["cost"] == pytest.approx(evaluation.cost)
    again = evaluate(instance, read_solution(tmp_path / "a.sol", instance))
    assert again.feasible
    assert again.cost == pytest.approx(evaluation.cost)
