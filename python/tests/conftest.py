"""One library serves most tests, since `rustc` takes most of their time."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

import dslc


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DSLC_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def k(own_cache: None) -> dslc.Library:
    return dslc.load(Path(__file__).with_name("kernels.dsl"), isa="avx2,neon")


@pytest.fixture
def no_rust(k: dslc.Library, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Leaves this process and its children no Rust, and gives their empty cache."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("RUSTC", raising=False)
    monkeypatch.setenv("DSLC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def program() -> str:
    """The `dslc` program."""
    return os.environ.get("DSLC", "dslc")
