from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.io.standard.test_formats import SOLOMON, VRP


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "in").mkdir()
    files = {"a.vrp": VRP, "a.txt": SOLOMON, "a.sol": "Route #1: 1\nRoute #2: 2\nRoute #3: 3\n"}
    for name, text in (files | {"=bad.vrp": VRP[:120], "README.md": "Notes"}).items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def threads():
    with ThreadPoolExecutor(3) as executor:
        yield executor
