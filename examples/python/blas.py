"""Calls the kernels of ../c/blas.dsl on NumPy arrays: python blas.py path/to/libblas.so"""

import ctypes
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class KernelError(Exception):
    """A kernel's run-time error."""


class Blas:
    """The functions of `dslc build blas.dsl --emit cdylib`."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        shared = np.ctypeslib.ndpointer(np.float32, flags=("C_CONTIGUOUS", "ALIGNED"))
        mutable = np.ctypeslib.ndpointer(np.float32, flags=("C_CONTIGUOUS", "ALIGNED", "WRITEABLE"))
        count, result = ctypes.c_size_t, ctypes.POINTER(ctypes.c_float)
        self.library.blas_saxpy.argtypes = [ctypes.c_float, shared, count, mutable, count]
        self.library.blas_dot.argtypes = [shared, count, shared, count, result]
        self.library.dslc_blas_isa.restype = ctypes.c_char_p
        self.library.dslc_blas_error.restype = ctypes.c_char_p

    def isa(self) -> str:
        return str(self.library.dslc_blas_isa().decode())

    def saxpy(self, a: float, x: Floats, y: Floats) -> None:
        self._check(self.library.blas_saxpy(a, x, x.size, y, y.size))

    def dot(self, x: Floats, y: Floats) -> float:
        result = ctypes.c_float()
        self._check(self.library.blas_dot(x, x.size, y, y.size, ctypes.byref(result)))
        return result.value

    def _check(self, status: int) -> None:
        if status != 0:
            raise KernelError(self.library.dslc_blas_error().decode())


def main() -> None:
    blas = Blas(Path(sys.argv[1]))
    x, y = np.arange(100, dtype=np.float32), np.ones(100, dtype=np.float32)
    blas.saxpy(2.0, x, y)
    np.testing.assert_array_equal(y, 2 * x + 1)
    np.testing.assert_equal(blas.dot(x, y), x @ y)
    print(f"x . (2x + 1) = {blas.dot(x, y):.0f} on {blas.isa()}")

    with np.testing.assert_raises_regex(KernelError, "out of range for `y`"):
        blas.dot(x, y[:-1])


if __name__ == "__main__":
    main()
