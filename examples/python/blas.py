"""Calls the kernels of ../c/blas.dsl on NumPy arrays.

python blas.py               builds them, once
python blas.py libblas.so    takes them from `dslc build`, and needs no Rust
"""

import sys
from pathlib import Path

import numpy as np

import dslc


def main() -> None:
    blas = dslc.load(sys.argv[1] if sys.argv[1:] else Path(__file__).parent / "../c/blas.dsl")
    x, y = np.arange(100, dtype=np.float32), np.ones(100, dtype=np.float32)
    blas.saxpy(2.0, x, y)
    print(f"x . (2x + 1) = {blas.dot(x, y):.0f} on {blas.isa()}")
    print(blas.dot.explain())

    try:
        blas.dot(x, y[:-1])
    except dslc.KernelError as error:
        print(f"With too short a `y`: {error}")


if __name__ == "__main__":
    main()
