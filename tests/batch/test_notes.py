import threading
import warnings

import pytest

from mfsolver import InputWarning, solve_many
from mfsolver.errors import alert
from tests.batch.helpers import TRIPS, many


def test_threads_get_their_own_warnings_and_the_caller_gets_all(tmp_path, threads):
    def remark(instance, solution, run):
        if together.wait(timeout=60) == 0:
            warnings.simplefilter("ignore")  # As a library may, for all threads.
        together.wait(timeout=60)
        alert(f"Solved {instance.name}.")  # As mfsolver warns, and below as a plugin does.
        if together.wait(timeout=60) == 0:
            warnings.simplefilter("always")
        together.wait(timeout=60)
        warnings.warn("The same for all.", InputWarning, stacklevel=1)
        return solution

    together, folder = threading.Barrier(3), many(tmp_path, 3, TRIPS + ",1,2,3\n", ".csv")
    with pytest.warns(InputWarning) as caught:
        outcomes = solve_many(folder, "greedy", executor=threads, workers=3, postprocess=remark)
    for outcome in outcomes:
        assert outcome.message.startswith(f"{folder / outcome.instance}: 1 of 2 rows")
        assert outcome.message.endswith(f"Solved {outcome.instance}. The same for all.")
        assert f"{outcome.instance}: {outcome.message}" in [str(one.message) for one in caught]
