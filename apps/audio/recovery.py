"""When to restart a duplex stream.

A busy computer can stop one though its device is fine. It can also leave sound waiting in the buffers, which adds to
the delay for good, and not always with a dropout to show for it. A restart mends both.
"""

BACKLOG_SECONDS = 0.03  # over the round trip that the stream states
STOPPED_ATTEMPTS = 5  # if so many restarts in a row bring no sound, the device has gone
# A device may just be slow, as Bluetooth is. So each restart that leaves it late puts the next off so much longer.
FIRST_WAIT_SECONDS, LONGER = 0.5, 4
PROMPT_SECONDS = 5.0  # a restart has worked if the stream is still prompt so long after it


class Recovery:
    def __init__(self, stated_round_trip_seconds: float) -> None:
        self._longest_seconds = stated_round_trip_seconds + BACKLOG_SECONDS
        self._heard_seconds, self._dropouts = 0.0, 0  # at the last restart
        self._stopped_attempts, self._wait_seconds = 0, 0.0

    def needs_restart(self, *, running: bool, round_trip_seconds: float, heard_seconds: float, dropouts: int) -> bool:
        """`heard_seconds` and `dropouts` count from the first start. `round_trip_seconds` is 0 if it is not known."""
        late = round_trip_seconds > self._longest_seconds
        since_seconds = heard_seconds - self._heard_seconds
        if since_seconds:
            self._stopped_attempts = 0
        if since_seconds > PROMPT_SECONDS and not late:
            self._wait_seconds = 0.0

        has_waited = since_seconds >= self._wait_seconds
        if running:
            needed = late and (has_waited or dropouts > self._dropouts)
        else:
            needed = self._stopped_attempts < STOPPED_ATTEMPTS
        if not needed:
            return False

        if not running:
            self._stopped_attempts += 1
        elif has_waited:
            self._wait_seconds = max(LONGER * self._wait_seconds, FIRST_WAIT_SECONDS)
        self._heard_seconds, self._dropouts = heard_seconds, dropouts
        return True
