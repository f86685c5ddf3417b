"""Named records: plain memory that Python, kernels and other processes all read by field name.

    class Corner(Record):
        count: int
        position: Vec                        # loads and stores as one value
        load: Wide[float]                    # one number per lane
        history: Annotated[Array[float], 64]
        brake: Brake                         # a record inside a record
        heights: Span                        # any number of floats, kept elsewhere
        bolts: Items[Bolt]                   # any number of records, likewise

Records start zeroed. Assigning to a nested record or array copies its contents. Kernels do not
check indices or count them from the end; NUMBA_BOUNDSCHECK=1 makes them check.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import (
    Annotated,
    Any,
    ClassVar,
    Generic,
    NamedTuple,
    Self,
    TypeAlias,
    TypeVar,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np
from numba.core import types
from numpy.typing import NDArray

from jounce.core import lowering
from jounce.core.kernel import primitive
from jounce.core.lanes import LANES, lanes_type
from jounce.core.lowering import WORD

T = TypeVar("T")
Floats: TypeAlias = NDArray[np.float64]
Span: TypeAlias = Annotated[Floats, "span"]
Indices: TypeAlias = Annotated[NDArray[np.int64], "indices"]  # a span of integers
Singles: TypeAlias = Annotated[NDArray[np.float32], "singles"]  # a large span that is only read
Wide: TypeAlias = Annotated[T, "wide"]

CACHE_LINE = 64  # bytes, which is also one wide number


class View:
    """A window on memory that something else may also be looking at."""

    def __init__(self, memory: memoryview, address: int, pinned: dict[int, Any]) -> None:
        self._memory = memory
        self._address = address
        self._pinned = pinned  # objects that the memory points to, by the pointer's address
        self._views: dict[int, Any] = {}


class Layout:
    """How one kind of field lies in memory, and how Python reads and writes it."""

    def __init__(self, numba_type: Any, alignment: int = WORD) -> None:
        self.numba_type = numba_type
        self.alignment = alignment
        self.size = lowering.size_of(numba_type)

    def read(self, owner: View, offset: int) -> Any:
        """By default a field is a pointer, and reads as the object that it was given."""
        return owner._pinned[owner._address + offset]

    def write(self, owner: View, offset: int, value: Any) -> None:
        owner._pinned[owner._address + offset] = value
        struct.pack_into("2q", owner._memory, offset, *self.pointer_words(value))

    def pointer_words(self, value: Any) -> tuple[int, int]:
        if isinstance(value, Items):
            return value._address, len(value)
        dtype = self.numba_type.item.name
        if value.dtype != dtype or value.ndim != 1 or not value.flags.c_contiguous:
            raise TypeError(f"this span takes a contiguous one-dimensional array of {dtype}")
        return value.ctypes.data, len(value)


class _Number(Layout):
    def __init__(self, numba_type: Any, code: str, convert: type) -> None:
        super().__init__(numba_type)
        self.format, self.convert = struct.Struct(code), convert

    def read(self, owner: View, offset: int) -> Any:
        return self.convert(self.format.unpack_from(owner._memory, offset)[0])

    def write(self, owner: View, offset: int, value: Any) -> None:
        self.format.pack_into(owner._memory, offset, self.convert(value))


class _Lanes(Layout):
    def read(self, owner: View, offset: int) -> Any:
        return np.frombuffer(owner._memory, np.float64, LANES, offset).copy()

    def write(self, owner: View, offset: int, value: Any) -> None:
        np.frombuffer(owner._memory, np.float64, LANES, offset)[:] = value


class ValueLayout(Layout):
    """A NamedTuple of numbers, such as a vector."""

    def __init__(self, cls: Any, wide: bool) -> None:
        self.cls = cls
        self.members = [layout_of(hint, wide) for hint in get_type_hints(cls).values()]
        self.offsets = list(accumulate((m.size for m in self.members[:-1]), initial=0))
        numba_type = types.BaseTuple.from_types([m.numba_type for m in self.members], cls)
        super().__init__(numba_type, self.members[0].alignment)

    def read(self, owner: View, offset: int) -> Any:
        places = zip(self.members, self.offsets, strict=True)
        return self.cls(*(member.read(owner, offset + start) for member, start in places))

    def write(self, owner: View, offset: int, value: Any) -> None:
        for member, start, part in zip(self.members, self.offsets, value, strict=True):
            member.write(owner, offset + start, part)


class _Nested(Layout):
    def __init__(self, numba_type: Any, alignment: int, cls: Any) -> None:
        super().__init__(numba_type, alignment)
        self.cls = cls

    def read(self, owner: View, offset: int) -> Any:
        if offset not in owner._views:
            view = owner._views[offset] = self.cls.__new__(self.cls)
            memory = owner._memory[offset : offset + self.size]
            View.__init__(view, memory, owner._address + offset, owner._pinned)
            view._layout = self
        return owner._views[offset]

    def write(self, owner: View, offset: int, value: Any) -> None:
        owner._memory[offset : offset + self.size] = value._memory
        for address, target in list(value._pinned.items()):
            if 0 <= address - value._address < self.size:
                owner._pinned[owner._address + offset + address - value._address] = target


class ArrayLayout(_Nested):
    def __init__(self, item: Layout, length: int) -> None:
        super().__init__(lowering.ArrayType(item.numba_type, length), item.alignment, Array)
        self.item, self.length = item, length

    def write(self, owner: View, offset: int, value: Any) -> None:
        fill(self.read(owner, offset), value)


class Array(View, Generic[T]):
    """A fixed number of items inside a record."""

    _layout: ArrayLayout

    def __len__(self) -> int:
        return self._layout.length

    def __iter__(self) -> Iterator[T]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> T:
        return cast(T, self._layout.item.read(self, self._offset(index)))

    def __setitem__(self, index: int, value: T) -> None:
        self._layout.item.write(self, self._offset(index), value)

    def _offset(self, index: int) -> int:
        if not 0 <= index < self._layout.length:
            raise IndexError(f"index {index} in an array of {len(self)}")
        return index * self._layout.item.size


class Items(Array[T]):
    """Any number of records, kept outside the record that points to them."""

    def __init__(self, item: type[T], length: int, buffer: Any = None) -> None:
        """Zeroed, or a view of `buffer`."""
        self._layout = ArrayLayout(layout_of(item), length)
        size = self._layout.size
        memory = np.zeros(size, np.uint8) if buffer is None else np.frombuffer(buffer, np.uint8)
        View.__init__(self, memory[:size].data, memory.ctypes.data, {})

    @classmethod
    def of(cls, item: type[T], records: Sequence[T]) -> "Items[T]":
        """Copies of these."""
        items = cls(item, len(records))
        fill(items, records)
        return items

    @property
    def table(self) -> NDArray[Any]:
        """The same memory as a structured array, for records of plain numbers."""
        return np.frombuffer(self._memory, _dtype(self._layout.item))


class Field(NamedTuple):
    offset: int
    layout: Layout
    notes: tuple[Any, ...]  # what `Annotated` added to the declaration

    def __get__(self, record: View | None, cls: type) -> Any:
        return self if record is None else self.layout.read(record, self.offset)

    def __set__(self, record: View, value: Any) -> None:
        self.layout.write(record, self.offset, value)


class RecordLayout(_Nested):
    def __init__(self, cls: type) -> None:
        self.fields: dict[str, Field] = {}
        end, alignment = 0, WORD
        for name, hint in get_type_hints(cls, include_extras=True).items():
            if not name.startswith("_"):
                layout = layout_of(hint)
                offset = end + -end % layout.alignment
                self.fields[name] = Field(offset, layout, getattr(hint, "__metadata__", ()))
                end, alignment = offset + layout.size, max(alignment, layout.alignment)
        members = {name: (f.offset, f.layout.numba_type) for name, f in self.fields.items()}
        numba_type = lowering.RecordType(cls.__name__, members, end + -end % alignment)
        super().__init__(numba_type, alignment, cls)


class Record(View):
    """Subclass this and annotate the fields."""

    _layout: ClassVar[RecordLayout]
    _numba_type_: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        cls._layout = RecordLayout(cls)
        cls._numba_type_ = cls._layout.numba_type
        for name, field in cls._layout.fields.items():
            setattr(cls, name, field)

    def __init__(self, **values: Any) -> None:
        spacious = np.zeros(self._layout.size + CACHE_LINE, np.uint8)
        self._attach(spacious[-spacious.ctypes.data % CACHE_LINE :])
        for name, value in values.items():
            self._layout.fields[name].__set__(self, value)

    @classmethod
    def over(cls, buffer: Any) -> Self:
        """View existing memory, such as a shared mapping, as this record."""
        record = cls.__new__(cls)
        record._attach(np.frombuffer(buffer, np.uint8))
        return record

    def _attach(self, memory: NDArray[np.uint8]) -> None:
        View.__init__(self, memory[: self._layout.size].data, memory.ctypes.data, {})


_NUMBERS = {
    float: _Number(types.float64, "d", float),
    int: _Number(types.int64, "q", int),
    bool: _Number(types.boolean, "q", bool),
}
_SPANS = {"span": types.float64, "indices": types.int64, "singles": types.float32}


def layout_of(hint: Any, wide: bool = False) -> Layout:
    notes: list[Any] = []
    if get_origin(hint) is Annotated:
        hint, *notes = get_args(hint)
    wide = wide or "wide" in notes
    for note, item in _SPANS.items():
        if note in notes:
            return Layout(lowering.SpanType(item))
    if get_origin(hint) is Items:
        return Layout(lowering.SpanType(layout_of(get_args(hint)[0]).numba_type))
    if hint in _NUMBERS:
        return _Lanes(lanes_type, CACHE_LINE) if wide else _NUMBERS[hint]
    if get_origin(hint) is Array:
        return ArrayLayout(layout_of(get_args(hint)[0]), length=notes[0])
    if hasattr(hint, "_fields"):
        return ValueLayout(hint, wide)
    return cast(Layout, hint._layout)


def fill(array: Array[T], items: Iterable[T]) -> None:
    """Copy items into an array from its start."""
    for index, item in enumerate(items):
        array[index] = item


def dtype_of(cls: type[Record]) -> np.dtype[Any]:
    """For a record of plain numbers. A vector or an array becomes a last axis."""
    return _dtype(cls._layout)


def _dtype(layout: Layout) -> np.dtype[Any]:
    if isinstance(layout, RecordLayout):
        return np.dtype([(name, _dtype(field.layout)) for name, field in layout.fields.items()])
    if isinstance(layout, ArrayLayout):
        return np.dtype((_dtype(layout.item), (layout.length,)))
    if isinstance(layout, ValueLayout):
        return np.dtype((_dtype(layout.members[0]), (len(layout.members),)))
    assert isinstance(layout, _Number)
    return np.dtype(layout.format.format)


def byte_size(cls: type[Record]) -> int:
    return cls._layout.size


def words(view: View) -> NDArray[np.int64]:
    """The same memory as 64-bit words, for copying and checksums."""
    return np.frombuffer(view._memory, np.int64)


def window(numbers: Array[float], start: int) -> float:
    """Eight consecutive numbers as one wide number."""
    return cast(float, np.array([numbers[start + index] for index in range(LANES)]))


primitive(
    words,
    lambda view: lowering.ArrayType(types.int64, view.size // WORD),
    lambda context, builder, signature, values: values[0],
)
primitive(
    window,
    lambda numbers, start: lanes_type,
    lambda context, builder, *call: lowering.load(
        context, builder, lanes_type, lowering.item_pointer(context, builder, *call)
    ),
)
