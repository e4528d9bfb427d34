import math

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import parallel_for, parallel_map, parallel_reduce

SCHEDULES = ["dynamic", "guided", "split"]
SCALE = 2.0
TABLE = np.arange(4.0)


@numba.njit
def collatz_steps(n):
    steps = 0
    while n > 1:
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps


@numba.njit
def visit(i, visits):
    visits[i] += 1


@numba.njit
def same(x):
    return x


@given(
    n=st.integers(0, 3000),
    workers=st.integers(1, 9),
    schedule=st.sampled_from(SCHEDULES),
    hints=st.booleans(),
)
def test_every_item_is_done_exactly_once(n, workers, schedule, hints):
    visits = np.zeros(n, np.int64)
    costs = np.random.default_rng(n).random(n) if hints else None
    parallel_for(visit, n, visits, workers=workers, schedule=schedule, costs=costs)
    assert (visits == 1).all()


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_map_equals_the_serial_loop(schedule):
    numbers = np.arange(1, 3000)
    expected = [collatz_steps.py_func(int(n)) for n in numbers]
    assert parallel_map(collatz_steps, numbers, workers=3, schedule=schedule).tolist() == expected


def test_a_plain_function_with_several_arrays_and_several_outputs():
    a, b = np.arange(100.0), np.arange(200)[::-2]
    total, larger = parallel_map(lambda x, y: (x + y, x > y), a, b)
    assert np.array_equal(total, a + b)
    assert larger.dtype == bool
    assert np.array_equal(larger, a > b)


@pytest.mark.parametrize("order", ["C", "F"])
def test_the_items_of_a_matrix_are_its_rows(order):
    matrix = np.arange(60.0).reshape(20, 3).copy(order)
    matrix.flags.writeable = False
    assert np.array_equal(parallel_map(lambda row: row[0] * row[2], matrix), matrix[:, 0] * matrix[:, 2])


def test_rows_of_some_columns_are_contiguous_and_those_of_every_other_column_are_not():
    matrix = np.arange(60.0).reshape(10, 6)
    kernel = numba.njit(lambda row: (row[1], row.flags.c_contiguous))
    for columns in (matrix[:, :3], matrix[:, ::2]):
        assert list(zip(*parallel_map(kernel, columns), strict=True)) == [kernel(row) for row in columns]


@numba.njit
def reverse_and_count(row, calls):
    calls[0] += 1
    return row[::-1]


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("costs", [None, np.arange(20)])
def test_returned_arrays_become_rows_and_no_item_is_done_twice(schedule, costs):
    matrix, calls = np.arange(60.0).reshape(20, 3), np.zeros((20, 1))
    result = parallel_map(reverse_and_count, matrix, calls, workers=3, schedule=schedule, costs=costs)
    assert np.array_equal(result, matrix[:, ::-1])
    assert (calls == 1).all()


def test_results_go_into_out_which_may_be_the_input():
    values = np.arange(1, 1000)
    expected = [collatz_steps(n) for n in values]
    assert parallel_map(collatz_steps, values, out=values) is values
    assert values.tolist() == expected


def test_empty_arrays_give_an_empty_result_and_a_sum_of_zero():
    assert parallel_map(collatz_steps, np.arange(0)).dtype == np.int64
    assert parallel_map(reverse_and_count, np.zeros((0, 3)), np.zeros((0, 1))).shape == (0, 0)
    assert parallel_reduce(same, np.zeros(0)) == 0


@pytest.mark.parametrize("items", [[6, 7], range(6, 8), pd.Series([6, 7], index=[1, 0])])
def test_lists_ranges_and_columns_are_taken_by_position(items):
    assert parallel_map(collatz_steps, items).tolist() == [8, 16]


def test_a_kernel_with_an_explicit_signature_converts_as_a_direct_call_does():
    ratio = numba.njit("float64(int32, int32)")(lambda a, b: a / b)
    a, b = np.arange(50, dtype=np.int32), np.arange(1, 51)
    assert parallel_map(ratio, a, b).tolist() == [ratio(x, y) for x, y in zip(a, b, strict=True)]


def test_default_arguments_and_ufuncs_work():
    values = np.arange(10.0)
    assert np.array_equal(parallel_map(lambda x, by=3: x * by, values), values * 3)
    assert np.array_equal(parallel_map(np.hypot, values, values * 0), values)


def test_a_kernel_with_no_source_file_works_and_can_be_defined_again():
    notebook = {"numba": numba}
    for power in (2, 3, 2):
        exec(compile(f"@numba.njit\ndef kernel(x): return x ** {power}", "<cell>", "exec"), notebook)
        assert parallel_map(notebook["kernel"], np.arange(4)).tolist() == [x**power for x in range(4)]


