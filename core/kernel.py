"""The decorators that turn Python into the loop's machine code. They alone own its options."""

import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, overload, register_jitable

from jounce.core.cache import DependencyCache

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

COMPILED = not numba.config.DISABLE_JIT

_OPTIONS = {
    "error_model": "numpy",  # dividing by zero gives infinity: the loop must never raise
    # Not even fused multiply-add: LLVM would fuse differently in each kernel that a function is
    # inlined into, and a replay would differ from its run. Other flags would remove NaN checks.
    "fastmath": False,
    "_nrt": False,  # any allocation is a compile error
}
_INLINED = {**_OPTIONS, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python or a stage table calls, and cache it on disk."""
    if not COMPILED:
        return function
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = DependencyCache(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Let kernels call a function. Called from Python, it runs as Python."""
    return cast(Function, register_jitable(**_INLINED)(function))


def primitive(function: Any, result_type: Callable[..., Any], lower: Callable[..., Any]) -> None:
    """Give a Python function a twin in LLVM instructions, for what numba cannot express."""

    @infer_global(function)
    class Template(AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            return result_type(*arguments)(*arguments)

    lower_builtin(function, types.VarArg(types.Any))(lower)


def value_type(cls: Class) -> Class:
    """Make a NamedTuple's arithmetic operators work in kernels too."""

    def register(operation: Any, method: Any) -> None:
        @overload(operation, jit_options=_INLINED, strict=False)
        def select(*operands: Any) -> Any:
            return method if getattr(operands[0], "instance_class", None) is cls else None

    for name in ("add", "sub", "mul", "matmul", "neg"):
        if method := vars(cls).get(f"__{name}__"):
            register(getattr(operator, name), method)
            if in_place := getattr(operator, f"i{name}", None):
                register(in_place, method)
    cls.__array_ufunc__ = None  # type: ignore[attr-defined]  # or numpy would treat it as a list
    return cls


def prepare(function: Any, *arguments: Any) -> None:
    """Compile a kernel for these arguments, or load it from the cache, without running it."""
    if COMPILED:
        function.compile(tuple(map(numba.typeof, arguments)))
