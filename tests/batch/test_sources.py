import pytest

from mfsolver import InputError
from mfsolver.batch.sources import list_sources


def test_no_two_names_are_one_on_any_file_system():
    paths = ["a/x.vrp", "b/X.VRP", "c/x.vrp", "d/x.vrp~3", "Summary"]
    names = [name for name, _ in list_sources(paths, output=None, companions=[])]
    assert names == ["x.vrp", "X.VRP~2", "x.vrp~3", "x.vrp~3~2", "Summary~2"]


def test_a_folders_plans_notes_and_companions_are_no_instances(folder):
    (folder / "fleet.csv").write_text("x,y\n0,0\n")
    (folder / "plan.txt").write_text("Route #1: 1 2 3\n")
    (folder / "plan.json").write_text('{"format": "mfsolver-solution"}')
    sources = list_sources(folder, output=None, companions=[None, folder / "fleet.csv"])
    assert [name for name, _ in sources] == ["=bad.vrp", "a.txt", "a.vrp"]


def test_a_source_of_another_kind_is_refused():
    with pytest.raises(InputError, match="A source is a dict; give paths"):
        list_sources([{}], output=None, companions=[])
