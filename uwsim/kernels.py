"""The one way uwsim compiles code: Numba, without the GIL, cached on disk."""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, cast

import numba
import numba.extending

import uwsim
from uwsim.io.cache import cache_folder

# Without reference counting (`_nrt`), passing arrays between kernels costs nothing. The price is
# that kernels cannot allocate: callers hand them their working arrays.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}
_IMPORT = re.compile(r"^from (uwsim[\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)

# Defines an operation in LLVM. Numba's own annotations would stop mypy from seeing calls to one.
intrinsic: Any = numba.extending.intrinsic(prefer_literal=True)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, or that is too large to inline in other kernels."""
    with _cached_for(function):
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into the kernels that call it. Python cannot call the result."""
    options: Any = _OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, **options)(function))


def callback(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function to a C function pointer, at once."""

    def compile_function(function: Callable[..., Any]) -> Any:
        with _cached_for(function):
            return numba.cfunc(signature, cache=True, **_OPTIONS)(function)

    return compile_function


def source_digest(module: str) -> str:
    """A hash of a uwsim module's source and of every uwsim module that it imports from."""
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources:
            sources[name], imported = _read_module(name)
            pending += imported
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]


@functools.cache
def _read_module(name: str) -> tuple[str, list[str]]:
    top, *rest = name.split(".")[1:] or ["__init__"]
    home = Path(uwsim.__file__).parent
    # In a checkout, `envs` and its siblings lie beside the package instead of inside it.
    stems = [root.joinpath(top, *rest) for root in (home, home.parent)]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    source = next((file.read_text("utf-8") for file in files if file.is_file()), "")
    imported = []
    for package, listed, on_line in _IMPORT.findall(source):
        submodules = re.findall(r"\b[a-z]\w*", listed + on_line) if package.count(".") < 2 else []
        imported += [package, *(f"{package}.{submodule}" for submodule in submodules)]
    return source, imported


@functools.cache
def _cache_of(module: str) -> str:
    return str(cache_folder("kernels", source_digest(module)))


@contextlib.contextmanager
def _cached_for(function: Callable[..., Any]) -> Iterator[None]:
    """Numba notices edits only to a kernel's own file, so the folder is keyed by its helpers."""
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, _cache_of(function.__module__)
    try:
        yield
    finally:
        config.CACHE_DIR = previous
