"""Each step of the vector code beside a plain numpy statement of it, at sizes with every kind of tail."""

import functools
import os
import subprocess
import sys

import numpy as np
import pytest
from llvmlite import binding

from fullbore.core.training.native import codegen, compiling, steps
from fullbore.core.training.native.simd import Shape
from fullbore.core.training.native.state import SCORE_LANES, TILE, Loss, Packed

each_size = pytest.mark.parametrize("size", [1, 7, 16, 100, 315])
SIGNS = np.array([1, -1, -1, 0, -1, 1, 0, 0], np.float32)
ALPHA, CUTOFF = 0.025, 6.0
GUARD = 17  # columns on each side of a row, which no step may touch


def run(write, size, *arrays, times=1):
    """Compile and run `write(shape, *rows)`. A matrix is given to it as a list of rows."""
    table = np.array([row.ctypes.data for array in arrays for row in np.atleast_2d(array)], np.uintp)

    def body(address, _):
        rows = map(codegen.Array(address.instruction, codegen.POINTER).__getitem__, range(len(table)))
        given = [next(rows) if array.ndim == 1 else [next(rows) for _ in array] for array in arrays]
        write(Shape(size, compiling.vector_lanes()), *given)
        codegen.finish(0)

    function = compiling.load(compiling.machine_code(body))
    for _ in range(times):
        function(table.ctypes.data, 0)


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


def assert_close(ours, expected):
    np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-5)


@each_size
def test_rows_are_added_up_and_a_change_is_spread_over_them(size, rows):
    def write(shape, total, inputs):
        listed = functools.partial(map, steps.Input, inputs, gains)
        steps.add_up(total, listed, 0.5, shape)
        steps.spread(total, listed, 0.25, shape)

    inputs, (total,), gains = rows(2), rows(1), [0.5, -2.0]
    before = inputs.copy()
    run(write, size, total, inputs)
    assert_close(total, before.mean(axis=0))
    assert_close(inputs, before + 0.25 * np.outer(gains, total))


@each_size
def test_rows_are_merged_subtracted_copied_and_cleared(size, rows):
    def write(shape, shared, own, base, other):
        steps.merge(shared, own, base, 0.5, shape)
        steps.subtract(own, other, shape)
        steps.copy(other, base, shape)
        steps.clear(base, shape)

    shared, own, base, other = matrix = rows(4)
    merged = shared + 0.5 * (own - base)
    expected = [merged, merged - other, 0 * base, merged]
    run(write, size, *matrix)
    assert_close(matrix, expected)


@each_size
def test_errors_and_loss_are_those_of_logistic_regression(size, rows):
    def write(shape, inputs, tile, signs, errors, record):
        for scores, own in zip(steps.scores(inputs, tile, shape), errors, strict=True):
            own[steps.SCORES] = steps.errors(
                scores, signs[steps.SCORES], ALPHA, CUTOFF, codegen.Record(Loss, record)
            )

    inputs, tile, errors = rows(2), rows(TILE), np.zeros((2, SCORE_LANES), np.float32)
    loss = Loss(np.ones(SCORE_LANES, np.float32), *np.zeros((2, SCORE_LANES), np.int32))
    # The loss is kept as a product, which would have overflowed by then.
    run(write, size, inputs, tile, SIGNS, errors, Packed(loss)._cells, times=40)
    scores, signs = inputs.astype(np.float64) @ tile.T, SIGNS[:TILE]
    expected = ALPHA * ((signs > 0) - 1 / (1 + np.exp(-scores))) * (signs != 0) * (abs(scores) < CUTOFF)
    np.testing.assert_allclose(errors[:, :TILE], expected, rtol=2e-4, atol=1e-8)
    total = np.log(loss.mantissas).sum() + loss.exponents.sum() * np.log(2)
    assert total == pytest.approx(40 * np.logaddexp(0, -signs * scores)[:, signs != 0].sum(), rel=1e-3)
    assert loss.outputs.sum() == 40 * 2 * 5


@each_size
@pytest.mark.parametrize("is_frozen", [False, True])
def test_rows_and_a_tile_learn_from_each_other(size, rows, is_frozen):
    def write(shape, inputs, tile, errors):
        steps.learn(inputs, tile, errors, [*map(steps.Input, inputs, gains)], shape, is_frozen=is_frozen)

    inputs, tile, gains = rows(2), rows(TILE), [0.5, 1.0]
    errors = np.random.default_rng(0).uniform(-1, 1, (2, TILE)).astype(np.float32)
    expected = inputs + np.c_[gains] * errors @ tile, tile + errors.T @ inputs * (not is_frozen)
    run(write, size, inputs, tile, errors)
    assert_close(inputs, expected[0])
    assert_close(tile, expected[1])


def on_processor(name, features):
    """Run the steps, and an epoch of the most involved modes, as compiled for another x86 processor."""
    files = [__file__, os.path.join(os.path.dirname(__file__), "test_updates.py")]
    chosen = "(test_steps and not processor) or (test_an_epoch and batch_words and (fasttext or concat))"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:pytest-qt",
        "-p",
        "no:cacheprovider",
        "-k",
        chosen,
    ]
    settings = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    done = subprocess.run([*command, *files], env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_a_generic_processor_trains_alike():
    on_processor("generic", "")


@pytest.mark.slow
@pytest.mark.skipif(compiling.vector_lanes() < 16, reason="AVX2 is tested directly, or missing")
def test_a_processor_with_avx2_alone_trains_alike():
    on_processor("haswell", "+avx,+avx2,+fma")


@pytest.mark.parametrize("lanes", [4, 16])
def test_code_for_a_processor_with_other_vectors_is_right(monkeypatch, lanes):
    """LLVM divides AVX-512's sixteen lanes among the vectors that this machine has."""
    monkeypatch.setattr(compiling, "vector_lanes", lambda: lanes)
    rows = np.random.default_rng(0).normal(0, 0.4, (8, 45)).astype(np.float32)
    test_errors_and_loss_are_those_of_logistic_regression(45, {2: rows[:2], TILE: rows[2:]}.get)


def test_the_same_source_gives_neon_instructions_for_an_arm_processor():
    def write(address, _):
        rows = [codegen.Array(address.instruction, codegen.POINTER)[k] for k in range(TILE + 2)]
        steps.learn(rows[:1], rows[2:], rows[1:2], [steps.Input(rows[0])], Shape(100, 4))
        codegen.finish(0)

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
    assembly = machine.emit_assembly(binding.parse_assembly(str(codegen.module_of("learn", write))))
    assert sum("fmla" in line and ".4s" in line for line in assembly.splitlines()) >= 2 * TILE - 1
