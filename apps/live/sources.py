"""Where live audio comes from. An audio callback only copies into a ring, and the reader comes when it can."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from adaptive_frontend.io.audio import AudioFile
from adaptive_frontend.limits import MAX_SAMPLE

from .portaudio import close_stream, find_device, opening

RING_SECONDS = 30
STALL_SECONDS, STARTING_SECONDS, ZEROS_SECONDS = 1.5, 3.0, 2.0
LOSS_WINDOW_SECONDS, LEAST_LOSS_SECONDS = 2.0, 0.03
MAX_FILE_SECONDS = 600
INPUT_LATENCY_SECONDS = 0.05  # room for the callback to wait for the interpreter during a redraw


class Source:
    """Mono float32 audio. One thread may `write` while another calls `read`."""

    is_device = True
    failed = False  # nothing more will come

    def __init__(self, name: str, sample_rate: int) -> None:
        self.name, self.sample_rate = name, sample_rate
        self.ring, self.written = np.zeros(RING_SECONDS * sample_rate, np.float32), np.zeros(1, np.int64)
        self.lost_seconds = 0.0
        self._stream: Any = None
        self._flagged = self._read = self._zeros = 0
        self._arrived = self._window_end = time.monotonic()
        self._least_lag = self._last_least_lag = math.inf

    @property
    def dropouts(self) -> int:
        """How often the device said that it lost audio."""
        return self._flagged

    def start(self) -> None:
        if self._stream:
            with opening(self.name):
                self._stream.start()
        self._arrived = time.monotonic() + STARTING_SECONDS

    def close(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            close_stream(stream)

    def write(self, samples: np.ndarray) -> None:
        at = int(self.written[0]) % len(self.ring)
        first = min(len(samples), len(self.ring) - at)
        self.ring[at : at + first], self.ring[: len(samples) - first] = samples[:first], samples[first:]
        self.written[0] += len(samples)

    def read(self) -> np.ndarray:
        """All that has arrived since the last call."""
        end = int(self.written[0])
        start = max(self._read, end - len(self.ring) + self.sample_rate)  # keep clear of the writer
        self.lost_seconds += (start - self._read) / self.sample_rate
        samples, self._read = self.ring.take(np.arange(start, end), mode="wrap"), end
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
        self.failed = self._read == self.written[0] and time.monotonic() > self._arrived + STALL_SECONDS
        if self.failed:
            return f"{self.name} has stopped: it was unplugged, or the sound server ended. Reconnect it and try again."
        if self.is_device and self._zeros > ZEROS_SECONDS * self.sample_rate:
            return (
                f"{self.name} gives exact zeros. Unmute it; on macOS, allow this program the microphone under "
                "System Settings, Privacy & Security."
            )
        return None


class Microphone(Source):
    """One channel of an input device, or the mix of its first two, at the device's own rate."""

    def __init__(self, name: str | None = None, channel: int | str | None = None) -> None:
        device = find_device("input", name)
        super().__init__(device.name, device.sample_rate)
        self._mix = channel == "mix"
        channels = min(device.inputs, 2) if self._mix else int(channel or 0) + 1
        if channels > device.inputs:
            raise ValueError(f"{device.name} has no channel {channel}: it has {device.inputs}, counted from 0")
        with opening(device.name) as sounddevice:
            self._stream = sounddevice.InputStream(
                device.sample_rate,
                0,
                device.number,
                channels,
                "float32",
                INPUT_LATENCY_SECONDS,
                callback=self._callback,
            )

    def _callback(self, block: np.ndarray, frames: int, times: Any, status: Any) -> None:
        self._flagged += bool(status)
        self.write(block.mean(axis=1) if self._mix else block[:, -1])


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
                device.sample_rate, 0, device.number, min(device.outputs, 2), "float32", callback=self._callback
            )
        self._played, self._heard = 0, self.samples * self._volume
        if device.sample_rate != self.sample_rate:
            from scipy.signal import resample_poly

            self._heard = resample_poly(self._heard, device.sample_rate, self.sample_rate).clip(-1, 1)

    def _callback(self, out: np.ndarray, frames: int, times: Any, status: Any) -> None:
        self._flagged += bool(status)
        out[:] = self._heard.take(np.arange(self._played, self._played + frames) % len(self._heard))[:, None]
        self._played += frames
        self._write_until(self._played * len(self.samples) // len(self._heard))

    def _write_until(self, end: int) -> None:
        self.written[0] = start = max(int(self.written[0]), end - len(self.ring))
        self.write(self.samples.take(np.arange(start, end) % len(self.samples)))

    def read(self) -> np.ndarray:
        if self._started < math.inf:
            self._write_until(int((time.monotonic() - self._started) * self.sample_rate))
        return super().read()
