"""Stages: the swappable, separately compiled parts of the tick.

A stage is a kernel `function(model, port)` bound to its own model record. Its caller knows only
the port, the record through which that kind of stage takes inputs and gives results. So a new
ground, tyre, vehicle or cueing model recompiles nothing but itself.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from llvmlite import ir
from numba.core import types

from jounce.core.kernel import COMPILED, primitive
from jounce.core.lowering import POINTER, WORD, ViewType, load_word
from jounce.core.records import Layout, Record

Port = TypeVar("Port", bound=Record)


class _StageLayout(Layout):
    def pointer_words(self, value: Any) -> tuple[int, int]:
        return value.entry_point(), value.model._address


class Stage(Generic[Port]):
    _layout = _StageLayout(ViewType("Stage", 2 * WORD))

    def __init__(self, function: Callable[[Any, Port], None], model: Record, port: type[Port]):
        self.function, self.model, self.port = function, model, port

    def entry_point(self) -> int:
        """Compile the kernel, or load it from the cache, and return its C address."""
        if not COMPILED:
            return 0
        dispatcher: Any = self.function
        signature = (self.model._numba_type_, self.port._numba_type_)
        dispatcher.compile(signature)
        compiled = dispatcher.overloads[signature]
        if compiled.signature.return_type != types.none:
            raise TypeError(f"the stage {dispatcher.__name__} must return nothing")
        name = compiled.fndesc.llvm_cfunc_wrapper_name
        return int(compiled.library.get_pointer_to_function(name))


def run_stage(stage: Stage[Port], port: Port) -> None:
    stage.function(stage.model, port)


def _call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    stage, port = values
    function = load_word(builder, stage, 0, ir.FunctionType(POINTER, [POINTER] * 2).as_pointer())
    builder.call(function, [load_word(builder, stage, WORD, POINTER), port])
    return context.get_dummy_value()


primitive(run_stage, lambda stage, port: types.none, _call)
