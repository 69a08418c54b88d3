"""Libraries and kernels as Python objects: their names, help texts and pickles."""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from . import _native


class Kernel(_native.Kernel):
    """A compiled kernel. Call it with arguments by position or by name."""

    __module__ = "dslc"
    __name__: str
    __signature__: inspect.Signature
    _library: "Library"

    def __new__(cls, library: "Library", name: str) -> Self:
        self = super().__new__(cls, library._native, name)
        self._library = library
        self.__name__ = name
        self.__doc__ = "\n".join([*self._declarations(), "", self._comment()]).strip()
        plain = inspect.Parameter
        self.__signature__ = inspect.Signature(
            [
                plain(name, plain.POSITIONAL_OR_KEYWORD)
                for name, told in self._parameters()
                if not told
            ]
            + [
                plain(name, plain.KEYWORD_ONLY, default=None)
                for name, told in self._parameters()
                if told
            ]
        )
        return self

    def explain(self) -> str:
        """What the compiler made of each loop, or why not and what would change it."""
        return "\n".join(self._accounts())

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """With this, `help` shows a kernel as it does a function."""
        return self

    def __reduce__(self) -> tuple[Callable[..., Any], tuple["Library", str]]:
        return getattr, (self._library, self.__name__)

    def __repr__(self) -> str:
        return f"<dslc kernel {self.__name__}{self.__signature__}>"


class Library:
    """The kernels of one file, as attributes.

    A kernel hides a method of its name, which `dslc.Library.explain(library)` still reaches.
    """

    __module__ = "dslc"
    # Unlike a method, a slot is not hidden by a kernel.
    __slots__ = ("__dict__", "_code", "_native")

    def __init__(self, code: bytes) -> None:
        self._code = code
        self._native = _native.Library(code)
        names = (name for own, generic in self._native.kernels() for name in (generic, own) if name)
        kernels = {name: Kernel(self, name) for name in dict.fromkeys(names)}
        vars(self).update(kernels)

        # The entry of a generic kernel lists its copies.
        shown = dict.fromkeys(generic or own for own, generic in self._native.kernels())
        entries = (
            f"{name}{kernels[name].__signature__}\n{textwrap.indent(kernels[name].__doc__ or '', '    ')}"
            for name in shown
        )
        self.__doc__ = "\n\n".join([f"The kernels of {self._native.file()}.", *entries])

    def dtype(self, struct: str) -> np.dtype[np.void]:
        """The structured dtype of one of the file's structs."""
        structs = self._native.structs()
        if struct not in structs:
            raise KeyError(f"no struct `{struct}`: the file has {', '.join(structs) or 'none'}")
        return structs[struct]

    def explain(self) -> str:
        """What the compiler made of each loop of each kernel."""
        return "\n".join(vars(self)[name].explain() for name, _ in self._native.kernels())

    def isa(self) -> str:
        """The tier in use, such as "avx2"."""
        return self._native.isa()

    def deoptimizations(self) -> int:
        """How often a guard has sent one of these kernels to slower code."""
        return self._native.deoptimizations()

    def __reduce__(self) -> tuple[Callable[[bytes], "Library"], tuple[bytes]]:
        return from_code, (self._code,)

    def __repr__(self) -> str:
        return f"<dslc library of {self._native.file()}>"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Kernel: ...


@functools.cache
def from_code(code: bytes) -> Library:
    """A library is never unloaded, so a process loads each once, however often it arrives."""
    return Library(code)
