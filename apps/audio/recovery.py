"""When to restart a duplex stream.

A busy computer can stop one though its device is fine. It can also leave sound waiting in the buffers, which adds to
the delay for good. A restart mends both.
"""

import math

BACKLOG_SECONDS = 0.03  # over the shortest round trip so far
ATTEMPTS = 5  # if so many restarts in a row bring no sound, the device has gone


class Recovery:
    def __init__(self) -> None:
        self._shortest_seconds = math.inf
        self._written = self._dropouts = 0  # at the last restart
        self._attempts = 0

    def needs_restart(self, *, running: bool, round_trip_seconds: float, written: int, dropouts: int) -> bool:
        """`written` and `dropouts` count from the first start. `round_trip_seconds` is 0 if it is not known."""
        if written > self._written:
            self._attempts = 0
        if round_trip_seconds:
            self._shortest_seconds = min(self._shortest_seconds, round_trip_seconds)
        # A device that is slow without any dropout, such as a Bluetooth one, would be as slow after a restart.
        late = dropouts > self._dropouts and round_trip_seconds > self._shortest_seconds + BACKLOG_SECONDS
        if (running and not late) or self._attempts == ATTEMPTS:
            return False
        self._written, self._dropouts = written, dropouts
        self._attempts += 1
        return True
