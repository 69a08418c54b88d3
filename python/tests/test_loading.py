"""Compiling, the cache, and libraries from `dslc build`."""

import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import dslc

ANSWER = "kernel answer() -> i32 { 42 }"


class Rustc:
    """Stands between the package and `rustc`, to count builds and to change its version."""

    def __init__(self, folder: Path) -> None:
        self.script, self.log = folder / "rustc.sh", folder / "builds"
        self.log.touch()
        self.real = shutil.which(os.environ.get("RUSTC", "rustc")) or "rustc"
        self.set_version("1")

    def set_version(self, version: str) -> None:
        self.script.write_text(
            f"#!/bin/sh\n"
            f'case "$*" in -vV) exec echo {version};; *-o*) echo >>{shlex.quote(str(self.log))};; esac\n'
            f'exec {shlex.quote(self.real)} "$@" -Copt-level=0\n'
        )
        self.script.chmod(0o700)

    def builds(self) -> int:
        return len(self.log.read_text())


@pytest.fixture
def rustc(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Rustc:
    """Also moves to an empty folder, with an empty cache."""
    rustc = Rustc(tmp_path)
    monkeypatch.setenv("RUSTC", str(rustc.script))
    monkeypatch.setenv("DSLC_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return rustc


def entries() -> list[Path]:
    return list(Path("cache/libraries").iterdir())


def test_the_cache_is_keyed_by_all_that_goes_into_a_library(rustc: Rustc) -> None:
    main, imported = Path("main.dsl"), Path("imported.dsl")
    main.write_text('use "imported.dsl";\nkernel answer() -> i32 { part() }\n')
    imported.write_text("fn part() -> i32 { 1 }")
    assert dslc.load(main).answer() == 1
    as_saved_on_windows = "\ufeff" + main.read_text().replace("\n", "\r\n")
    assert dslc.compile(as_saved_on_windows, name="main.dsl") is dslc.load(main.resolve())
    assert rustc.builds() == 1

    imported.write_text("fn part() -> i32 { 2 }")
    assert dslc.load(main).answer() == 2
    rustc.set_version("2")
    dslc.load(main)
    assert rustc.builds() == 3


def test_each_option_is_in_the_key() -> None:
    text = "kernel f(x: f32) -> f32 { x * x + x }"
    options = [("", None, False), ("strict", None, False), ("", "scalar", False), ("", None, True)]
    programs = [dslc._native.Program(Path("f.dsl"), text, *each) for each in options]
    assert len({program.fingerprint() for program in programs}) == len(options)


def test_a_damaged_entry_is_built_again(rustc: Rustc) -> None:
    dslc.compile(ANSWER)
    (entry,) = entries()
    assert entry.parent.stat().st_mode & 0o077 == 0
    whole = entry.read_bytes()
    for damaged in whole[:1000], whole[:-1] + bytes([whole[-1] ^ 1]):
        entry.write_bytes(damaged)
        assert dslc.compile(ANSWER).answer() == 42
    dslc.compile(ANSWER)
    assert rustc.builds() == 3


def test_processes_build_at_once(rustc: Rustc) -> None:
    command = [
        sys.executable,
        "-Werror",
        "-c",
        f"import dslc; print(dslc.compile({ANSWER!r}).answer())",
    ]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(subprocess.check_output, [command] * 3)) == [b"42\n"] * 3
    builds = rustc.builds()
    assert dslc.compile(ANSWER).answer() == 42
    assert (len(entries()), rustc.builds()) == (1, builds)


def test_a_cache_that_others_can_write_is_not_read(rustc: Rustc) -> None:
    dslc.compile(ANSWER)
    Path("cache/libraries").chmod(0o777)
    with pytest.warns(dslc.CacheWarning, match="other users can write"):
        assert dslc.compile(ANSWER).answer() == 42
    assert rustc.builds() == 2


def test_errors_and_warnings_are_the_compilers(rustc: Rustc) -> None:
    with pytest.raises(dslc.CompileError, match=r"(?s)kernels\.dsl:1:21.*\{ nothing \}.*\^{7}"):
        dslc.compile("kernel f() -> i32 { nothing }")
    with pytest.warns(dslc.CompileWarning, match="has no effect") as caught:
        dslc.compile("kernel f(x: i32) { x + 1; }")
    assert caught[0].filename == __file__
    with pytest.raises(FileNotFoundError):
        dslc.load("absent.dsl")
    with pytest.raises(ValueError, match="quick"):
        dslc.compile(ANSWER, fp="quick")
    with pytest.raises(ValueError, match="`isa` names no tier"):
        dslc.compile(ANSWER, isa="portable")


@pytest.mark.usefixtures("no_rust")
def test_a_missing_rustc_says_what_to_install() -> None:
    with pytest.raises(dslc.CompileError, match=r"(?s)cannot run `rustc`.*install Rust"):
        dslc.compile(ANSWER)


def test_a_built_library_describes_itself(
    rustc: Rustc, program: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    for factor in 2, 3:
        Path("k.dsl").write_text(
            '/// "Scales" ::dslc_runtime::\\ é.\n'
            f"kernel isa(x: &mut [i32; n]) {{ for secret in 0..n {{ x[secret] *= {factor}; }} }}",
            encoding="utf-8",
        )
        subprocess.run([program, "build", "k.dsl", "--isa=scalar", "-o", "libk.so"], check=True)
        with monkeypatch.context() as patch:
            patch.setenv("RUSTC", "absent")
            k = dslc.load("libk.so")
        x = np.ones(2, np.int32)
        getattr(k, "isa")(x)  # noqa: B009 (the kernel hides the method)
        assert list(x) == [factor] * 2
    assert k.isa.__doc__ == 'isa(x: &mut [i32; n])\n\n"Scales" ::dslc_runtime::\\ é.'
    assert dslc.Library.isa(k) == "scalar"
    assert "kernel isa (k.dsl:2)" in k.explain()
    assert b"secret" not in Path("libk.so").read_bytes()
    with pytest.raises(ValueError, match="built already"):
        dslc.load("libk.so", fp="strict")

    Path("half.so").write_bytes(Path("libk.so").read_bytes()[:20000])
    with pytest.raises(OSError, match=r"cannot load `half\.so`: it is not a whole shared library"):
        dslc.load("half.so")


def test_another_library_is_refused() -> None:
    with pytest.raises(OSError, match="does not describe any kernels"):
        dslc.load(dslc._native.__file__)
