"""The order in which other processes see a kernel's reads and writes."""

from typing import Any

from numba.core import types

from jounce.core.kernel import primitive


def fence() -> None:
    """Keep the compiler, and a weakly ordered processor, from moving memory accesses across."""


def _emit_fence(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.fence("acq_rel")
    return context.get_dummy_value()


primitive(fence, lambda: types.none, _emit_fence)
