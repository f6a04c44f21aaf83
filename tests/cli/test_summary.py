from mfsolver import Instance
from mfsolver.cli.summary import summarise
from tests.given_plans import result_for
from tests.helpers import uniform


def test_the_figures_stand_beside_their_bounds():
    instance = Instance.from_trips([(3, 4)], [(3, 0)], depots=[(0, 0)], vehicles=1)
    result = result_for(instance, [[0]], backend="greedy", seconds=0.31, lower_bound=8.0)
    assert summarise(result, "plan.csv").splitlines() == [
        "Plan: feasible, 1 job on 1 vehicle, by greedy in 0.3 s",
        "",
        "                            plan     lower bound      gap",
        "  Distance               12.0000          8.0000   50.00%",
        "    loaded                4.0000",
        "    empty                 8.0000          4.0000  100.00%",
        "",
        "Assumed:  A route has at most 15 jobs (set --max-jobs).",
        "Written:  plan.csv",
    ]


def test_only_the_first_violations_are_listed():
    text = summarise(result_for(uniform(50, max_jobs=1), [[job, job + 25] for job in range(25)]))
    lines = text.splitlines()
    listed = lines[lines.index("25 violations:") + 1 : lines.index("  ... (--json lists them all)")]
    assert len(listed) == 20
