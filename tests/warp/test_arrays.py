"""A `DeviceArray` gives what NumPy gives."""

import weakref

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mate_envs.warp.arrays.array import DeviceArray
from mate_envs.warp.arrays.tensors import tensor_of
from mate_envs.warp.arrays.ufuncs import _UFUNCS
from tests.warp.devices import StaysOn, on_device

#: `x` and `y` are floats (5, 3), `m` is floats (5, 3, 3), `n` is integers (5,), `b` booleans (5,).
STAYING = [
    "x + 1",
    "2 ** x - y / 3",
    "n / 2",
    "n * 0.5",
    "n // 2 + n % 3",
    "x.astype(np.float32) * 0.1",
    "x.astype(np.float32) * np.float64(0.1)",
    "b.astype(float) + b",
    "~b | (n > 1) & (n != 3)",
    "abs(x) <= (0.2, 0.5, np.inf)",
    "np.array([1, 2, 3]) * x",
    "m @ m.mT",
    "np.vecmat(x, m) + np.matvec(m, y)",
    "np.vecdot(x, (1, 0, 2))",
    "np.cross(x, (0, 0, 1))",
    "np.linalg.norm(x[:, :2], axis=1)",
    "np.hypot(*x.T[:2])",
    "np.where(b, 0.0, 0.2)",
    "np.where(b, n, x[:, 0])",
    "x.clip(0)",
    "np.clip(x, -0.5, (0.1, 0.2, 0.3))",
    "(m > 0).all(axis=(1, 2))",
    "(x > 0).any(1)",
    "(x > 0).sum(axis=1)",
    "(x > 0).mean(axis=-1, keepdims=True)",
    "(x > 0).argmax(axis=1)",
    "x.argmin(axis=1)",
    "np.min(x, axis=1) + x.max()",
    "np.stack([b, n > 2]).all(axis=0)",
    "np.stack([n, x[:, 0]], axis=1)",
    "np.concatenate([x, y > 0], axis=1, dtype=np.float32)",
    "np.column_stack([n, x])",
    "np.hstack([x, y])",
    "np.isin(n, (1, 3))",
    "np.isin(n, ())",
    "np.interp(x, (-1, 0, 0.5), (3, 1, 2))",
    "x.take([[2, 0]], axis=1)",
    "x.take(1, axis=-1)",
    "b.repeat(2)",
    "m.reshape(5, -1).ravel()",
    "m[:, 1, [0, 2]]",
    "m[0, :, [1, 2]]",
    "m[n, ..., None]",
    "np.zeros_like(n, bool)",
    "np.ones(4, like=x)",
    "np.arange(4, like=x)",
    "np.full((4, 2), (1, 2), like=x)",
    "[x[:, 0], x[:, 1]] + y.T[:2]",
]
COPYING = [
    "np.all([b, n > 2], axis=0)",
    "np.array([x, y]).mean(axis=0)",
    "np.sort(x, axis=1)",
    "np.linalg.norm(x, 1, axis=1)",
    "np.add.reduce(x, axis=1)",
    "x.std(axis=1)",
    "x.sum(axis=1, dtype=np.float32)",
    "x[b]",
    "np.array([5, 6, 7, 8])[n]",
    "x[:, ::-1]",
    "x[:, [True, False, True]]",
    "n.astype(np.uint32)",
    "n[:3] @ n[:3]",
    "x if b.any() else y",
    "x * float(y[0, 0]) + int(n[0])",
]
WRITING = [
    "x[b] = 0",
    "x[b] = (1, 2, 3)",
    "x[b] = y[b]",
    "x[1:] = x[:-1]",
    "x[:, [0, 2]] += y[:, :2]",
    "x[:, ::-1] = y",
    "b &= n > 1",
    "n += b",
    "np.copyto(x, y, where=b[:, None])",
    "np.add(x, y, out=x, where=y > 0)",
    "np.put(n, [0, 1], 7)",
    "total = np.zeros(5); total += n; x[:, 0] = total",
]


def operands(seed, convert=np.asarray):
    rng = np.random.default_rng(seed)
    arrays = {
        "x": rng.normal(size=(5, 3)),
        "y": rng.normal(size=(5, 3)),
        "m": rng.normal(size=(5, 3, 3)),
        "n": rng.integers(4, size=5),
        "b": rng.random(5) < 0.5,
    }
    return {"np": np} | {name: convert(values) for name, values in arrays.items()}


def assert_same(found, expected):
    np.testing.assert_allclose(np.asarray(found), expected, rtol=1e-6, strict=True)


@pytest.mark.parametrize("expression", STAYING + COPYING)
@given(seed=st.integers(0, 1000))
def test_an_expression_gives_numpys_values_shape_and_dtype(expression, seed):
    expected = eval(expression, operands(seed))
    copies = DeviceArray.copies_to_host
    found = eval(expression, operands(seed, on_device))
    assert (DeviceArray.copies_to_host > copies) == (expression in COPYING)
    assert_same(found, expected)


@pytest.mark.parametrize("expression", STAYING)
def test_an_expression_does_not_wait_for_the_device_once_its_constants_are_there(expression):
    names = operands(0, lambda values: on_device(values, "meta"))
    eval(expression, names)
    with StaysOn("meta"):
        assert eval(expression, names).tensor.is_meta


@pytest.mark.parametrize(
    "expression", ["x.tensor[b.tensor]", "x.tensor.sum().item()", "x * 0.1234"]
)
def test_the_watch_notices_waiting(expression):
    names = operands(0, on_device)
    with pytest.raises(AssertionError, match="waits"), StaysOn("cpu"):
        eval(expression, names)


@pytest.mark.parametrize("statement", WRITING)
@given(seed=st.integers(0, 1000))
def test_a_write_changes_what_it_changes_in_numpy(statement, seed):
    expected = operands(seed)
    found = operands(seed, on_device)
    exec(statement, expected)
    exec(statement, found)
    for name in "xynb":
        assert_same(found[name], expected[name])


@pytest.mark.parametrize("ufunc", _UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_each_ufunc_is_numpys(ufunc):
    rng = np.random.default_rng(0)
    takes_floats = any(types.startswith("d") for types in ufunc.types)
    values = rng.uniform(-1, 1, (2, 3, 3)) if takes_floats else rng.integers(9, size=(2, 3, 3))
    with np.errstate(invalid="ignore"):
        expected = ufunc(*values[: ufunc.nin])
    found = ufunc(*map(on_device, values[: ufunc.nin]))
    assert isinstance(found, DeviceArray)
    assert_same(found, expected)


def test_a_method_that_would_change_only_a_copy_is_refused():
    with pytest.raises(ValueError, match="read-only"):
        on_device([2, 1]).sort()


def test_arrays_that_come_from_the_host_in_every_tick_are_not_all_kept():
    device = torch.device("cpu")
    uploads = [weakref.ref(tensor_of(np.full(4096, tick), device)) for tick in range(200)]
    assert uploads[-1]() is tensor_of(np.full(4096, 199), device)
    assert uploads[0]() is None
