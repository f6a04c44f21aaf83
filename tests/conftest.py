import faulthandler
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from mfsolver.cli import main

ROOT = Path(__file__).parent.parent


@pytest.fixture
def data():
    """The public data files, which are not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data files are not at ../shared/data")
    return folder


@pytest.fixture
def watchdog():
    """Ends the process if the test hangs, even inside a native solver. It allows for compiling."""
    faulthandler.dump_traceback_later(180, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as exit:
            status = exit.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes to a file, and returns its path."""

    def save(content, name="trips.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
