"""How kernels see records: as bare pointers, whose fields load and store at fixed offsets."""

import hashlib
import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import NativeValue, infer_getattr, lower_builtin, models, register_model, unbox

from jounce.core.lanes import LANES, lanes_type

WORD = 8  # bytes. Every number, flag and address takes one.
POINTER = cgutils.voidptr_t
INTEGER = ir.IntType(64)


class ViewType(types.Type):
    """Something that stays where it is in memory. Reading it gives its address."""

    mutable = True

    def __init__(self, name: str, size: int) -> None:
        self.size = size
        super().__init__(name)


class RecordType(ViewType):
    def __init__(self, name: str, fields: dict[str, tuple[int, Any]], size: int) -> None:
        self.fields = fields  # name: (offset, type)
        # The name reaches symbol names in the cache, so it must differ wherever the layout does.
        layout = hashlib.sha256(repr((fields, size)).encode()).hexdigest()[:12]
        super().__init__(f"{name}_{layout}", size)


class ArrayType(ViewType):
    def __init__(self, item: Any, length: int) -> None:
        self.item, self.length = item, length
        super().__init__(f"Array_{length}_{item}", length * size_of(item))


class SpanType(ViewType):
    """The address and number of items that live outside the record."""

    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Span_{item}", 2 * WORD)


def size_of(kind: Any) -> int:
    if isinstance(kind, ViewType):
        return kind.size
    if isinstance(kind, types.BaseTuple):
        return sum(size_of(member) for member in kind)
    if kind == types.float32:
        return WORD // 2
    return WORD * LANES if kind == lanes_type else WORD


def offset_by(builder: Any, pointer: Any, offset: Any) -> Any:
    offset = INTEGER(offset) if isinstance(offset, int) else offset
    return builder.gep(pointer, [offset], inbounds=True)


def load_word(builder: Any, pointer: Any, offset: int, kind: Any) -> Any:
    typed = builder.bitcast(offset_by(builder, pointer, offset), kind.as_pointer())
    return builder.load(typed, align=WORD // 2 if kind == ir.FloatType() else WORD)


def load(context: Any, builder: Any, kind: Any, pointer: Any) -> Any:
    if isinstance(kind, ViewType):
        return pointer
    if isinstance(kind, types.BaseTuple):
        members = [load(context, builder, *member) for member in _members(builder, kind, pointer)]
        return context.make_tuple(builder, kind, members)
    if kind == types.boolean:
        return builder.icmp_signed("!=", load_word(builder, pointer, 0, INTEGER), INTEGER(0))
    return load_word(builder, pointer, 0, context.get_value_type(kind))


def _store(context: Any, builder: Any, kind: Any, pointer: Any, value: Any) -> None:
    if isinstance(kind, ViewType):
        cgutils.raw_memmove(builder, pointer, value, INTEGER(kind.size), 1)
    elif isinstance(kind, types.BaseTuple):
        values = cgutils.unpack_tuple(builder, value)
        for (member, address), part in zip(_members(builder, kind, pointer), values, strict=True):
            _store(context, builder, member, address, part)
    else:
        value = builder.zext(value, INTEGER) if kind == types.boolean else value
        builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=WORD)


def _members(builder: Any, kind: Any, pointer: Any) -> Any:
    for member in kind:
        yield member, pointer
        pointer = offset_by(builder, pointer, size_of(member))


@register_model(ViewType)
@register_model(RecordType)
@register_model(ArrayType)
@register_model(SpanType)
class _PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, POINTER)


@unbox(RecordType)
def _unbox(kind: Any, record: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(record, "_address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: Any, name: str) -> Any:
        return record.fields[name][1] if name in record.fields else None


@lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: Any, record: Any, pointer: Any, name: str) -> Any:
    offset, kind = record.fields[name]
    return load(context, builder, kind, offset_by(builder, pointer, offset))


@lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    offset, kind = signature.args[0].fields[name]
    value = context.cast(builder, values[1], signature.args[1], kind)
    _store(context, builder, kind, offset_by(builder, values[0], offset), value)


def _sequence_template(operation: Any, make_signature: Any) -> None:
    @infer_global(operation)
    class Template(AbstractTemplate):
        def generic(self, kinds: Any, keywords: Any) -> Any:
            return make_signature(kinds[0]) if isinstance(kinds[0], ArrayType | SpanType) else None


_sequence_template(len, lambda array: types.int64(array))
_sequence_template(operator.getitem, lambda array: array.item(array, types.int64))
_sequence_template(operator.setitem, lambda array: types.none(array, types.int64, array.item))


@lower_builtin(len, ViewType)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if isinstance(signature.args[0], SpanType):
        return load_word(builder, values[0], WORD, INTEGER)
    return INTEGER(signature.args[0].length)


def item_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, (start, index) = signature.args[0], values[:2]
    if context.enable_boundscheck:
        cgutils.do_boundscheck(
            context, builder, index, _length(context, builder, signature, values)
        )
    if isinstance(array, SpanType):
        start = load_word(builder, start, 0, POINTER)
    return offset_by(builder, start, builder.mul(index, INTEGER(size_of(array.item))))


@lower_builtin(operator.getitem, ViewType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = item_pointer(context, builder, signature, values)
    return load(context, builder, signature.return_type, pointer)


@lower_builtin(operator.setitem, ViewType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = item_pointer(context, builder, signature, values)
    _store(context, builder, signature.args[2], pointer, values[2])
    return context.get_dummy_value()
