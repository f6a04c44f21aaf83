import pytest

from tests.batch.helpers import LIGHT, TRIPS, many, summary


def test_each_file_gets_a_row_and_a_bad_one_costs_only_itself(cli, folder, tmp_path):
    output = tmp_path / "out"
    run = cli("batch", folder, "--output", output, "--workers", 2)
    rows = summary(output)
    assert run.status == 1
    assert {name: row["status"] for name, row in rows.items()} == {
        "'=bad.vrp": "failed",
        "a.txt": "feasible",
        "a.vrp": "feasible",
    }
    assert f"{folder / '=bad.vrp'}, line" in rows["'=bad.vrp"]["message"]
    assert float(rows["a.vrp"]["best_known_gap"]) == pytest.approx(22 / 32 - 1)
    for name in ("a.txt", "a.vrp"):
        assert cli("check", folder / name, output / rows[name]["solution"]).status == 0


def test_a_quiet_batch_tells_its_warnings_and_assumptions_also_when_it_skips(cli, tmp_path):
    folder, output = many(tmp_path, 2, TRIPS + ",1,2,3\n", ".csv"), tmp_path / "out"
    for _ in range(2):
        run = cli(
            "batch", folder, "--output", output, "--quiet", "--backend", LIGHT, "--workers", 1
        )
        assert (run.out, run.err.count("1 of 2 rows cannot be routed")) == ("", 2)
        assert "assumed for 0.csv and 1 more: The depot is the median pickup, 3,4" in run.err
        assert "The fleet is unlimited" in summary(output)["1.csv"]["assumptions"]