def test_a_plain_function_sees_the_present_values_of_its_globals(monkeypatch):
    def kernel(i):
        return SCALE * TABLE[i]

    monkeypatch.setitem(globals(), "TABLE", np.arange(4.0))
    assert parallel_map(kernel, [3])[0] == 6
    monkeypatch.setitem(globals(), "SCALE", 10.0)
    assert parallel_map(kernel, [3])[0] == 30
    TABLE[3] = 5
    assert parallel_map(kernel, [3])[0] == 50


def test_closures_of_one_function_keep_their_own_values():
    def times(factor):
        return lambda x: x * factor

    assert [parallel_map(times(factor), [7])[0] for factor in (2, 3, 2)] == [14, 21, 14]


def test_a_recompiled_kernel_is_not_run_from_its_old_code(monkeypatch):
    kernel = numba.njit(lambda x: x * SCALE)
    assert parallel_map(kernel, [1.0])[0] == 2
    monkeypatch.setitem(globals(), "SCALE", 10.0)
    kernel.recompile()
    assert parallel_map(kernel, [1.0])[0] == 10


@pytest.mark.parametrize("n", [1000, 200_003])
def test_a_float_sum_is_accurate_and_the_same_however_it_is_scheduled(n):
    random = np.random.default_rng(0)
    values = random.normal(size=n) * 10.0 ** random.integers(-8, 8, n)
    sums = {
        parallel_reduce(same, values, workers=workers, schedule=schedule, costs=costs)
        for workers in (1, 2, 7)
        for schedule in SCHEDULES
        for costs in (None, values)
    }
    assert len(sums) == 1
    assert sums.pop() == pytest.approx(math.fsum(values), rel=1e-11)


@pytest.mark.parametrize("op", ["min", "max"])
def test_min_and_max_agree_with_numpy_also_about_nan(op):
    values = np.random.default_rng(0).normal(size=200_003)
    assert parallel_reduce(same, values, op=op) == getattr(values, op)()
    values[100_002] = np.nan
    assert np.isnan(parallel_reduce(same, values, op=op))


def test_sums_of_narrow_types_do_not_overflow_and_come_as_a_tuple():
    values = np.full(300_000, 200, np.uint8)
    assert parallel_reduce(lambda x: (x, x > 0), values) == (60_000_000, 300_000)


def test_a_scalar_goes_to_every_item():
    def power(base, x, label, shift):
        return base**x + len(label) + shift

    assert parallel_map(power, 2, np.arange(4), "abc", np.array(0.5)).tolist() == [4.5, 5.5, 7.5, 11.5]
    assert parallel_reduce(lambda k, x: k * x, 3, np.arange(100_000), workers=3) == 3 * sum(range(100_000))


def test_rows_of_different_lengths_come_as_a_typed_list_or_a_list_of_arrays():
    rows = [np.arange(n % 17, dtype=float) for n in range(500)]
    expected = [sum(row) * 2 for row in rows]

    @numba.njit
    def total(row, factor):
        return row.sum() * factor

    for ragged in (numba.typed.List(rows), rows):
        assert parallel_map(total, ragged, 2, workers=3).tolist() == expected


@numba.njit
def histogram(row, visits):
    visits[0] += 1
    counts = np.zeros((2, 5), np.int32)
    for value in row:
        counts[value % 2, value % 5] += 1
    return counts, row[0] / 7


@pytest.mark.parametrize(("op", "expected"), [("sum", np.sum), ("max", np.max)])
def test_arrays_are_reduced_by_element_with_each_item_done_once(op, expected):
    rows = np.random.default_rng(0).integers(0, 100, (2500, 30))
    counts, sevenths = zip(*(histogram(row, np.zeros(1, int)) for row in rows), strict=True)
    answers = set()
    for n, workers, schedule in [(1, 2, "dynamic"), (2500, 1, "dynamic"), (2500, 5, "split")]:
        visits = np.zeros((n, 1), int)
        matrix, number = parallel_reduce(
            histogram, rows[:n], visits, op=op, workers=workers, schedule=schedule
        )
        assert np.array_equal(matrix, expected(counts[:n], axis=0))
        assert number == pytest.approx(expected(sevenths[:n]))
        assert (visits == 1).all()
        answers.add((n, number))
    assert len(answers) == 2


def test_a_sum_of_arrays_of_different_shapes_names_the_item():
    with pytest.raises(ValueError, match=r"another shape.*at item 2"):
        parallel_reduce(lambda n: np.ones(n), [3, 3, 4, 3])
