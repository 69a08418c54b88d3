"""Built libraries, kept on disk by all that went into them.

An entry is one file: a checksum, and then the library. It appears by a rename, so processes need
no lock, and whatever else happens to it shows in the checksum.
"""

import contextlib
import hashlib
import os
import stat
import sys
import tempfile
import warnings
from pathlib import Path

import platformdirs

from . import _native

# Builds of dslc from different commits have one version number.
_EXTENSION = Path(_native.__file__).stat()
_THIS_BUILD = f"{_native.__version__} {_EXTENSION.st_size} {_EXTENSION.st_mtime_ns}"

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CacheWarning(UserWarning):
    """The cache cannot be used, so each load builds its kernels again."""


def code_of(program: _native.Program) -> bytes:
    """The program's library, which is built unless the cache has it."""
    key = hashlib.sha256(f"{_THIS_BUILD}\n{program.fingerprint()}".encode()).hexdigest()
    try:
        entry = _private_folder() / key
    except OSError as cause:
        _warn(cause)
        return program.build()

    with contextlib.suppress(OSError):
        contents = entry.read_bytes()
        checksum, code = contents[:_CHECKSUM_BYTES], contents[_CHECKSUM_BYTES:]
        if checksum == _checksum(key, code):
            return code

    code = program.build()
    try:
        with tempfile.TemporaryDirectory(dir=entry.parent) as scratch:
            draft = Path(scratch, key)
            draft.write_bytes(_checksum(key, code) + code)
            draft.replace(entry)
    except OSError as cause:
        _warn(cause)
    return code


def _checksum(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()


def _private_folder() -> Path:
    """Whoever can write to the cache can run code as its user."""
    root = os.environ.get("DSLC_CACHE") or platformdirs.user_cache_dir("dslc", appauthor=False)
    folder = Path(root, "libraries")
    folder.mkdir(mode=stat.S_IRWXU, parents=True, exist_ok=True)
    if sys.platform != "win32":
        status = folder.stat()
        if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            raise PermissionError(f"other users can write to `{folder}`")
    return folder


def _warn(cause: OSError) -> None:
    message = f"the kernels are not cached: {cause}. DSLC_CACHE may name another folder."
    warnings.warn(message, CacheWarning, stacklevel=5)
