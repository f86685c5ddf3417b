"""One controller to a wire, and one to a socket."""

import errno
import hashlib
import socket

from jounce.core.errors import RefusedError


class Claims:
    """Each is a name in Linux's abstract socket space, which the kernel frees with its last holder.

    Children inherit them. So a rig stays owned while the loop of a killed supervisor parks it, and
    no lock file is ever left behind.
    """

    def __init__(self) -> None:
        self._held: dict[str, socket.socket] = {}

    def take(self, name: str, alternative: str) -> None:
        if name in self._held:
            return
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0jounce/{hashlib.sha256(name.encode()).hexdigest()}")
        except OSError as error:
            claim.close()
            if error.errno != errno.EADDRINUSE:
                raise
            fix = f"stop it and let it park (`pgrep -l jounce` lists what is left), {alternative}"
            raise RefusedError(f"{name}: another Jounce owns this; {fix}") from None
        self._held[name] = claim

    def release(self) -> None:
        while self._held:
            self._held.popitem()[1].close()
