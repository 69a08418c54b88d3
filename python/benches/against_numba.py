"""Races the kernels of kernels.dsl against the same loops under Numba, both with fast math.

Both run on one thread and take turns, and each figure is the best of its rounds. Every result is
compared first. It needs `pip install numba`.
"""

import math
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

import dslc

Array = NDArray[Any]
SOURCE = Path(__file__).with_name("kernels.dsl")
ROUNDS, BATCH_SECONDS = 25, 0.004

jit = numba.njit(fastmath=True, error_model="numpy")


@jit
def saxpy(a: float, x: Array, y: Array) -> None:
    for i in range(len(x)):
        y[i] += np.float32(a) * x[i]


@jit
def dot(x: Array, y: Array) -> np.float32:
    total = np.float32(0)
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@jit
def jacobi(u: Array, out: Array) -> None:
    m, n = u.shape
    for i in range(1, m - 1):
        for j in range(1, n - 1):
            out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


@jit
def matmul(a: Array, b: Array, out: Array) -> None:
    m, n = out.shape
    for i in range(m):
        for j in range(n):
            out[i, j] = 0.0
        for k in range(len(b)):
            for j in range(n):
                out[i, j] += a[i, k] * b[k, j]


@jit
def softmax(x: Array, out: Array) -> None:
    m, n = x.shape
    for i in range(m):
        top = x[i, 0]
        for j in range(n):
            top = max(top, x[i, j])
        total = np.float32(0)
        for j in range(n):
            e = np.exp(x[i, j] - top)
            out[i, j] = e
            total += e
        for j in range(n):
            out[i, j] /= total


@jit
def black_scholes(
    rate: float, sigma: float, spot: Array, strike: Array, years: Array, out: Array
) -> None:
    for i in range(len(out)):
        spread = sigma * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + (rate + 0.5 * sigma * sigma) * years[i]) / spread
        d2 = d1 - spread
        n1 = 0.5 + 0.5 * math.erf(d1 * 0.7071067811865476)
        n2 = 0.5 + 0.5 * math.erf(d2 * 0.7071067811865476)
        out[i] = spot[i] * n1 - strike[i] * math.exp(-rate * years[i]) * n2


@jit
def gravity(x: Array, y: Array, z: Array, mass: Array, out: Array) -> None:
    for i in range(len(x)):
        ax = ay = az = np.float32(0)
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            squared = dx * dx + dy * dy + dz * dz + np.float32(0.01)
            pull = mass[j] / (squared * np.sqrt(squared))
            ax += pull * dx
            ay += pull * dy
            az += pull * dz
        out[0, i], out[1, i], out[2, i] = ax, ay, az


@jit
def mandelbrot(limit: int, re: Array, im: Array, out: Array) -> None:
    for i in range(len(out)):
        x, y, count = 0.0, 0.0, 0
        while count < limit and x * x + y * y <= 4.0:
            x, y = x * x - y * y + re[i], 2.0 * x * y + im[i]
            count += 1
        out[i] = count


@jit
def nearest_centre(points: Array, centres: Array, out: Array) -> None:
    for i in range(len(points)):
        best, least = 0, np.float32(1e30)
        for j in range(len(centres)):
            distance = np.float32(0)
            for k in range(points.shape[1]):
                gap = points[i, k] - centres[j, k]
                distance += gap * gap
            if distance < least:
                best, least = j, distance
        out[i] = best


def race(k: dslc.Library, peer: Callable[..., Any], size: str, *arguments: Any) -> float:
    """Prints a row of the table, and gives the speed-up. The last argument is the output."""
    rivals = getattr(k, peer.__name__), peer
    outputs = [arguments[-1].copy() for _ in rivals]
    results = [rival(*arguments[:-1], out) for rival, out in zip(rivals, outputs, strict=True)]
    ours, theirs = outputs if results[0] is None else results
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5 * np.abs(theirs).max())

    names = {f"a{position}": argument for position, argument in enumerate(arguments)}
    timers = [timeit.Timer(f"f({', '.join(names)})", globals=names | {"f": f}) for f in rivals]
    counts = [math.ceil(BATCH_SECONDS / min(timer.repeat(5, 1))) for timer in timers]
    rounds = [
        [timer.timeit(count) / count for timer, count in zip(timers, counts, strict=True)]
        for _ in range(ROUNDS)
    ]
    our_time, their_time = np.min(rounds, axis=0) * 1e6
    print(
        f"| `{peer.__name__}` | {size} | {our_time:.3g} | {their_time:.3g} | {their_time / our_time:.2f}× |"
    )
    return float(their_time / our_time)


def seconds_in_new_process(setup: str, statement: str) -> float:
    """The median over several, which have imported NumPy."""
    script = (
        f"import sys, time, numpy; {setup}; start = time.perf_counter(); "
        f"{statement}; print(time.perf_counter() - start)"
    )
    command = [sys.executable, "-c", script, str(SOURCE)]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(7))


def main() -> None:
    k, random = dslc.load(SOURCE, fp="fast"), np.random.default_rng(0)

    def f32(*shape: int) -> Array:
        return random.random(shape, np.float32)

    def f64(*shape: int) -> Array:
        return random.random(shape)

    print(f"dslc on {k.isa()}, Numba {numba.__version__}, SVML: {numba.config.USING_SVML}\n")
    print("| kernel | size | dslc, µs | Numba, µs | speed-up |\n|---|---|--:|--:|--:|")
    re, im = (axis.ravel() for axis in np.mgrid[-2:0.5:128j, -1.2:1.2:128j])
    gains = [
        race(k, dot, "10,000 `f32`", *f32(2, 10_000)),
        race(k, jacobi, "200² `f64`", *f64(2, 200, 200)),
        race(k, matmul, "200³ `f64`", *f64(3, 200, 200)),
        race(k, softmax, "100 rows of 1,000 `f32`", *f32(2, 100, 1000)),
        race(k, black_scholes, "10,000 `f64`", 0.02, 0.3, *f64(4, 10_000) + 0.5),
        race(k, gravity, "1,000 bodies, `f32`", *f32(4, 1000), f32(3, 1000)),
        race(k, mandelbrot, "128², 50 steps, `f64`", 50, re, im, np.zeros(re.size, np.int32)),
        race(
            k,
            nearest_centre,
            "2,000 points, 16 centres, 32 `f32`",
            f32(2000, 32),
            f32(16, 32),
            np.zeros(2000, np.int32),
        ),
    ]
    print(f"| geometric mean | | | | {statistics.geometric_mean(gains):.2f}× |")
    race(k, saxpy, "100 `f32`", 2.0, *f32(2, 100))
    race(k, dot, "100 `f32`", *f32(2, 100))
    race(k, jacobi, "10² `f64`", *f64(2, 10, 10))
    importing = seconds_in_new_process("pass", "import dslc")
    loading = seconds_in_new_process("import dslc", "dslc.load(sys.argv[1], fp='fast')")
    print(f"\nImport: {importing * 1e3:.0f} ms. Cached load: {loading * 1e3:.0f} ms.")


if __name__ == "__main__":
    main()
