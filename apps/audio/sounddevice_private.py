"""Every private name of python-sounddevice that we use. Its public classes take only callbacks written in Python."""

from typing import Any


def raw_stream(sounddevice: Any, kind: str, *, callback_address: int, user_data_address: int, **settings: Any) -> Any:
    """An "input", "output" or "duplex" stream that calls a C function. `settings` are those of `sounddevice.Stream`."""
    user_data = sounddevice._ffi.cast("void*", user_data_address)
    return sounddevice._StreamBase(kind, callback=callback_address, userdata=user_data, wrap_callback=None, **settings)


def restart(sounddevice: Any) -> None:
    sounddevice._terminate()
    sounddevice._initialize()
