from datetime import timedelta

import pytest

from ops.wording import duration


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        (-1, "0 ms"),
        (0.25, "250 ms"),
        (2.54, "2.5 s"),
        (59.9, "59 s"),
        (61, "1 min 1 s"),
        (3601, "1 h"),
        (90_000, "1 d 1 h"),
    ],
)
def test_a_duration_reads_in_at_most_two_units(seconds, expected):
    assert duration(timedelta(seconds=seconds)) == expected
