import functools
import inspect

import numba
import numpy as np
import pytest

from fullbore.core import FullboreError, parallel_for, parallel_map, parallel_reduce

TEN = np.arange(10.0)
NARROW = numba.njit("int32(int32)")(lambda x: x)


@numba.njit
def add(a, b):
    return a + b


@numba.njit
def nothing(i, value):
    pass


@pytest.mark.parametrize(
    ("arrays", "options", "complaint"),
    [
        ((TEN, TEN[:9]), {}, r"arrays\[1\] has length 9, but arrays\[0\] has length 10"),
        ((TEN, {1.0}), {}, r"arrays\[1\] is a single set"),
        ((2.0, 3.0), {}, "No array was given"),
        (([TEN, np.arange(3)], 1), {}, "must be arrays of one dtype"),
        ((TEN, TEN.astype(object)), {}, r"arrays\[1\] is an array of object"),
        ((TEN, TEN.astype(">f8")), {}, r"arrays\[1\] is an array of >f8"),
        (([[1], [1, 2]], TEN), {}, r"arrays\[0\] cannot be made into an array"),
        ((np.ma.masked_less(TEN, 3), TEN), {}, r"arrays\[0\] is a masked array"),
        ((), {}, "No array was given"),
        ((TEN,), {}, r"add\(a, b\) cannot take the 1 argument"),
        ((TEN, TEN), {"workers": 0}, "workers must be a whole number from 1 to 4,096, not 0"),
        ((TEN, TEN), {"workers": 2.5}, "workers must be a whole number"),
        ((TEN, TEN), {"schedule": "static"}, "one of dynamic, guided, split, not 'static'"),
        ((TEN, TEN), {"costs": TEN[:3]}, r"costs has shape \(3,\), but there are 10 items"),
        ((TEN, TEN), {"costs": TEN * np.nan}, "costs holds NaN"),
        ((TEN, TEN), {"out": np.empty(9)}, r"out has shape \(9,\)"),
        ((TEN, TEN), {"out": np.empty(10, int)}, "out holds int64, but the kernel returns float64"),
        ((TEN, TEN), {"out": np.broadcast_to(0.0, 10)}, "out must be a numpy array that can be written"),
        ((TEN[1:], TEN[1:]), {"out": TEN[:-1]}, "out shares memory"),
    ],
)
def test_a_bad_argument_is_named(arrays, options, complaint):
    with pytest.raises(FullboreError, match=complaint):
        parallel_map(add, *arrays, **options)


def misspelt(x):
    y = x + 1
    return y.no_such_attribute


def importing(x):
    import os

    return os.getpid()


@pytest.mark.parametrize(("kernel", "offset"), [(misspelt, 2), (numba.njit(misspelt), 2), (importing, 1)])
def test_a_function_that_cannot_be_compiled_is_refused_with_its_line(kernel, offset):
    line = inspect.getsourcelines(kernel)[1] + offset
    with pytest.raises(FullboreError, match=rf"at line {line} of .*test_refusals.py") as caught:
        parallel_map(kernel, TEN)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: parallel_map("add", TEN), "kernel must be a function, not str"),
        (lambda: parallel_map(nothing, TEN, TEN), "returns none: use parallel_for"),
        (lambda: parallel_map(lambda x: x if x else None, TEN), "on every path"),
        (lambda: parallel_map(numba.njit("f8(f8[:])")(lambda row: row[0]), TEN), r"but gets \(float64\)"),
        (lambda: parallel_map(NARROW, [1, 2**40]), r"arrays\[0\] has values that do not fit the int32"),
        (lambda: parallel_reduce(NARROW, [1.5]), "do not fit the int32"),
        (lambda: parallel_for(NARROW, 2**31 + 1), "n has values that do not fit the int32"),
        (lambda: parallel_map(functools.partial(max, 2), TEN), "cannot call the kernel partial"),
        (lambda: parallel_for(nothing, 3, np.random.default_rng()), "threads cannot share"),
        (lambda: parallel_for(nothing, -1, TEN), "n must be a whole number from 0 to"),
        (lambda: parallel_for(nothing, 3, [1, 2, 3]), r"args\[0\] is a Python list"),
        (lambda: parallel_for(nothing, 3, {}), r"args\[0\] is a dict"),
        (lambda: parallel_reduce(add, TEN, TEN, op="mean"), "one of sum, min, max"),
        (lambda: parallel_reduce(add, TEN[:0], TEN[:0], op="min"), "empty, so there is no min"),
        (lambda: parallel_reduce(lambda row: row, np.empty((0, 2))), "shape of their sum is unknown"),
    ],
)
def test_a_call_that_cannot_work_is_refused_in_a_sentence(call, complaint):
    with pytest.raises(FullboreError, match=complaint):
        call()
