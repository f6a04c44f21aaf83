from mfsolver import read

TRIPS = "pickup_x,pickup_y,dropoff_x,dropoff_y\n3,4,6,8\n0,5,0,9\n"


def test_options_are_kept_and_assumptions_are_told(cli, write, tmp_path):
    run = cli("convert", source := write(TRIPS), "--output", tmp_path / "a.json", "--vehicles", 2)
    assert (run.status, read(tmp_path / "a.json").fleet.count[0]) == (0, 2)
    assert "The depot is the median pickup, 1.5,4.5" in run.err
    assert "would overwrite" in cli("convert", source, "--output", source).err
