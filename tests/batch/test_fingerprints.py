import dataclasses
import subprocess
import sys

import pytest

from mfsolver import MeanField, ReadOptions
from mfsolver.batch.attachments import Attached
from mfsolver.batch.fingerprints import fingerprint_of
from mfsolver.batch.tasks import BatchSettings, BatchTask
from mfsolver.model.options import Option
from mfsolver.pipeline.options import SearchOptions
from tests.batch.helpers import TRIPS

WEIGHTS = Attached("p.npz", b"weights")
PLAIN = "f06822702a42fca90262ae14e904fabb53f62d5ad4fe11c4d626fa3306491ee4"
EVERY_SEARCH_OPTION = SearchOptions(
    refine=["none"],
    time_limit=2,
    effort=0.5,
    seed=3,
    threads=2,
    clusterer="kd",
    clusters=4,
    checkpoint=WEIGHTS,
    device="cpu",
    prefer="learned",
    allow_unserved=True,
)
EVERY_READ_OPTION = ReadOptions(
    max_jobs=2,
    vehicles=3,
    capacity=4,
    open=True,
    objective="vehicles",
    speed=5,
    pickup_service=6,
    dropoff_service=7,
    max_distance=8,
    max_duration=9,
    depots=[(0, 0)],
    columns="load=none",
    strict=True,
    rounding="round",
    max_wait=10,
    fleet=Attached("fleet.csv", b"x,y\n0,0\n"),
    roads=WEIGHTS,
    weight="length",
)


def fingerprint(**changes):
    settings = BatchSettings(
        format=None,
        reading=ReadOptions(),
        backend="greedy",
        search=SearchOptions(),
        registered={},
        suffix=".json",
        keeps_result=True,
    )
    source, settings = Attached("0.csv", TRIPS.encode()), dataclasses.replace(settings, **changes)
    return fingerprint_of(
        BatchTask(name="0.csv", source=source, best_known=None, settings=settings)
    )


@pytest.mark.parametrize(
    ("changes", "released"),
    [
        ({}, PLAIN),
        (
            {"search": EVERY_SEARCH_OPTION, "suffix": ".csv"},
            "1033c6eb52f79863513b79be3fb585e98f84a3ee7b78e069b62253a683790c11",
        ),
        (
            {"reading": EVERY_READ_OPTION},
            "69ff385f6e1fdaed86b032350b36e4a73103e3cf2a4e8c8211bb2731ebf2b06a",
        ),
        (
            {"backend": MeanField(num_clusters=2, realisation="paper", checkpoint="x")},
            "a3a5bef8749c1839d6a0207a761161c9e1eb98eb01beab0f69725383122d5dcb",
        ),
    ],
    ids=["plain", "search", "reading", "backend"],
)
def test_fingerprints_are_those_that_the_first_release_stored(changes, released):
    assert fingerprint(**changes) == released


@pytest.mark.parametrize(("field", "kind"), [("search", SearchOptions), ("reading", ReadOptions)])
@pytest.mark.parametrize("default", [None, False, 1.0, ()])
def test_an_option_of_a_later_release_counts_only_once_it_is_set(field, kind, default):
    novel = Option("of a later release").field(default)
    later = dataclasses.make_dataclass(
        kind.__name__, [("novel", object, novel)], bases=(kind,), frozen=True, kw_only=True
    )
    assert fingerprint(**{field: later()}) == PLAIN
    assert fingerprint(**{field: later(novel=2)}) != PLAIN


def test_an_instance_in_memory_is_skipped_by_a_rerun_in_another_process(tmp_path):
    script = """
import sys, concurrent.futures, mfsolver
instance = mfsolver.Instance.from_trips([(3, 4)], [(6, 8)])
with concurrent.futures.ThreadPoolExecutor() as threads:
    (outcome,) = mfsolver.solve_many([instance], "pyvrp", output=sys.argv[1], executor=threads)
print("skipped" if outcome.result is None else "solved", outcome.cost)
"""
    command = [sys.executable, "-c", script, tmp_path]
    runs = [subprocess.check_output(command, text=True) for _ in range(2)]
    assert runs == ["solved 10.0\n", "skipped 10.0\n"]
