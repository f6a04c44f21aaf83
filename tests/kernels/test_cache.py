"""The kernels' cache on disk, with one small kernel that is spread over four files."""

import importlib
import shutil
import sys
from pathlib import Path

import pytest

import mfsolver
from mfsolver.kernels import cache

SOURCES = {
    "constants": "GAIN = 3\nOFFSET = 100\n",
    "layout": """
from typing import NamedTuple
from numba import types
from mfsolver.kernels.jit import named

class Pair(NamedTuple):
    used: int
    unused: int

PAIR = named(Pair, used=types.i8, unused=types.i8)
""",
    "callee": """
from mfsolver.kernels.jit import helper
from mfsolver.scratch_constants import GAIN

@helper
def scaled(x):
    return GAIN * x
""",
    "kernel": """
from numba import types
from mfsolver import scratch_constants
from mfsolver.kernels.jit import kernel
from mfsolver.scratch_callee import scaled
from mfsolver.scratch_layout import PAIR, Pair

@kernel(PAIR)
def line(pair):
    return scaled(pair.used) + scratch_constants.OFFSET
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports the kernel afresh. Gives its value at 2, and whether it came from the cache."""
    for name, text in SOURCES.items():
        (tmp_path / f"scratch_{name}.py").write_text(text)
    shutil.copy(Path(cache.__file__).with_name("jit.py"), tmp_path)
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "cache.py"))
    monkeypatch.setattr(mfsolver, "__path__", [*mfsolver.__path__, str(tmp_path)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def fresh():
        cache._digest_of_file.cache_clear()
        module = importlib.import_module("mfsolver.scratch_kernel")
        for name in SOURCES:
            del sys.modules[f"mfsolver.scratch_{name}"], vars(mfsolver)[f"scratch_{name}"]
        # numba's dispatch would take the pair's class for that of an earlier import.
        compiled = module.line.get_overload(module.line.signatures[0])
        return compiled(module.Pair(used=2, unused=0)), bool(module.line.stats.cache_hits)

    assert fresh() == (106, False)
    return fresh


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:-99], flipped])
def test_a_damaged_file_is_compiled_again_and_replaced(load, tmp_path, suffix, damage):
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [load(), load()] == [(106, False), (106, True)]


@pytest.mark.parametrize(
    ("name", "old", "new", "value"),
    [
        ("scratch_constants", "GAIN = 3", "GAIN = 4", 108),
        ("scratch_constants", "OFFSET = 100", "OFFSET = 200", 206),
        ("scratch_callee", "GAIN * x", "GAIN + x", 105),
        ("scratch_layout", "used: int\n    unused: int", "unused: int\n    used: int", 106),
        ("jit", '"nogil": True', '"nogil": False', 106),
    ],
)
def test_an_edit_in_another_file_is_compiled(load, tmp_path, name, old, new, value):
    path = tmp_path / f"{name}.py"
    path.write_text(path.read_text().replace(old, new))
    assert [load(), load()] == [(value, False), (value, True)]


def test_old_code_is_not_run_under_a_new_index(load, tmp_path):
    """That is what a disk leaves behind if it fills up between the two files."""
    (code,) = tmp_path.rglob("*.nbc")
    old = code.read_bytes()
    (tmp_path / "scratch_constants.py").write_text("GAIN = 5\nOFFSET = 100\n")
    load()
    code.write_bytes(old)
    assert load() == (110, False)
