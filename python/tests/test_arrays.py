"""Arrays are used in place, or refused by name."""

import array
import ctypes
import math
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from numpy.typing import NDArray

import dslc


def floats(*shape: int) -> NDArray[np.float32]:
    return np.arange(math.prod(shape), dtype=np.float32).reshape(shape)


def random_view(random: np.random.Generator, base: NDArray[Any], m: int, n: int) -> NDArray[Any]:
    (top, left), (down, across) = random.integers(0, 3, 2), random.integers(1, 4, 2)
    return (base.T if random.integers(2) else base)[top::down, left::across][:m, :n]


def test_any_forward_view_is_used_in_place_and_its_gaps_are_kept(k: dslc.Library) -> None:
    source = np.arange(15 * 16, dtype=np.int16).reshape(15, 16)
    for seed in range(500):
        m, n = np.random.default_rng([seed, 0]).integers(0, 5, 2)
        from_ = random_view(np.random.default_rng([seed, 1]), source, m, n)
        if seed % 5 == 0:
            from_ = np.broadcast_to(from_[:1], (m, n))
        if seed % 7 == 0:
            actual, expected = (np.full((m, n), -1, np.int16, "CF"[seed % 2]) for _ in range(2))
            k.copy(from_, actual)
            expected[:] = from_
        else:
            actual, expected = np.full((2, 16, 15), -1, np.int16)
            k.copy(from_, random_view(np.random.default_rng([seed, 2]), actual, m, n))
            random_view(np.random.default_rng([seed, 2]), expected, m, n)[:] = from_
        np.testing.assert_array_equal(actual, expected, f"seed {seed}")


def test_a_layout_is_taken_only_where_the_shape_allows_it(k: dslc.Library) -> None:
    image = np.arange(20, dtype=np.uint8).reshape(4, 5)
    assert k.last_row(image[::2, 1:3]) == 11
    with pytest.raises(ValueError, match="`image` has a stride of 2 elements along axis 1"):
        k.last_row(image[:, ::2])
    with pytest.raises(ValueError, match=r"`image` has a stride of 5 .* needs 4"):
        k.last_row(image[:, :3], pitch=4)
    with pytest.raises(ValueError, match="`a` has a stride of 2 elements along axis 1"):
        k.corner(np.asfortranarray(floats(2, 3)), floats(3))


def test_axes_are_not_read_as_others(k: dslc.Library) -> None:
    assert k.corner(floats(2, 3), floats(3)) == 3
    assert k.corner(floats(2, 0), floats(0)) == 0
    with pytest.raises(ValueError, match=r"`a` has length 2 along axis 1, but `a: &\[f32; m, n\]`"):
        k.corner(floats(3, 2), floats(3))
    with pytest.raises(ValueError, match=r"`a` has 1 axes, .* needs 2"):
        k.corner(floats(6), floats(3))


def test_a_slice_without_a_shape_takes_any_c_contiguous_array(k: dslc.Library) -> None:
    y = floats(2, 3)
    k.saxpy(2, floats(2, 3), y)
    np.testing.assert_array_equal(y, 3 * floats(2, 3))
    with pytest.raises(ValueError, match="`x` has a stride"):
        k.saxpy(2, floats(3, 2).T, y)


def test_a_shape_from_a_structs_fields_takes_flat_memory(k: dslc.Library) -> None:
    assert k.second_row((2, 3), bytes(range(6))) == 3
    with pytest.raises(ValueError, match="`image` has 2 axes"):
        k.second_row((2, 3), np.zeros((3, 2), np.uint8))


def read_only(x: NDArray[Any]) -> NDArray[Any]:
    x.flags.writeable = False
    return x


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: np.zeros(4), TypeError, "has the dtype float64, but `f32` needs float32"),
        (lambda: np.zeros(4, np.int32), TypeError, "has the dtype int32"),
        (lambda: np.zeros(4, object), TypeError, "has the dtype object"),
        (lambda: np.zeros(4, np.dtype("f4").newbyteorder()), TypeError, "has the byte-swapped"),
        (lambda: [0.0] * 4, TypeError, "must be a NumPy array or have the buffer protocol"),
        (lambda: np.ma.zeros(4, np.float32), TypeError, "has a mask"),
        (lambda: np.zeros(17, np.uint8)[1:].view(np.float32), ValueError, "is misaligned"),
        (lambda: np.zeros(4, "f4,u1")["f0"], ValueError, "is misaligned: along axis 0"),
        (lambda: floats(4)[::-1], ValueError, "has a negative stride along axis 0"),
        (lambda: floats(8)[::2], ValueError, "has a stride of 2"),
        (lambda: read_only(floats(4)), ValueError, "is read-only"),
        (lambda: memoryview(bytes(16)).cast("f"), ValueError, "is read-only"),
        (lambda: floats(), ValueError, "has 0 axes"),
    ],
)
def test_what_would_be_misread_is_refused(
    k: dslc.Library, make: Callable[[], object], error: type[Exception], words: str
) -> None:
    with pytest.raises(error, match=f"^`y` {words}"):
        k.saxpy(1, floats(4), make())


