from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core.files.floats import COMMA, POINT, SPACE, TAB, parse_row


def row(text, width, delimiter=SPACE, point=POINT):
    data, out = np.frombuffer(text.encode(), np.uint8), np.empty(width, np.float32)
    return out if parse_row(data, 0, len(data), delimiter, point, out) else None


def assert_read_as_numpy_does(texts):
    assert row(" ".join(texts), len(texts)).tobytes() == np.array(list(map(float, texts)), "f4").tobytes()


@pytest.mark.parametrize("style", ["{!r}", "{:.4f}", "{:.9g}", "{:.18e}", "{:+.30E}", "{:.60f}"])
def test_numbers_of_any_size_and_style_have_the_bits_that_numpy_gives(style):
    random = np.random.default_rng(0)
    values = random.normal(size=20_000) * 10.0 ** random.integers(-50, 37, 20_000)
    assert_read_as_numpy_does([style.format(value) for value in values.tolist()])


def test_numbers_at_and_beside_the_midpoint_of_two_floats_round_rightly():
    low = np.random.default_rng(0).integers(0, 0x7F000000, 2000).astype(np.uint32)
    middles = (low.view("f4").astype("f8") + (low + 1).view("f4")) / 2
    with localcontext(prec=200):
        nudges = [1 + Decimal(nudge) for nudge in ("0", "1e-16", "-1e-16", "2e-16", "-2e-16", "1e-40")]
        assert_read_as_numpy_does([str(Decimal(middle) * nudge) for middle in middles for nudge in nudges])


def test_unusual_spellings_are_read():
    texts = ["-0", ".5", "5.", "+1e+2", "0e999999999999999999999", "1e-9999", "0" * 40 + "1", "3.4028235e38"]
    assert_read_as_numpy_does([*texts, "NaN", "-inf", "Infinity"])


@pytest.mark.parametrize(
    "text",
    ["", "-", ".", "e5", "1e", "1e+", "1.2.3", "1_000", "0x10", "1,5", "--1", "1-2", "infin", "1e39", "1\0"],
)
def test_anything_else_is_refused(text):
    assert row(text, 1) is None


@given(st.text("0123456789+-.e", max_size=7))
def test_the_grammar_is_pythons(text):
    try:
        valid = abs(float(text)) < 3.4e38
    except ValueError:
        valid = False
    assert (row(text, 1) is not None) == valid


@pytest.mark.parametrize(
    ("text", "delimiter", "point"),
    [
        (" 1.5 \t -2 ", SPACE, POINT),
        ("1.5 , -2", COMMA, POINT),
        ("1,5;-2", ord(";"), COMMA),
        ("1.5\t -2", TAB, POINT),
    ],
)
def test_a_row_is_split_at_its_delimiter(text, delimiter, point):
    assert row(text, 2, delimiter, point).tolist() == [1.5, -2]


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [
        ("1", SPACE),
        ("1 2 3", SPACE),
        ("1-2", SPACE),
        ("1,,2", COMMA),
        ("1,2,", COMMA),
        ("1 2", COMMA),
        ("1\t\t2", TAB),
    ],
)
def test_a_row_of_another_width_is_refused(text, delimiter):
    assert row(text, 2, delimiter) is None
