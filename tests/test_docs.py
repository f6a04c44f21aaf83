"""Runs each page's code blocks in order, and the example scripts."""

import re
import runpy
import shlex
import shutil
import tomllib

import numpy as np
import pytest

from mfsolver.cli.commands import parse_arguments
from tests.conftest import ROOT
from tests.quick_jax import unoptimised_jax  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::mfsolver.InputWarning")
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = {page.name: BLOCK.findall(page.read_text(encoding="utf-8")) for page in PAGES}


@pytest.fixture
def users_folder(tmp_path, monkeypatch, cli):
    """The shipped instances, and small stand-ins for the files that the pages call the user's."""
    shutil.copytree(ROOT / "instances", tmp_path / "instances")
    monkeypatch.chdir(tmp_path)
    points = np.random.default_rng(0).uniform(0, 0.02, (20, 4)) + np.tile([40.75, -73.98], 2)
    trips, taxi = ["id,pickup_time,pickup_lat,pickup_lon,dropoff_lat,dropoff_lon"], []
    for job, (a, b, c, d) in enumerate(points):
        trips.append(f"{job},09:{2 * job:02},{a},{b},{c},{d}")
        taxi.append(f"T{job},VTS,{b},{a},{d},{c}")
    (tmp_path / "trips.csv").write_text("\n".join(trips))
    (tmp_path / "taxi.csv").write_text("\n".join(taxi))
    shutil.copy("instances/uniform-300.csv", "today.csv")
    (tmp_path / "days").mkdir()
    shutil.copy("today.csv", "days")
    assert cli("solve", "today.csv", "--backend", "greedy", "--output", "routes.csv").status == 0


@pytest.mark.parametrize("page", [page for page, blocks in BLOCKS.items() if blocks])
def test_the_code_on_a_page_runs(page, users_folder, cli):
    names = {"__name__": "__main__"}
    for language, code in BLOCKS[page]:
        # A search uses all the time that it is given.
        code = re.sub(r"(time.limit[= ])\d+", r"\g<1>0.3", code)
        if language == "python":
            exec(compile(code, page, "exec"), names)
        elif language == "sh":
            for words in our_commands(code):
                run_command(words, cli)
        elif language == "toml":
            assert tomllib.loads(code)
        else:
            assert language == "text"


def our_commands(script):
    """The arguments of each call of `mfsolver`. Installing and testing are what `.ci/run` does."""
    for command in re.split(r"\n|&&", script.replace("\\\n", " ")):
        words = shlex.split(command, comments=True)
        if words and words[0].endswith("mfsolver"):
            yield words[1:]


def run_command(words, cli):
    if "--scheduler" in words:  # There is no such host. The batch tests start a real scheduler.
        parse_arguments(words)
        return
    if words[0] == "train":  # Real training takes minutes.
        words = [*words, "--steps", 0]
    run = cli(*words)
    assert run.status == 0, run.err


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_the_examples_run(path, capsys):
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
