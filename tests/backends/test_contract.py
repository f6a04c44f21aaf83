import pytest

from mfsolver import Feature, UnsupportedError, evaluate, solve
from mfsolver.backends import BUILT_IN, Ortools
from mfsolver.model.features import features
from mfsolver.testing import best_plan, check_contract, contract_cases

# Fine-tuning compiles for seconds, and has tests of its own.
BACKENDS = [backend for backend in BUILT_IN if not getattr(backend, "tuning", None)]
ALL_CASES = contract_cases(Ortools())


@pytest.mark.parametrize(
    ("backend", "case"),
    [(backend, case) for backend in BACKENDS for case in contract_cases(backend)],
    ids=lambda thing: getattr(thing, "name", None) or str(thing),
)
def test_every_backend_keeps_the_contract(backend, case):
    check_contract(backend, case)


def test_there_is_a_case_for_every_feature():
    assert {case.feature for case in ALL_CASES} == set(Feature)


@pytest.mark.parametrize(
    "case", [c for c in ALL_CASES if c.feature != "pickups and drop-offs"], ids=str
)
def test_each_feature_binds_in_its_case(case):
    with_it, without = best_plan(case.instance), best_plan(case.without)
    ignoring = evaluate(case.instance, without)
    best = evaluate(case.instance, with_it)
    assert (
        not ignoring.feasible
        or ignoring.num_vehicles != best.num_vehicles
        or best.cost != pytest.approx(evaluate(case.without, without).cost)
    )


@pytest.mark.parametrize("backend", BUILT_IN, ids=lambda backend: backend.name)
def test_what_is_not_declared_is_refused_by_name(backend):
    for case in ALL_CASES:
        for feature in features(case.instance) - backend.features:
            with pytest.raises(UnsupportedError, match=feature):
                solve(case.instance, backend)


@pytest.mark.parametrize("case", ALL_CASES, ids=str)
def test_auto_finds_each_optimum(case):
    optimum = evaluate(case.instance, best_plan(case.instance)).cost
    assert solve(case.instance).cost == pytest.approx(optimum)
