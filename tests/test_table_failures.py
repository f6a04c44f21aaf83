"""Ctrl-C and a full disk are reported as what they are."""

import errno
import os
import shutil
import signal
import threading

import pytest

from mfsolver import read
from mfsolver.errors import OutputError
from mfsolver.io.database import Query
from mfsolver.io.table import open_table
from tests.test_trip_tables import CLEAN

SLOW = "(SELECT sum(hash(range)) FROM range(20_000_000_000))"


@pytest.fixture
def press_ctrl_c_soon():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    yield timer.start
    timer.cancel()
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_while_a_table_is_read(write, press_ctrl_c_soon):
    with pytest.raises(KeyboardInterrupt), open_table(write(CLEAN), any) as table:
        table.load([0])
        press_ctrl_c_soon()
        table.value(SLOW)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_while_a_table_is_written_keeps_the_earlier_file(write, press_ctrl_c_soon):
    path = write("earlier", "plan.csv")
    press_ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt):
        Query(f"SELECT {SLOW} AS total", {}).write(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


def test_a_full_disk_is_not_blamed_on_the_table(write, monkeypatch):
    def run_out_of_room(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(shutil, "copyfileobj", run_out_of_room)
    with pytest.raises(OutputError, match=r"temporary copy of .*: No space left.*TMPDIR"):
        read(write(CLEAN))
