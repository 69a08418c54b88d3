"""Compiles plain loops to vector code, and calls them on NumPy arrays.

>>> blas = dslc.load("blas.dsl")
>>> blas.matvec(a, x, y)
"""

import os
import warnings
from pathlib import Path

from . import _cache, _native
from ._cache import CacheWarning
from ._library import Kernel, Library, from_code
from ._native import CompileError, KernelError, __version__

__all__ = [
    "CacheWarning",
    "CompileError",
    "CompileWarning",
    "Kernel",
    "KernelError",
    "Library",
    "__version__",
    "compile",
    "load",
]

_LIBRARY_SUFFIXES = {".so", ".dylib", ".dll"}


class CompileWarning(UserWarning):
    """The compiler's warnings about kernels that did compile."""


def load(
    path: str | os.PathLike[str], *, fp: str = "", isa: str | None = None, exclusive: bool = False
) -> Library:
    """Gives the kernels of a `.dsl` or `.ir` file, or of a library from `dslc build`.

    A file is built with `rustc` once, and then comes from the cache. A library needs no Rust, and
    takes no options.

    Args:
        fp: Floating-point words to start the file with, such as "strict" or "fast".
        isa: The tiers to build, such as "avx2,avx512". Without it, all of this architecture.
        exclusive: Your word that no other thread uses a mutable array during a call, which makes
            conditional stores faster.
    """
    path = Path(path)
    path.stat()  # A missing file raises what it does anywhere else.
    if path.suffix in {".dsl", ".ir"} or _LIBRARY_SUFFIXES.isdisjoint(path.suffixes):
        return _build(_native.Program(path, None, fp, isa, exclusive))
    if fp or isa or exclusive:
        raise ValueError(f"`{path}` is built already, so give the options to `dslc build`")
    code = path.read_bytes()
    try:
        return from_code(code)
    except OSError as cause:
        raise OSError(f"cannot load `{path}`: {cause}") from None


def compile(
    text: str,
    *,
    name: str = "kernels.dsl",
    fp: str = "",
    isa: str | None = None,
    exclusive: bool = False,
) -> Library:
    """Gives the kernels of a text, as `load` would if it were the file `name`.

    Errors cite that name, and imports are found from its folder.
    """
    return _build(_native.Program(Path(name), text, fp, isa, exclusive))


def _build(program: _native.Program) -> Library:
    if text := program.warnings():
        warnings.warn(text, CompileWarning, stacklevel=3)
    return from_code(_cache.code_of(program))
