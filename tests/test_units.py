import pytest

from fullbore.core import units


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (units.count(999.7), "1.00 k"),
        (units.count(12), "12"),
        (units.count(0.0042), "0.00420"),
        (units.size(1_234_567), "1.23 MB"),
        (units.rate(2.5e6, "bytes"), "2.50 MB/s"),
        (units.duration(0.0123), "12.3 ms"),
        (units.duration(59.99), "1 min 00 s"),
        (units.duration(7322), "2 h 02 min"),
        (units.cores(1.94, 2), "1.9 of 2 cores"),
        (units.cores(102.6, 128), "103 of 128 cores"),
        (units.size(None), "n/a"),
    ],
)
def test_numbers_have_three_figures_and_a_unit(shown, expected):
    assert shown == expected
