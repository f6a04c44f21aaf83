"""The options of a problem are the same as keywords, as fields and as flags."""

import argparse
import inspect
import shlex

import pytest

from mfsolver import InputError, Instance, ReadOptions, Rules, read
from mfsolver.cli.common import add_problem_options, problem_options

# Flags and keywords as the docs give them, in the order on which a batch's fingerprints depend.
RULES = {
    "--max-jobs 3": {"max_jobs": 3},
    "--vehicles 2": {"vehicles": 2},
    "--capacity 1.5": {"capacity": 1.5},
    "--open": {"open": True},
    "--objective makespan": {"objective": "makespan"},
    "--speed 2.5": {"speed": 2.5},
    "--pickup-service 0.5": {"pickup_service": 0.5},
    "--dropoff-service 1.5": {"dropoff_service": 1.5},
    "--max-distance 9.5": {"max_distance": 9.5},
    "--max-duration 8.5": {"max_duration": 8.5},
}
OPTIONS = RULES | {
    "--depot '(1, 2.5)' --depot ' 17'": {"depots": [(1.0, 2.5), "17"]},
    "--columns load=none": {"columns": "load=none"},
    "--strict": {"strict": True},
    "--rounding dimacs": {"rounding": "dimacs"},
    "--max-wait 0.5": {"max_wait": 0.5},
    "--fleet a.csv": {"fleet": "a.csv"},
    "--roads a.graphml": {"roads": "a.graphml"},
    "--weight minutes": {"weight": "minutes"},
}


def keywords_of(options):
    return [keyword for keywords in options.values() for keyword in keywords]


def parsed(flags):
    parser = argparse.ArgumentParser()
    add_problem_options(parser)
    return problem_options(parser.parse_args(shlex.split(flags)))


@pytest.mark.parametrize("flags", ["", *OPTIONS])
def test_a_flag_sets_its_keyword_and_no_other(flags):
    expected = ReadOptions(**OPTIONS.get(flags, {}))
    assert repr(parsed(flags)) == repr(expected)  # A fingerprint tells 3 from 3.0.


def test_the_fields_keep_their_order():
    known = keywords_of(OPTIONS)
    assert [name for name in vars(ReadOptions()) if name in known] == known


@pytest.mark.parametrize(("function", "options"), [(read, OPTIONS), (Instance.from_trips, RULES)])
def test_help_shows_every_keyword(function, options):
    parameters = inspect.signature(function).parameters
    for keyword in keywords_of(options):
        assert parameters[keyword].default is getattr(ReadOptions(), keyword)
        assert f"\n{keyword}\n    " in inspect.getdoc(function)


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="max_job"):
        read("nowhere.csv", max_job=3)
    with pytest.raises(TypeError, match="max_wait"):
        Instance.from_trips([(0, 0)], [(1, 1)], max_wait=3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--depot 1,a", "'1,a' is not two numbers"), ("--vehicles a", "invalid int value: 'a'")],
)
def test_a_bad_value_says_what_was_expected(flags, message, capsys):
    with pytest.raises(SystemExit):
        parsed(flags)
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("flags", OPTIONS)
def test_other_sources_refuse_the_options_of_tables_by_their_flags(flags):
    flag = flags.split()[0]
    if flag in ("--depot", "--columns", "--max-wait", "--fleet", "--roads", "--weight"):
        with pytest.raises(InputError, match=f"^{flag} does not apply to a.vrp"):
            parsed(flags).refuse_table_options("a.vrp")
    else:
        parsed(flags).refuse_table_options("a.vrp")


def test_a_reader_can_hand_the_rules_on():
    options = ReadOptions(max_jobs=3, open=True, strict=True)
    assert Rules(**options.rules) == Rules(max_jobs=3, open=True)
