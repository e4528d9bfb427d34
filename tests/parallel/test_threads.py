import _thread
import gc
import multiprocessing
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
import threadpoolctl

from fullbore.core import parallel_for, parallel_map, parallel_reduce
from fullbore.core.parallel import library_for
from fullbore.core.parallel.intrinsics import now_ns


@numba.njit
def inverse(x):
    return 1 / x


@pytest.mark.parametrize("schedule", ["dynamic", "guided", "split"])
@pytest.mark.parametrize("call", [parallel_map, parallel_reduce])
def test_a_kernels_exception_reaches_the_caller_with_its_item(call, schedule):
    values = np.ones(200_000)
    values[123_457] = 0
    with pytest.raises(ZeroDivisionError, match=r"\(at item 123457\)") as caught:
        call(inverse, values, workers=3, schedule=schedule)
    assert caught.value.item_index == 123_457
    assert parallel_map(inverse, np.full(3, 2.0)).tolist() == [0.5] * 3


def test_of_many_failing_items_the_first_is_reported():
    values = np.ones(2_000_000)
    values[700_001:] = 0
    for _ in range(20):
        with pytest.raises(ZeroDivisionError, match="at item 700001"):
            parallel_map(inverse, values, workers=4)


@numba.njit
def look_up(i):
    if i == 5:
        raise KeyError("missing", i)


def test_an_exceptions_own_values_are_kept():
    with pytest.raises(KeyError) as caught:
        parallel_for(look_up, 9, costs=np.arange(9))
    assert caught.value.args == ("missing", 5)
    assert caught.value.__notes__ == ["Raised at item 5"]


def test_a_library_loop_leaves_exceptions_as_they_are():
    with pytest.raises(KeyError) as caught:
        library_for(look_up, 9)
    assert not hasattr(caught.value, "item_index")


def test_arrays_of_unequal_shapes_are_an_error_at_the_item_that_differs():
    with pytest.raises(ValueError, match=r"another shape.*at item 2"):
        parallel_map(lambda row, n: row[:n], np.eye(4), [2, 2, 3, 2])


@pytest.mark.parametrize("value", [1.0, 0.0])
def test_no_argument_is_held_after_the_call(value):
    values = np.full(100_000, value)
    held = weakref.ref(values)
    try:
        parallel_map(inverse, values, workers=3)
    except ZeroDivisionError:
        assert value == 0
    del values
    gc.collect()
    assert held() is None


@numba.njit
def slow_when_marked(marked, started):
    if marked:
        started[0] = 1
        until = now_ns() + 10_000_000
        while now_ns() < until:
            pass
    return 1


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("call", [parallel_map, parallel_reduce])
def test_ctrl_c_stops_the_loop_even_within_a_piece_sized_for_instant_items(call, workers):
    marked, started = np.arange(2_000_000) > 1_000_000, np.zeros((2_000_000, 1), np.int8)

    def interrupt_once_slow():
        while not started.any():
            time.sleep(0.005)
        _thread.interrupt_main()

    threading.Thread(target=interrupt_once_slow, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        call(slow_when_marked, marked, started, workers=workers)
    done = started.sum()
    time.sleep(0.05)
    assert started.sum() == done < 2000


def test_several_python_threads_can_call_one_kernel_at_once():
    def agrees(k):
        values = np.arange(1.0, 20_000) + k
        return np.array_equal(parallel_map(inverse, values, workers=3), 1 / values)

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(agrees, range(200)))


def loop_in_child():
    correct = parallel_reduce(inverse, np.full(10_000, 2.0), workers=2) == 5000
    has_helper = any(thread.name == "fullbore-loop-1" for thread in threading.enumerate())
    sys.exit(0 if correct and has_helper else 1)


@pytest.mark.skipif(sys.platform != "linux", reason="forking is only safe on Linux")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_loop_runs_again_after_a_fork():
    assert parallel_reduce(inverse, np.full(10_000, 2.0), workers=2) == 5000
    child = multiprocessing.get_context("fork").Process(target=loop_in_child)
    child.start()
    child.join()
    assert child.exitcode == 0


def inner_sum(n):
    threads = threading.active_count()
    total = parallel_reduce(inverse, np.full(n, 0.5), workers=200)
    assert threading.active_count() == threads
    return float(total)


def test_a_loop_inside_a_kernel_works_and_adds_no_threads():
    def outer(n):
        with numba.objmode(total="float64"):
            total = inner_sum(n)
        return total

    assert parallel_map(outer, np.arange(300, 320), workers=3).tolist() == list(range(600, 640, 2))


def blas_threads():
    return max(pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas")


def test_blas_has_one_thread_inside_a_kernel_and_gets_its_own_back():
    def product_and_threads(row):
        with numba.objmode(threads="int64"):
            threads = blas_threads()
        return np.dot(row, row), threads

    import scipy.linalg  # noqa: F401

    with threadpoolctl.threadpool_limits(3, "blas"):
        products, threads = parallel_map(product_and_threads, np.full((4, 8), 2.0), workers=2)
        assert blas_threads() == 3
    assert products.tolist() == [32] * 4
    assert threads.tolist() == [1] * 4
