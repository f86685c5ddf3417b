"""Rings in shared memory: one writer, any readers, and no locks.

A ring is a record with `head`, the sequence number of its newest message, and `slots`. A message
is a record that starts with a `Stamp`. Sequence numbers start at 1.
"""

import mmap
import os
from typing import Any, Generic, Protocol, TypeVar

from jounce.core.kernel import inline
from jounce.core.ordering import fence
from jounce.core.records import Array, Record, byte_size, words

Region = TypeVar("Region", bound=Record)


class Ring(Protocol):
    head: int
    slots: Array[Any]


class Shared(Generic[Region]):
    """A record in memory that has no name, so nothing is left behind when the last user dies."""

    def __init__(self, cls: type[Region], is_private: bool = False) -> None:
        if is_private:
            self.writable = cls.over(mmap.mmap(-1, byte_size(cls), mmap.MAP_PRIVATE))
            self.read_only = self.writable
            return
        descriptor = os.memfd_create(f"jounce-{cls.__name__.lower()}")
        try:
            os.ftruncate(descriptor, byte_size(cls))
            flags = mmap.MAP_SHARED | mmap.MAP_POPULATE
            self.writable = cls.over(mmap.mmap(descriptor, 0, flags))
            self.read_only = cls.over(mmap.mmap(descriptor, 0, flags, mmap.PROT_READ))
        finally:
            os.close(descriptor)


def peek(ring: Ring) -> Any:
    """The newest message, in place and unchecked. Only for reports to people."""
    # Indexing would keep a view of every slot that was ever looked at.
    slots = words(ring.slots).reshape(len(ring.slots), -1)
    return type(ring.slots[0]).over(slots[ring.head % len(slots)])


@inline
def _checksum(message: Any) -> int:
    """Of all but its own word. Odd weights make any one changed word show."""
    content, total = words(message), 0
    for index in range(1, len(content)):
        total ^= content[index] * (2 * index + 1)
    return total


@inline
def publish(ring: Ring, message: Any, now: int) -> None:
    sequence = message.stamp.sequence = ring.head + 1
    message.stamp.time = now
    message.stamp.checksum = _checksum(message)
    ring.slots[sequence % len(ring.slots)] = message
    fence()
    ring.head = sequence


@inline
def newest(ring: Ring) -> int:
    sequence = ring.head
    fence()
    return sequence


@inline
def fetch(ring: Ring, sequence: int, messages: Array[Any], index: int) -> bool:
    """Copy a message into `messages[index]`. If this returns False, the copy must not be used."""
    messages[index] = ring.slots[sequence % len(ring.slots)]
    fence()
    stamp = messages[index].stamp
    return bool(stamp.sequence == sequence and stamp.checksum == _checksum(messages[index]))


@inline
def take(ring: Ring, sequence: int, inbox: Array[Any]) -> bool:
    """Keep in `inbox[0]` a message that is new and whole, trying it in `inbox[1]` first."""
    if sequence <= inbox[0].stamp.sequence or not fetch(ring, sequence, inbox, 1):
        return False
    inbox[0] = inbox[1]
    return True
