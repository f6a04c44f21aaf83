"""What a backend declares is heeded, whether or not it inherits the defaults."""

import pytest

from mfsolver import BaseBackend, Capability, Feature, Solution, UnsupportedError, solve
from tests.helpers import uniform


class Bare:
    """One route for each job."""

    name = "bare"
    features = frozenset({Feature.SHIPMENTS, Feature.MAX_JOBS})

    def solve(self, instance, run):
        return Solution.from_routes(instance, [[job] for job in range(instance.num_jobs)])

    def improve(self, instance, solution, run):
        return None


class Derived(Bare, BaseBackend):
    pass


def backend(base, **declarations):
    return type("Declaring", (base,), declarations)()


def stages(result):
    return [stage.name for stage in result.stages]


@pytest.mark.parametrize("base", [Bare, Derived])
class TestDeclarations:
    def test_by_default_nothing_is_claimed(self, base):
        first = solve(uniform(9), base())
        assert stages(first) == ["bare"]
        with pytest.raises(UnsupportedError, match="locked"):
            solve(uniform(9), base(), initial=first, lock=1)

    def test_a_capability(self, base):
        locking = backend(base, capabilities={Capability.KEEPS_LOCKS})
        first = solve(uniform(9), "greedy")
        assert solve(uniform(9), locking, initial=first, lock=1).routes == first.routes

    def test_a_refinement_and_a_start(self, base):
        chained = backend(base, refine=("anneal",), wants_start=lambda *_: True)
        assert stages(solve(uniform(9), chained, effort=0.01)) == ["savings", "bare", "anneal"]

    def test_a_refusal_that_holds_only_without_a_plan(self, base):
        warm_only = backend(base, why_not_cold=lambda *_: "needs a plan")
        with pytest.raises(UnsupportedError, match="needs a plan"):
            solve(uniform(9), warm_only)
        assert stages(solve(uniform(9), "greedy", refine=warm_only)) == ["greedy", "bare"]

    def test_savings_stands_in_only_where_that_is_declared(self, base):
        planless = {"solve": lambda *_: None}
        assert solve(uniform(9), backend(base, **planless)).status == "no_solution"
        whole = backend(base, capabilities={Capability.ALL_OR_NOTHING}, **planless)
        assert stages(solve(uniform(9), whole)) == ["bare", "savings"]
