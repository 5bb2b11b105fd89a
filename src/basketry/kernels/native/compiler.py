"""The decorators that compile kernels, and the disk cache behind them.

A function's annotations are its one signature, and nothing compiles before its first call. Numba's
own cache misses edits to a callee in another file and fails where it cannot write, so compiled code
is stored here under a digest of all kernel sources, the CPU and the library versions.
"""

import contextlib
import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar, cast, get_type_hints

import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing import signature
from numba.misc.appdirs import AppDirs

from basketry.io.atomic import replacing
from basketry.kernels.native.types import native_type, to_native

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_DIGEST_BYTES = 32


def signature_of(function: Callable[..., Any]) -> Any:
    hints = get_type_hints(function, include_extras=True)
    result = native_type(hints.pop("return"))
    return signature(result, *map(native_type, hints.values()))


class _Helper(CPUDispatcher):
    """Compiles for the annotated types alone, whatever literals or narrow integers are passed."""

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        if not self.overloads:
            self.compile(signature_of(self.py_func))
            self.disable_compile()
        return super().get_call_template(args, keywords)


def helper(function: Function, **options: bool) -> Function:
    """Compile a function that only other compiled functions call.

    It may call itself with arguments of exactly its own types. Two helpers must not call each
    other: Numba cannot restore that from a cache.
    """
    settings = _OPTIONS | {"no_cpython_wrapper": True} | options
    return cast(Function, _Helper(function, targetoptions=settings))


def inlined(function: Function) -> Function:
    """A `helper` that is always merged into its callers."""
    return helper(function, forceinline=True)


def kernel(function: Callable[..., Result], *, holds_gil: bool = False) -> Callable[..., Result]:
    """Compile a function that Python calls. It releases the GIL and takes arrays for pointers."""
    parameters = signature_of(function).args

    @wraps(function)
    def call(*args: Any) -> Result:
        pairs = zip(parameters, args, strict=True)
        return load().entry_point(*[to_native(kind, value) for kind, value in pairs])

    load = cache(partial(_load, function, holds_gil))
    vars(call)["load"] = load
    return call


def prepare(compiled: Callable[..., Any]) -> None:
    """Compile or load a kernel now, so that threads neither race for it nor hide Ctrl-C."""
    vars(compiled)["load"]()


@global_compiler_lock
def _load(function: Callable[..., Any], holds_gil: bool) -> Any:
    path = _cache_folder() / f"{function.__module__}.{function.__name__}"
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        digest, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if hashlib.sha256(payload).digest() == digest:
            return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(payload))
    _announce()
    dispatcher = CPUDispatcher(function, targetoptions=_OPTIONS | {"nogil": not holds_gil})
    dispatcher.compile(signature_of(function))
    _dispatchers.append(dispatcher)
    (compiled,) = dispatcher.overloads.values()
    payload = serialize.dumps(compiled._reduce())
    with contextlib.suppress(OSError):  # without a writable folder, each process compiles anew
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(hashlib.sha256(payload).digest() + payload)
    return compiled


_dispatchers: list[Any] = []  # a dispatcher that is collected takes its compiled code along


@cache
def _cache_folder() -> Path:
    target = cpu_target.target_context.codegen().magic_tuple()
    build = (target, sys.version, numba.__version__, numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(repr(build).encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or AppDirs("basketry", False).user_cache_dir
    return Path(root) / f"kernels-{digest.hexdigest()[:16]}"


@cache
def _announce() -> None:
    print("basketry: compiling for this machine; later runs skip this step.", file=sys.stderr)
