"""Errors and warnings as users should read them."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "there is not enough memory for this"
    return str(error) if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {error}"


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and (message := record.getMessage()) not in self.messages:
            self.messages.append(message)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """The warnings that the library logs in this thread. A worker sends them home, since nobody reads its log."""
    logger, collector = logging.getLogger("adaptive_frontend"), _Collector()
    logger.addHandler(collector)
    try:
        yield collector.messages
    finally:
        logger.removeHandler(collector)
