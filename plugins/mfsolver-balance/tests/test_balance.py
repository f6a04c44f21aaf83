import pytest

import mfsolver

mfsolver_balance = pytest.importorskip("mfsolver_balance")


def longest(result):
    return result.to_frame()["distance"].max()


@pytest.mark.parametrize(
    ("postprocess", "extra"), [("balance", 0.02), (mfsolver_balance.Balance(extra=0.005), 0.005)]
)
def test_the_longest_route_shrinks_within_the_stated_cost(postprocess, extra):
    instance = mfsolver.generate("uniform", 300)
    plain = mfsolver.solve(instance, effort=0.1)
    even = mfsolver.solve(instance, effort=0.1, postprocess=postprocess)
    assert longest(even) < 0.95 * longest(plain)
    assert plain.cost < even.cost <= (1 + extra) * plain.cost
