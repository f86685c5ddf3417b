"""Judge a rider's dose while the ride goes on."""

import time

from jounce.core.errors import RefusedError
from jounce.rt.rig import DoseLimits
from jounce.rt.service.riders import Exposure, Ledger
from jounce.rt.tally import Tally


class DoseWatch:
    def __init__(self, limits: DoseLimits, ledger: Ledger, rider: str | None) -> None:
        """Refuse a rider who has had enough. One with no name starts from nothing."""
        try:
            self._earlier = ledger.recent(rider, time.time()) if rider else Exposure()
        except OSError as error:
            raise RefusedError(f"the rider's dose is not known: {error}") from None
        self.exposure, self._limits = self._earlier, limits
        self._warned: set[str] = set()
        if reached := self.beyond("limit"):
            raise RefusedError(f"{rider} has had a day's dose: {'; '.join(reached)}")

    def update(self, tally: Tally) -> list[str]:
        """Return the warnings that are new."""
        self.exposure = self._earlier.plus(Exposure.of(tally.now))
        warnings = self.exposure.beyond(self._limits, "action")
        new = [words for name, words in warnings.items() if name not in self._warned]
        self._warned |= set(warnings)
        return new

    def beyond(self, level: str) -> list[str]:
        return list(self.exposure.beyond(self._limits, level).values())