def test_a_declared_stride_is_not_negative_either(k: dslc.Library) -> None:
    a = np.zeros((3, 3), np.int16)
    with pytest.raises(ValueError, match="`from` has a negative stride along axis 0"):
        k.copy(a[::-1], a.copy())


def test_other_buffers_are_used_in_place(k: dslc.Library) -> None:
    memory = bytearray(8)
    for y in array.array("f", [0, 0]), (ctypes.c_float * 2)(), memoryview(memory).cast("f"):
        k.saxpy(2, array.array("f", [1, 2]), y)
        assert list(y) == [2, 4]
    assert list(np.frombuffer(memory, np.float32)) == [2, 4]


@pytest.mark.parametrize("index", [np.int64, np.uint64, np.longlong])
def test_each_type_of_scalar_has_its_dtype(k: dslc.Library, index: type[np.integer]) -> None:
    half, brain = np.float16([0, 0.5]), np.array([0, 2.0**100], ml_dtypes.bfloat16)
    z, keep = np.array([0, -(2.0**100) * 1j]), np.array([False, True])
    assert k.pick(np.array([1], index), half, 0 * brain, 0 * z, keep) == 0.5
    assert k.pick(np.array([1], index), 0 * half, brain, 3 * z, keep) == -(2.0**101)
    with pytest.raises(TypeError, match="`brain` has the dtype float16"):
        k.pick(np.array([1], index), half, half, z, keep)


def test_structs_are_structured_dtypes(k: dslc.Library) -> None:
    fields: list[Any] = [("tag", "u1"), ("place", "f4", 2), ("mass", "f8")]
    assert k.dtype("Particle") == np.dtype(fields, align=True)
    particles = np.array([(1, [2, 3], 4), (5, [6, 7], 8)], np.dtype(fields, align=True))
    count = np.zeros((), np.uint32)
    k.shift([0, 10], (0, (0, 0), 2), particles, count)
    first = k.shift(np.float32([0, 10]), particles[1:].copy(), particles, count)
    assert particles["place"].tolist() == [[2, 23], [6, 27]]
    assert (first["tag"], first["mass"], count) == (1, 128, 2)

    renamed = [("id", "u1"), *fields[1:]]
    for wrong in np.dtype(fields), np.dtype(renamed, True), k.dtype("Particle").newbyteorder():
        with pytest.raises(TypeError, match=r"^`particles` has the .* with C's alignment"):
            k.shift([0, 0], first, np.zeros(2, wrong), count)
    with pytest.raises(ValueError, match="`count` holds 2 values"):
        k.shift([0, 0], first, particles, np.zeros(2, np.uint32))
    with pytest.raises(TypeError, match="`count` must be a NumPy array"):
        k.shift([0, 0], first, particles, 0)


def test_a_fixed_array_is_the_last_axes(k: dslc.Library) -> None:
    pixels = np.arange(12, dtype=np.uint8)
    assert list(k.last_pixel(pixels.reshape(2, 2, 3))) == [9, 10, 11]
    with pytest.raises(ValueError, match=r"`pixels` has the shape \[3, 4\]"):
        k.last_pixel(pixels.reshape(3, 4))
    with pytest.raises(ValueError, match="`pixels` is not contiguous along axis 1"):
        k.last_pixel(pixels.reshape(4, 3)[:, ::-1])


@pytest.mark.parametrize("shift", [0, 1, 5])
def test_overlapping_arrays_give_what_the_loop_as_written_does(k: dslc.Library, shift: int) -> None:
    memory, expected = np.ones((2, 100 + shift), np.float32)
    k.saxpy(1, memory[:100], memory[shift:])
    for i in range(100):
        expected[i + shift] += expected[i]
    np.testing.assert_array_equal(memory, expected)
