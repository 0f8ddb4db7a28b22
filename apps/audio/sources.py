"""Where live audio comes from. An audio callback only copies into a ring, and the reader comes when it can."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from adaptive_frontend.checks import MAX_SAMPLE
from adaptive_frontend.io.audio import AudioFile
from adaptive_frontend.kernels.capture import FLAGGED, WRITTEN, Ring, capture
from adaptive_frontend.kernels.packing import pack

from .portaudio import close_stream, compiled_stream, find_device, opening

RING_SECONDS = 30
STALL_SECONDS, STARTING_SECONDS, ZEROS_SECONDS = 1.5, 3.0, 2.0
LOSS_WINDOW_SECONDS, LEAST_LOSS_SECONDS = 2.0, 0.03
MAX_FILE_SECONDS = 600
BLOCK_SECONDS = 0.004  # short, to keep the picture prompt
PLAYBACK_BUFFER_SECONDS = 0.04  # its callback is Python, and may have to wait for the interpreter


def new_ring(size: int) -> Ring:
    return Ring(1, 0, np.zeros(size, np.float32), np.zeros(2, np.int64))


class Source:
    """Mono float32 audio. One thread may `write` while another calls `read`."""

    is_device = True
    failed = False  # nothing more will come

    def __init__(self, name: str, sample_rate: int) -> None:
        self.name, self.sample_rate = name, sample_rate
        self.ring = new_ring(RING_SECONDS * sample_rate)
        self.lost_seconds = 0.0
        self._stream: Any = None
        self._read = self._zeros = 0
        self._arrived = self._window_end = time.monotonic()
        self._least_lag = self._last_least_lag = math.inf

    @property
    def dropouts(self) -> int:
        """How often the device said that it lost audio."""
        return int(self.ring.counts[FLAGGED])

    def start(self) -> None:
        if self._stream:
            with opening(self.name):
                self._stream.start()
        self._arrived = time.monotonic() + STARTING_SECONDS

    def close(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            close_stream(stream)

    @property
    def written(self) -> int:
        return int(self.ring.counts[WRITTEN])

    def write(self, samples: np.ndarray) -> None:
        self.ring.samples[np.arange(self.written, self.written + len(samples)) % len(self.ring.samples)] = samples
        self.ring.counts[WRITTEN] += len(samples)

    def read(self) -> np.ndarray:
        """All that has arrived since the last call."""
        end, ring = self.written, self.ring.samples
        start = max(self._read, end - len(ring) + self.sample_rate)  # keep clear of the writer
        self.lost_seconds += (start - self._read) / self.sample_rate
        samples, self._read = ring[np.arange(start, end) % len(ring)], end
        samples[~(np.abs(samples) < MAX_SAMPLE / 1e3)] = 0
        if len(samples):
            self._arrived = time.monotonic()
            self._zeros = 0 if samples.any() else self._zeros + len(samples)
            self._count_missing(end)
        return samples

    def _count_missing(self, delivered: int) -> None:
        """Devices understate their losses. One shows as a lasting step in how far the samples lag the clock."""
        self._least_lag = min(self._least_lag, self._arrived - delivered / self.sample_rate)
        if self._arrived > self._window_end + LOSS_WINDOW_SECONDS:
            self._window_end = self._arrived
            if self._least_lag - self._last_least_lag > LEAST_LOSS_SECONDS:
                self.lost_seconds += self._least_lag - self._last_least_lag
            self._last_least_lag, self._least_lag = self._least_lag, math.inf

    def problem(self) -> str | None:
        """What is wrong and how to mend it, as of the last `read`."""
        self.failed = self._read == self.written and time.monotonic() > self._arrived + STALL_SECONDS
        if self.failed:
            return f"“{self.name}” has stopped: the device or the sound server has gone. Reconnect it."
        if self.is_device and self._zeros > ZEROS_SECONDS * self.sample_rate:
            return (
                f"The input “{self.name}” gives exact zeros. Unmute it; on macOS, allow this program the "
                "microphone under System Settings, Privacy & Security."
            )
        return None


class Microphone(Source):
    """One channel of an input device, or the mix of its first two, at the device's own rate."""

    def __init__(self, name: str | None = None, channel: int | str | None = None) -> None:
        device = find_device("input", name)
        super().__init__(device.name, device.sample_rate)
        first, channels = (0, min(device.inputs, 2)) if channel == "mix" else (int(channel or 0), int(channel or 0) + 1)
        if channels > device.inputs:
            raise ValueError(f"{device.name} has no channel {channel}: it has {device.inputs}, counted from 0")
        block, self.ring = pack(self.ring._replace(channels=channels, first_channel=first))
        self._stream = compiled_stream([device], [channels], BLOCK_SECONDS, capture, block)


class Playback(Source):
    """A recording in a loop: audible if there is an output, and paced by the clock if not."""

    is_device = False

    def __init__(self, path: Path, channel: int | str | None = None) -> None:
        audio, blocks = AudioFile(path, channel=channel or 0), []
        self.note = " (channel 0)" if audio.file_channels > 1 and channel is None else ""
        for block in audio.blocks():
            blocks.append(block[:, 0])
            if sum(map(len, blocks)) > MAX_FILE_SECONDS * audio.sample_rate:
                self.note += f" (first {MAX_FILE_SECONDS // 60} minutes)"
                break
        self.samples = np.concatenate(blocks)[: MAX_FILE_SECONDS * audio.sample_rate]
        super().__init__(path.name, audio.sample_rate)
        self.path = path
        self._volume = 1 / max(1.0, float(np.abs(self.samples).max()))  # a float file may pass full scale
        self._started = math.inf

    def start(self) -> None:
        try:
            self._open_output()
            super().start()
        except OSError:
            self.close()
            self.note += " (silent: no usable output)"
            self._started = time.monotonic()

    def _open_output(self) -> None:
        device = find_device("output")
        with opening(device.name) as sounddevice:
            self._stream = sounddevice.OutputStream(
                device.sample_rate,
                round(BLOCK_SECONDS * device.sample_rate),
                device.number,
                min(device.outputs, 2),
                "float32",
                PLAYBACK_BUFFER_SECONDS,
                callback=self._callback,
            )
        self._played, self._heard = 0, self.samples * self._volume
        if device.sample_rate != self.sample_rate:
            from scipy.signal import resample_poly

            self._heard = resample_poly(self._heard, device.sample_rate, self.sample_rate).clip(-1, 1)

    def _callback(self, out: np.ndarray, frames: int, times: Any, status: Any) -> None:
        self.ring.counts[FLAGGED] += bool(status)
        out[:] = self._heard.take(np.arange(self._played, self._played + frames) % len(self._heard))[:, None]
        self._played += frames
        self._write_until(self._played * len(self.samples) // len(self._heard))

    def _write_until(self, end: int) -> None:
        self.ring.counts[WRITTEN] = start = max(self.written, end - len(self.ring.samples))
        self.write(self.samples.take(np.arange(start, end) % len(self.samples)))

    def read(self) -> np.ndarray:
        if self._started < math.inf:
            self._write_until(int((time.monotonic() - self._started) * self.sample_rate))
        return super().read()
