import pytest

import mfsolver
from mfsolver.testing import best_plan, check_contract, contract_cases

Vroom = pytest.importorskip("mfsolver_vroom").Vroom


@pytest.mark.parametrize("case", contract_cases(Vroom()), ids=str)
def test_it_keeps_the_contract_and_finds_tiny_optima(case):
    check_contract(Vroom(), case)
    optimum = mfsolver.evaluate(case.instance, best_plan(case.instance)).cost
    assert mfsolver.solve(case.instance, "vroom").cost == pytest.approx(optimum, rel=0.05)
