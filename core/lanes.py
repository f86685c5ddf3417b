"""Eight numbers that behave as one, so that like parts of a vehicle share each instruction.

Code written for floats runs unchanged on lanes, provided it does not branch on them. In a kernel
they are one SIMD vector, which LLVM splits on narrower processors; in Python, a numpy array.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

from jounce.core.kernel import inline, primitive

T = TypeVar("T")

LANES = 8
VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)


def lane(value: T, index: int) -> T:
    """One lane of a wide number, or of every number in a wide vector or matrix."""
    return cast(T, _each(value, lambda lanes: float(lanes[index])))


def total(value: T) -> T:
    """The sum over the lanes."""
    return cast(T, _each(value, lambda lanes: float(np.sum(lanes))))


def spread(value: T) -> T:
    """The same value in every lane."""
    return cast(T, _each(value, lambda number: np.full(LANES, number)))


def highest(value: float) -> float:
    """The largest lane."""
    return float(np.max(value))


def maximum(first: float, second: float) -> float:
    """The larger of two; `second` if either is NaN."""
    return cast(float, np.where(first > second, first, second)[()])


def minimum(first: float, second: float) -> float:
    """The smaller of two; `second` if either is NaN."""
    return cast(float, np.where(first < second, first, second)[()])


def heaviside(value: float) -> float:
    """1 where the value is positive, else 0."""
    return cast(float, np.greater(value, 0.0) * 1.0)


def sqrt(value: float) -> float:
    return cast(float, np.sqrt(value))


@inline
def clamp(value: float, low: float, high: float) -> float:
    """Bound a value. NaN stays NaN, so that later checks still see it."""
    return minimum(high, maximum(low, value))


def _each(value: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(value, tuple):
        return type(value)(*(_each(member, function) for member in value))
    return function(value)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return types.Conversion.safe if isinstance(other, types.Float) else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, types.Float) else None


lanes_type = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, VECTOR)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, LANES), order))


def _splat(builder: Any, number: Any) -> Any:
    return _shuffle(builder, builder.insert_element(VECTOR(None), number, _INDEX(0)), [0] * LANES)


@lower_cast(types.Number, LanesType)
def _widen(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return _splat(builder, context.cast(builder, value, source, types.float64))


def _common_type(*kinds: Any) -> Any:
    return lanes_type if lanes_type in kinds else types.float64


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(context.cast(builder, *p, signature.return_type) for p in pairs))

    return lower


def _arithmetic(operation: Any, emit: Callable[..., Any], operands: int = 2) -> None:
    @infer_global(operation)
    class Template(AbstractTemplate):
        def generic(self, kinds: Any, keywords: Any) -> Any:
            numeric = all(isinstance(kind, LanesType | types.Number) for kind in kinds)
            return lanes_type(*kinds) if numeric and lanes_type in kinds else None

    forms = [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]
    for form in forms if operands == 2 else [(LanesType,)]:
        lower_builtin(operation, *form)(_elementwise(emit))


def _instruction(name: str) -> Callable[..., Any]:
    return lambda builder, *values: getattr(builder, name)(*values)


def _choose(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _emit_heaviside(builder: Any, value: Any) -> Any:
    return builder.uitofp(builder.fcmp_ordered(">", value, value.type(None)), value.type)


def _emit_sqrt(builder: Any, value: Any) -> Any:
    name = f"llvm.sqrt.v{LANES}f64" if value.type == VECTOR else "llvm.sqrt.f64"
    kind = ir.FunctionType(value.type, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])


def _fold(combine: Callable[..., Any]) -> Callable[..., Any]:
    """Combine neighbours first, so that the forces of mirrored corners cancel exactly."""

    def emit(builder: Any, vector: Any) -> Any:
        for distance in (1, 2, 4):
            swapped = _shuffle(builder, vector, [i ^ distance for i in range(LANES)])
            vector = combine(builder, vector, swapped)
        return builder.extract_element(vector, _INDEX(0))

    return emit


def _emit_lane(builder: Any, vector: Any, index: Any) -> Any:
    return builder.extract_element(vector, builder.and_(index, index.type(LANES - 1)))


def _memberwise(function: Any, leaf: Any, emit: Callable[..., Any]) -> None:
    """Compile `function` as `emit` on each number of a nested tuple, giving a `leaf` for each."""

    def result_type(kind: Any, *extra: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            return types.BaseTuple.from_types([result_type(m) for m in kind], kind.instance_class)
        return leaf

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def convert(kind: Any, value: Any) -> Any:
            if not isinstance(kind, types.BaseTuple):
                return emit(builder, value, *values[1:])
            members = map(convert, kind, cgutils.unpack_tuple(builder, value))
            return context.make_tuple(builder, kind, list(members))

        return convert(signature.return_type, values[0])

    primitive(function, result_type, lower)


for _name, _llvm in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _arithmetic(getattr(operator, _name), _instruction(_llvm))
    _arithmetic(getattr(operator, f"i{_name}"), _instruction(_llvm))
_arithmetic(operator.neg, _instruction("fneg"), operands=1)
primitive(maximum, _common_type, _elementwise(_choose(">")))
primitive(minimum, _common_type, _elementwise(_choose("<")))
primitive(heaviside, _common_type, _elementwise(_emit_heaviside))
primitive(sqrt, _common_type, _elementwise(_emit_sqrt))
_memberwise(lane, types.float64, _emit_lane)
_memberwise(total, types.float64, _fold(_instruction("fadd")))
_memberwise(highest, types.float64, _fold(_choose(">")))
_memberwise(spread, lanes_type, _splat)
