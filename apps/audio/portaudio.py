"""Finding devices, and surviving ones that hang."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

CLOSE_SECONDS = 0.5
_closing: list[threading.Thread] = []


class Device(NamedTuple):
    number: int
    name: str  # with its host API, where two would be alike
    inputs: int
    outputs: int
    sample_rate: int
    default_for: str


def library() -> Any:
    try:
        import sounddevice
    except OSError:
        raise OSError(
            "the PortAudio library is missing; install it (on Debian or Ubuntu: apt install libportaudio2)"
        ) from None
    except Exception as error:  # PortAudio is there, but could not start
        raise OSError(f"PortAudio could not start ({error}); check that the sound server is running") from None
    return sounddevice


@contextmanager
def opening(name: str) -> Iterator[Any]:
    """The library, with its errors turned into ones that say what to do."""
    sounddevice = library()
    try:
        yield sounddevice
    except sounddevice.PortAudioError as error:
        raise OSError(
            f"{name} could not be opened ({error}); close other programs that use it, or pick another device"
        ) from None


def list_devices() -> list[Device]:
    sounddevice = library()
    found = list(sounddevice.query_devices())
    names, devices = [each["name"] for each in found], []
    for number, each in enumerate(found):
        api = f" ({sounddevice.query_hostapis(each['hostapi'])['name']})" if names.count(each["name"]) > 1 else ""
        roles = ", ".join(role for role in ("input", "output") if sounddevice.default.device[role] == number)
        channels = each["max_input_channels"], each["max_output_channels"]
        devices.append(Device(number, each["name"] + api, *channels, round(each["default_samplerate"]), roles))
    return devices


def find_device(role: str, name: str | None = None) -> Device:
    """The "input" or "output" with this name or part of it, or else the default one."""
    usable = [each for each in list_devices() if getattr(each, f"{role}s")]
    if not usable:
        raise OSError(f"no audio {role} was found; plug one in, or start the sound server")
    if name is None:
        return next((each for each in usable if role in each.default_for), usable[0])
    matches = [each for each in usable if each.name == name] or [
        each for each in usable if name.lower() in each.name.lower()
    ]
    if len(matches) != 1:
        choices = ", ".join(each.name for each in matches or usable)
        raise OSError(f"{'more than one' if matches else 'no'} audio {role} is called {name!r}; choose from {choices}")
    return matches[0]


@cache
def compiled_callback(kernel: Any) -> Any:
    """`kernel` with the C signature that PortAudio calls."""
    import numba

    @numba.cfunc("int32(intp, intp, ulong, intp, ulong, intp)")
    def callback(source: int, target: int, frames: int, times: int, flags: int, address: int) -> int:
        return kernel(source, target, numba.int64(frames), times, numba.int64(flags), address)

    return callback


def compiled_stream(
    devices: list[Device], channels: list[int], block_seconds: float, kernel: Any, user_data: Any, *owners: Any
) -> Any:
    """An input stream, or with two `devices` a duplex one, at the input's rate, that runs `kernel` on `user_data`."""
    rate, numbers = devices[0].sample_rate, [device.number for device in devices]
    form = ("duplex", numbers, channels) if len(devices) == 2 else ("input", numbers[0], channels[0])
    with opening(" with ".join(device.name for device in devices)) as sounddevice:
        stream = sounddevice._StreamBase(
            form[0], rate, round(block_seconds * rate), *form[1:], "float32", "low", wrap_callback=None,
            callback=sounddevice._ffi.cast("PaStreamCallback*", compiled_callback(kernel).address),
            userdata=sounddevice._ffi.cast("void*", user_data.ctypes.data),
        )  # fmt: skip
    stream.memory_in_use = user_data, owners  # a stream that hangs on closing outlives its source
    return stream


def close_stream(stream: Any) -> None:
    """A stream whose device has gone may never close, so wait for it only briefly."""
    _closing.append(threading.Thread(target=stream.close, daemon=True))
    _closing[-1].start()
    _closing[-1].join(CLOSE_SECONDS)


def is_stuck() -> bool:
    return any(thread.is_alive() for thread in _closing)


def rescan() -> None:
    """PortAudio lists devices only when it starts. Every stream must be closed."""
    if is_stuck():
        raise OSError("the last device has not let go, so devices cannot be rescanned; restart the program")
    with opening("the sound system") as sounddevice:
        sounddevice._terminate()
        sounddevice._initialize()


def leave_if_stuck(code: int) -> None:
    """PortAudio's own exit handler would wait for a stuck stream for ever."""
    if is_stuck():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
