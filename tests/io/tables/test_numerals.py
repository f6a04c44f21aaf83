"""A comma or a point in a number is read by what the table shows, or refused."""

import pytest

from mfsolver import InputError, read
from tests.io.tables.samples import PLANE, two_trips


@pytest.mark.parametrize(
    ("cells", "loads"),
    [
        (("1.234,5", "2,5"), [1234.5, 2.5]),
        (("1,234.5", "1,000,000"), [1234.5, 1e6]),
        (("1\u00a0234,5", "2 000"), [1234.5, 2000]),
        (("1,200", "2,500.25"), [1200, 2500.25]),
        (("1.200", "2.500,25"), [1200, 2500.25]),
        (("1,500", "2,5"), [1.5, 2.5]),
        (("1.500", "2.5"), [1.5, 2.5]),
        (("1.500", "2.250"), [1.5, 2.25]),
        (("1.500", "120,5"), None),
        (("1.500", "80"), None),
        (("1,500", "2.5"), None),
    ],
)
def test_marks_between_thousands_are_read_or_refused(write, cells, loads):
    rows = "".join(f"0;0;1;1;{cell}\n" for cell in cells)
    path = write(f"{PLANE.replace(',', ';')};load\n{rows}")
    if loads:
        assert read(path, capacity=1).jobs.load.tolist() == loads
    else:
        with pytest.raises(InputError, match=r"row 1, column 'load'.*thousands or decimals"):
            read(path, capacity=1)


def test_a_decimal_comma_in_another_column_makes_a_point_ambiguous(write):
    fleet = write("x;y;fixed_cost\n0,5;0;1.500\n", "fleet.csv")
    with pytest.raises(InputError, match=r"'1\.500' may be thousands"):
        read(two_trips(write, "id", 1), fleet=fleet)
