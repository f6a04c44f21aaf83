"""Ctrl-C inside DuckDB is reported as what it is."""

import signal

import numpy as np
import pandas
import pytest

from mfsolver import read
from mfsolver.io.database import Query


class CtrlC:
    """A cell that presses Ctrl-C when DuckDB turns it into text."""

    def __str__(self):
        signal.raise_signal(signal.SIGINT)
        return "1"


@pytest.fixture
def cells():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield np.array([CtrlC()])
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_while_a_table_is_read(cells):
    with pytest.raises(KeyboardInterrupt):
        read(pandas.DataFrame({"pickup_x": cells, "pickup_y": 0, "dropoff_x": 1, "dropoff_y": 1}))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_while_a_table_is_written_keeps_the_earlier_file(write, cells):
    path = write("earlier", "plan.csv")
    with pytest.raises(KeyboardInterrupt):
        Query("FROM stops", {"stops": {"job": cells}}).write(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]
