"""Threads, other processes and Dask."""

import multiprocessing
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import dslc


def test_a_long_call_lets_other_threads_run(k: dslc.Library) -> None:
    progress, was_midway = np.zeros(2, np.uint64), False
    with ThreadPoolExecutor() as pool:
        call = pool.submit(k.churn, progress)
        while not call.done():
            was_midway |= progress[0] == 1 and progress[1] == 0
    assert was_midway


def test_each_thread_gets_its_own_results_and_errors(k: dslc.Library) -> None:
    def work(n: int) -> None:
        x = np.ones(n, np.float32)
        assert k.dot(x, x) == n
        with pytest.raises(dslc.KernelError, match=f"whose length is {n}$"):
            k.saxpy(1, x, np.ones(n + 1, np.float32))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(20000, 20200)))


def test_a_process_loads_a_library_once(k: dslc.Library) -> None:
    assert pickle.loads(pickle.dumps((k, k.dot))) == (k, k.dot)


@pytest.mark.usefixtures("no_rust")
def test_kernels_and_errors_cross_to_other_processes(k: dslc.Library) -> None:
    x = np.arange(4, dtype=np.float32)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(k.dot, x, x).result() == 14
        with pytest.raises(dslc.KernelError, match="out of range for `x`"):
            pool.submit(k.saxpy, 1, x[:2], x).result()


def test_dask_workers_need_no_rust_and_no_cache(k: dslc.Library, no_rust: Path) -> None:
    def triple(block: NDArray[np.float32]) -> NDArray[np.float32]:
        out = block.copy()
        k.saxpy(2, np.ascontiguousarray(block), out)
        return out

    x = np.arange(600, dtype=np.float32).reshape(20, 30)
    blocks = da.from_array(x, chunks=10).map_blocks(triple, meta=x[:0, :0])
    cluster = LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its health checks take any port.
    )
    with cluster, Client(cluster) as client:
        assert client.submit(shutil.which, "rustc").result() is None
        np.testing.assert_array_equal(blocks.compute(), 3 * x)
    assert not no_rust.exists()
