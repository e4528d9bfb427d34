"""Each step of the vector code beside a plain numpy statement of it, at sizes with every kind of tail."""

import functools
import inspect
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from fullbore.core.training.native import steps
from fullbore.core.training.native.state import LOSS_LANES, TILE

each_size = pytest.mark.parametrize("size", [1, 3, 4, 7, 16, 21, 63, 100, 300])
SIGNS = np.array([1, -1, -1, 0, -1, 1], np.float32)
ALPHA, CUTOFF = 0.025, 6.0
GUARD = 17  # columns on each side of a row, which no step may touch


@functools.cache
def compiled(name):
    step = getattr(steps, name)
    arguments = ", ".join(list(inspect.signature(step._defn).parameters)[1:])
    return numba.njit(eval(f"lambda {arguments}: step({arguments})", {"step": step}))


def call(name, *arguments):
    """A row is passed as its address, and a matrix as the address of a list of its rows' addresses."""
    lists = [np.array([row.ctypes.data for row in a]) if np.ndim(a) == 2 else a for a in arguments]
    compiled(name)(*(a.ctypes.data if isinstance(a, np.ndarray) else a for a in lists))


@pytest.fixture
def rows(size):
    """Makes unaligned random rows, and checks afterwards that nothing around them has changed."""
    random, blocks = np.random.default_rng(size), []

    def make(count):
        blocks.append(np.full((count, size + 2 * GUARD), 9, np.float32))
        blocks[-1][:, GUARD:-GUARD] = random.normal(0, 2 / size**0.25, (count, size))
        return blocks[-1][:, GUARD:-GUARD]

    yield make
    assert all((block[:, :GUARD] == 9).all() and (block[:, -GUARD:] == 9).all() for block in blocks)


def numbers(*shape):
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)


def assert_close(ours, expected):
    np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-5)


@each_size
def test_rows_are_added_up_and_a_change_is_spread_over_them(size, rows):
    inputs, (total,), gains = rows(5), rows(1), numbers(5)
    call("add_up", total, inputs, 5, 0.2, size)
    assert_close(total, inputs.mean(axis=0))
    expected = inputs + 0.5 * np.outer(gains, total)
    call("spread", total, inputs, gains, 5, 0.5, size)
    assert_close(inputs, expected)


@each_size
def test_rows_are_copied_subtracted_and_merged(size, rows):
    shared, own, base, other = rows(4)
    merged = shared + 0.5 * (own - base)
    call("merge", shared, own, base, 0.5, size)
    assert_close([shared, own, base], [merged] * 3)
    call("subtract", own, other, size)
    assert_close(own, merged - other)
    call("copy", own, other, size)
    assert_close(own, other)


@each_size
@pytest.mark.parametrize(("name", "count"), [("score_one", 1), ("score_two", 2)])
def test_errors_and_loss_are_those_of_logistic_regression(size, rows, name, count):
    inputs, tile, errors = rows(count), rows(TILE), np.zeros(16, np.float32)
    loss = np.repeat(np.float32([1, 0]), LOSS_LANES)
    for _ in range(40):  # the loss is kept as a product, which would have overflowed by then
        call(name, inputs if count == 2 else inputs[0], tile, SIGNS, ALPHA, CUTOFF, errors, loss, size)
    scores = inputs.astype(np.float64) @ tile.T
    expected = ALPHA * ((SIGNS > 0) - 1 / (1 + np.exp(-scores))) * (SIGNS != 0) * (abs(scores) < CUTOFF)
    np.testing.assert_allclose(errors[: count * TILE], expected.ravel(), rtol=2e-4, atol=1e-8)
    total = np.log(loss[:LOSS_LANES]).sum() + loss[LOSS_LANES:].view(np.int32).sum() * np.log(2)
    assert total == pytest.approx(40 * np.logaddexp(0, -SIGNS * scores)[:, SIGNS != 0].sum(), rel=1e-3)


@each_size
def test_one_row_and_a_tile_learn_from_each_other(size, rows):
    (row, before, after), tile, errors = rows(3), rows(TILE), numbers(TILE)
    old_tile = tile.copy()
    call("learn_input", tile, errors, before, after, size)
    assert_close(after, before + errors @ old_tile)
    np.testing.assert_array_equal(tile, old_tile)
    call("learn_one", row, tile, errors, before, after, 0.5, size)
    assert_close(after, before + 0.5 * errors @ old_tile)
    assert_close(tile, old_tile + np.outer(errors, row))


@each_size
def test_several_rows_and_a_tile_learn_from_each_other(size, rows):
    inputs, tile, gains, errors = rows(7), rows(TILE), numbers(7), numbers(7, TILE)
    expected = inputs + gains[:, None] * errors @ tile, tile + errors.T @ inputs
    call("learn_many", inputs, gains, 7, tile, errors.ravel(), size)
    assert_close(inputs, expected[0])
    assert_close(tile, expected[1])


def on_processor(name, features, *arguments):
    settings = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


PYTEST = ["-m", "pytest", "-q", "-p", "no:pytest-qt", "-p", "no:cacheprovider", "-k", "not processor"]


def test_a_generic_processor_trains_alike():
    updates = os.path.join(os.path.dirname(__file__), "test_updates.py")
    assert "passed" in on_processor("generic", "", *PYTEST, __file__, updates)


@pytest.mark.skipif(
    "+avx512f" not in numba.core.codegen.get_host_cpu_features(), reason="AVX2 is tested directly, or missing"
)
def test_a_processor_with_avx2_alone_steps_alike():
    assert "passed" in on_processor("haswell", "+avx,+avx2,+fma", *PYTEST, __file__)


FOR_ARM = """
import re, numba, llvmlite.binding as llvm
from fullbore.core.training.native import steps

learn = numba.njit("void(i8, i8, i8)")(lambda a, b, n: steps.learn_many(a, b, n, b, a, n))
llvm.initialize_all_targets(), llvm.initialize_all_asmprinters()
code = re.sub(r'(?m)^target .*|"target-(cpu|features)"="[^"]*"', "", *learn.inspect_llvm().values())
machine = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
print(machine.emit_assembly(llvm.parse_assembly(code)))
"""


def test_the_same_source_gives_neon_instructions_for_an_arm_processor():
    assembly = on_processor("generic", "", "-c", FOR_ARM)
    assert sum("fmla" in line and ".4s" in line for line in assembly.splitlines()) >= 2 * TILE - 1
