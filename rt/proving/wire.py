"""A wire on a simulated clock, and what can go wrong with it."""

import math
import random
from collections import deque
from collections.abc import Sequence
from enum import Enum
from typing import Any

from jounce.drivers.emulators.device import Emulator
from jounce.drivers.interface import CanFrame, LinkKind
from jounce.drivers.transports import LinkError


class Trouble(Enum):
    LOST = "lost frames"
    LATE = "late frames"
    REPEATED = "repeated frames"
    CORRUPT = "corrupt frames"
    TRUNCATED = "truncated frames"
    GARBLED = "a garbled reply"  # whole as far as the link can tell
    UNPLUGGED = "a silent cable"
    CLOSED = "a link that has gone"  # as with bus-off, or a USB adapter pulled out
    FULL = "a full send queue"


class SimulatedWire:
    """A transport whose far end is the emulators."""

    def __init__(
        self, kind: LinkKind, emulators: Sequence[Emulator], twins: Sequence[Emulator]
    ) -> None:
        """`twins` hear every command as it was sent, and are not heard."""
        self.now = 0.0
        self.log: list[tuple[float, bool, Any]] | None = None  # time, is it a command, message
        self.was_disturbed = False
        self._twins = twins
        self._kind, self._emulators = kind, emulators
        self._commands: deque[tuple[float, Any]] = deque()  # each with its time of arrival
        self._replies: deque[tuple[float, Any]] = deque()
        self._trouble, self._until, self._share = Trouble.LOST, -math.inf, 0.0
        self._delays = (0.0, 0.0)
        self._random = random.Random(0)

    def disturb(
        self,
        trouble: Trouble,
        seconds: float,
        share: float = 1.0,
        delays: tuple[float, float] = (0.0, 0.0),
    ) -> None:
        """`share` of the frames suffer. Late commands and late replies have a delay each."""
        self._trouble, self._until, self._share = trouble, self.now + seconds, share
        self._delays, self.was_disturbed = delays, True
        self._random.seed(self.now)

    def mend(self) -> None:
        self._until = -math.inf

    def send(self, messages: list[Any]) -> None:
        for twin in self._twins:
            for message in messages:
                twin.receive(message, self.now)
        is_stuck = self._suffers(Trouble.FULL) or self._suffers(Trouble.CLOSED)
        for message in messages[: len(messages) // 2] if is_stuck else messages:
            self._carry(message, is_command=True)
        self.deliver()
        if is_stuck:
            raise LinkError(self._trouble.value)

    def deliver(self) -> None:
        while self._commands and self._commands[0][0] <= self.now:
            _, message = self._commands.popleft()
            for emulator in self._emulators:
                self.reply(emulator.receive(message, self.now))

    def reply(self, messages: list[Any]) -> None:
        for message in messages:
            self._carry(message, is_command=False)

    def receive(self, wait: float) -> list[Any]:
        if self._suffers(Trouble.CLOSED):
            raise LinkError(self._trouble.value)
        messages = []
        while self._replies and self._replies[0][0] <= self.now:
            messages.append(self._replies.popleft()[1])
        return messages

    def close(self) -> None:
        self._replies.clear()

    @property
    def has_replies(self) -> bool:
        return bool(self._replies)

    def _suffers(self, trouble: Trouble) -> bool:
        return self.now < self._until and self._trouble == trouble

    def _carry(self, message: Any, *, is_command: bool) -> None:
        queue = self._commands if is_command else self._replies
        if self.log is not None:
            self.log.append((self.now, is_command, message))
        if self.now >= self._until or self._random.random() >= self._share:
            queue.append((self.now, message))
        elif self._trouble == Trouble.LATE:  # and whatever follows waits behind it
            queue.append((self.now + self._delays[not is_command], message))
        else:
            queue.extend((self.now, each) for each in self._spoil(message, is_command))

    def _spoil(self, message: Any, is_command: bool) -> list[Any]:
        """Every link but a serial line has a checksum of its own, and drops what fails it."""
        is_raw = self._kind == "serial"
        data = bytearray(message.data if isinstance(message, CanFrame) else message)
        match self._trouble:
            case Trouble.REPEATED:
                return [message, message]
            case Trouble.FULL:
                return [message]
            case Trouble.CORRUPT if is_raw:
                data[self._random.randrange(len(data))] ^= 1 << self._random.randrange(8)
            case Trouble.TRUNCATED if is_raw or not is_command:
                del data[self._random.randrange(len(data) or 1) :]
            case Trouble.GARBLED if is_command:
                return [message]
            case Trouble.GARBLED:
                start = self._random.randrange(len(data) or 1)
                data[start:] = self._random.randbytes(len(data) - start)
                self.mend()
            case _:
                return []
        if isinstance(message, CanFrame):
            return [message._replace(data=bytes(data))]
        return [bytes(data)] if data else []
