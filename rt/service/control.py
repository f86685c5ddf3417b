"""The control socket: a line of JSON each way. Only the standard library, so `ctl stop` is instant.

Whoever may write to the socket's file may command the rig.
"""

import json
import os
import selectors
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from jounce.core.errors import InputError, RefusedError
from jounce.rt.service.ownership import Claims

Message = dict[str, Any]
Handler = Callable[[Message, int], Message]  # takes the request and its sender's user id

LONGEST_REQUEST = 65536  # bytes
MOST_CLIENTS = 64  # beyond which the one that has been silent longest is dropped
PERMISSIONS = 0o660


def ask(path: Path, request: Message, timeout: float) -> Message:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(timeout)
            connection.connect(str(path))
            connection.sendall(json.dumps(request).encode() + b"\n")
            reply: Message = json.loads(connection.makefile("rb").readline())
    except (FileNotFoundError, ConnectionRefusedError):
        raise RefusedError(f"{path}: no controller is there; start `jounce serve`") from None
    except PermissionError:
        raise RefusedError(f"{path}: permission denied; join the group that owns it") from None
    except (OSError, ValueError) as error:
        reason = error if isinstance(error, OSError) else "it hung up"
        raise RefusedError(f"{path}: the controller did not answer ({reason})") from None
    if "error" in reply:
        raise (InputError if reply.get("is_bad_input") else RefusedError)(reply["error"])
    return reply


class Desk:
    """The serving end. It never waits for a client, so none can hold up the heartbeat."""

    def __init__(self, path: Path) -> None:
        """Claim the path. Nobody is heard until `open`."""
        self.path, self._claims = path, Claims()
        self._claims.take(os.path.realpath(path), "or set JOUNCE_SOCKET to another path")
        self._selector = selectors.EpollSelector()
        self._listener = socket.socket(socket.AF_UNIX)
        self._unread: dict[socket.socket, bytes] = {}
        os.register_at_fork(after_in_child=self._leave_to_parent)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_socket():
                path.unlink()  # left by a controller that was killed, since we hold the claim
            os.fchmod(self._listener.fileno(), 0o600)  # from its first instant
            self._listener.bind(str(path))
            path.chmod(PERMISSIONS)
        except OSError as error:
            self._claims.release()
            problem = f"cannot be a socket: {error.strerror or error}"
            raise InputError(f"{path}: {problem}; set JOUNCE_SOCKET to another path") from None

    def open(self) -> None:
        self._listener.listen(MOST_CLIENTS)
        self._listener.setblocking(False)
        self._selector.register(self._listener, selectors.EVENT_READ)

    def fileno(self) -> int:
        """Readable when `serve` has something to do."""
        return self._selector.fileno()

    def serve(self, handler: Handler, timeout: float) -> None:
        """Deal with one event. A handler that takes long may call this in turn."""
        for key, _ in self._selector.select(timeout)[:1]:
            if key.fileobj is self._listener:
                self._accept()
            else:
                self._read(key.data, handler)

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
        self._leave_to_parent()
        self._selector.close()
        self._claims.release()

    def _leave_to_parent(self) -> None:
        for connection in (self._listener, *self._unread):
            connection.close()

    def _accept(self) -> None:
        with suppress(OSError):
            client, _ = self._listener.accept()
            client.setblocking(False)
            if len(self._unread) >= MOST_CLIENTS:
                self._forget(next(iter(self._unread))).close()
            self._unread[client] = b""
            self._selector.register(client, selectors.EVENT_READ, client)

    def _forget(self, client: socket.socket) -> socket.socket:
        self._selector.unregister(client)
        del self._unread[client]
        return client

    def _read(self, client: socket.socket, handler: Handler) -> None:
        try:
            data = client.recv(LONGEST_REQUEST)
        except OSError:
            data = b""
        text = self._unread[client] = self._unread[client] + data
        if data and b"\n" not in text and len(text) < LONGEST_REQUEST:
            return
        with self._forget(client):
            # An `arm` whose sender gave up on a stalled controller must not act later.
            if data and (not _has_left(client) or b'"stop"' in text):
                reply = _answer(text, handler, _user_of(client))
                with suppress(OSError):
                    client.sendall(json.dumps(reply, default=str).encode() + b"\n")
                    client.shutdown(socket.SHUT_RDWR)  # children forked meanwhile hold it too


def _has_left(client: socket.socket) -> bool:
    try:
        client.send(b"")
    except OSError:
        return True
    return False


def _user_of(client: socket.socket) -> int:
    credentials = client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int(struct.unpack("iII", credentials)[1])


def _answer(text: bytes, handler: Handler, user: int) -> Message:
    try:
        request = json.loads(text.partition(b"\n")[0])
    except (ValueError, RecursionError):
        request = None
    try:
        if not isinstance(request, dict):
            raise InputError('send one line of JSON, such as {"command": "status"}')
        return handler(request, user)
    except (InputError, RefusedError) as error:
        return {"error": str(error), "is_bad_input": isinstance(error, InputError)}
