from pathlib import Path

from mfsolver import solve_many
from tests.batch.helpers import many


def test_a_full_disk_is_named(tmp_path, threads, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    folder = many(tmp_path, 1)
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    (outcome,) = solve_many(folder, executor=threads)
    assert outcome.message.startswith(
        f"Cannot write a temporary copy of {folder / '0.vrp'}: No space left on device."
    )
