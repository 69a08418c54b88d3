"""Which object goes to which parameter, and values that are passed and returned."""

import inspect
import pydoc
from typing import Any

import numpy as np
import pytest

import dslc


def test_arguments_go_by_position_or_name_and_extents_may_be_left_out(k: dslc.Library) -> None:
    a, x = np.arange(6, dtype=np.float32).reshape(2, 3), np.float32([1, 10, 100])
    y = np.zeros(2, np.float32)
    calls: list[tuple[tuple[Any, ...], dict[str, Any]]] = [
        ((a, x, y), {}),
        ((2, 3, a, x, y), {}),
        ((a, x, y), {"n": 3}),
        ((a, x, y), {"m": 2, "n": None}),
        ((2, 3), {"y": y, "x": x, "a": a}),
        ((a,), {"y": y, "x": x}),
    ]
    for positional, named in calls:
        y[:] = -1
        assert k.matvec(*positional, **named) is None
        assert list(y) == [210, 543]

    with pytest.raises(ValueError, match=r"`a` has length 3 along axis 1, .* needs 2"):
        k.matvec(3, 2, a, x, y)
    with pytest.raises(TypeError, match=r"no argument for `y`; the kernel is `matvec\(m: index"):
        k.matvec(a, x)
    with pytest.raises(TypeError, match="no parameter `z`"):
        k.matvec(a, x, z=y)
    with pytest.raises(TypeError, match="too many arguments"):
        k.matvec(2, 3, a, x, y, y)
    with pytest.raises(TypeError, match="too many arguments"):
        k.saxpy(1, x, x, a=2)


def test_an_extent_is_solved_for(k: dslc.Library) -> None:
    assert k.fenceposts(bytes(7)) == 3
    with pytest.raises(ValueError, match="`posts` has length 6 along axis 0"):
        k.fenceposts(bytes(6))
    with pytest.raises(ValueError, match="`image` makes `h` 256, which does not fit `u8`"):
        k.last_row(np.zeros((256, 1), np.uint8))


def test_a_keyword_of_python_gains_an_underscore(k: dslc.Library) -> None:
    to = np.zeros((1, 1), np.int16)
    k.copy(to=to, from_=np.int16([[7]]))
    assert to[0, 0] == 7


def test_dtypes_choose_the_copy_of_a_generic_kernel(k: dslc.Library) -> None:
    x = np.array([1 + 2.0**-30])
    assert k.dot(x, x) == k.dot_f64(x, x) == x[0] * x[0]
    assert k.dot(np.float32(x), np.float32(x)) == 1
    with pytest.raises(TypeError, match="`y` has the dtype float32, but `dot` needs float64"):
        k.dot(x, np.float32(x))
    with pytest.raises(TypeError, match=r"`x` has the dtype int64, .* float32 or float64"):
        k.dot(np.arange(1), x)

    assert k.twice(0.1) == (0.2, True)
    assert k.twice(np.float32(0.1)) == (float(np.float32(0.2)), True)
    assert k.twice(-(2**60) - 1) == (-(2**61) - 2, False)


SCALARS = {"b": True, "small": -128, "large": 2**64 - 1, "at": 2**63 - 1, "half": 1.5, "z": 1 + 2j}


def test_scalars_come_back_as_pythons(k: dslc.Library) -> None:
    expected = (False, -128, 2**64 - 1, 2**63 - 1, 1.5, 1 - 2j)
    results = k.scalars(**SCALARS)
    assert results == expected
    assert [type(each) for each in results] == [type(each) for each in expected]
    numpys = np.True_, np.int64(-3), np.uint8(4), np.int32(5), np.float32("inf"), np.complex64(1j)
    assert k.scalars(*numpys) == (False, -3, 4, 5, np.inf, -1j)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("b", 1, TypeError),
        ("small", 128, ValueError),
        ("small", 1.0, TypeError),
        ("large", -1, ValueError),
        ("large", 2**64, ValueError),
        ("large", -(2**70), ValueError),
        ("at", -1, ValueError),
        ("half", 70000.0, ValueError),
        ("half", "1", TypeError),
        ("half", None, TypeError),
        ("half", np.complex64(1), TypeError),
        ("half", np.ones(1), TypeError),
        ("z", 1e39j, ValueError),
        ("z", "1j", TypeError),
    ],
)
def test_no_scalar_changes_in_silence(
    k: dslc.Library, name: str, value: object, error: type[Exception]
) -> None:
    with pytest.raises(error, match=f"^`{name}`"):
        k.scalars(**SCALARS | {name: value})


def test_a_struct_is_a_tuple_a_dict_or_a_record(k: dslc.Library) -> None:
    packed = np.array((2.5, [3, 4], 1), [("mass", "f8"), ("place", "f4", 2), ("tag", "u1")])
    for particle in (1, (3, 4), 2.5), {"mass": 0, "tag": 1, "place": [3, 4]}, packed, packed[()]:
        place = k.place(particle)
        assert (place.dtype, list(place)) == (np.float32, [3, 4])

    with pytest.raises(ValueError, match=r"`p\.place` has 3 members, but `\[f32; 2\]` has 2"):
        k.place((1, (3, 4, 5), 2.5))
    with pytest.raises(ValueError, match="`p` lacks the field `mass`"):
        k.place({"tag": 1, "place": [3, 4], "weight": 0})
    with pytest.raises(TypeError, match=r"`p\.tag` must be a value of type `u8`, not float"):
        k.place((1.5, (3, 4), 2.5))
    for wrong in "abc", np.zeros(3), None:
        with pytest.raises(TypeError, match="`p` must be a value of type `Particle`"):
            k.place(wrong)


def test_a_run_time_error_leaves_the_earlier_stores(k: dslc.Library) -> None:
    y = np.zeros(3, np.float32)
    with pytest.raises(dslc.KernelError, match=r"^kernels\.dsl:3: subscript 2 .* for `x`"):
        k.saxpy(1, np.ones(2, np.float32), y)
    assert list(y) == [1, 1, 0]


def test_help_has_the_signature_and_the_comment(k: dslc.Library) -> None:
    assert str(inspect.signature(k.matvec)) == "(a, x, y, *, m=None, n=None)"
    for subject in k, k.dot:
        text = pydoc.plain(pydoc.render_doc(subject))
        assert "dot(x, y)" in text
        assert "dot_f64(x: &[f64; n], y: &[f64; n]) -> f64" in text
        assert "The dot product." in text


def test_explain_gives_the_compilers_account(k: dslc.Library) -> None:
    account = k.saxpy.explain()
    assert account.startswith("kernel saxpy (kernels.dsl:2)")
    assert "y[i] += a * x[i]" in account
    assert ": vectorized" in account
    assert account in k.explain()
    assert "not vectorized" in k.copy.explain()
