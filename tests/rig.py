"""A private PulseAudio server with no sound card, and a private X server."""

import atexit
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest


def require(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class SoundServer:
    """What is played into the sink `room` is the microphone. Programs' output goes to the sink `ears`."""

    def __init__(self, folder):
        self._folder, self._process = Path(folder), None
        self.environment = {"PULSE_SERVER": f"unix:{folder}/socket"}

    def start(self):
        sink = "module-null-sink sink_name={} format=float32le rate=48000 channels={} norewinds=1"
        modules = [
            f"module-native-protocol-unix socket={self._folder}/socket auth-anonymous=1",
            sink.format("ears", 2),
            sink.format("room", 1),
        ]
        private = dict.fromkeys(["HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"], str(self._folder))
        self._process = subprocess.Popen(
            [
                "pulseaudio",
                "-n",
                "--exit-idle-time=-1",
                "--use-pid-file=no",
                *(f"--load={module}" for module in modules),
            ],
            env=os.environ | private,
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + 20
        while self.run("pactl", "set-default-source", "room.monitor", stderr=subprocess.DEVNULL).wait():
            assert time.monotonic() < deadline, "PulseAudio did not start"
            time.sleep(0.05)
        self.run("pactl", "set-default-sink", "ears").wait()

    def plug_in(self, name):
        """Add a microphone in the room, which becomes the default."""
        settings = "master=room.monitor", f"source_name={name}", f"source_properties=device.description={name}"
        self.run("pactl", "load-module", "module-remap-source", *settings, stdout=subprocess.DEVNULL).wait()
        self.run("pactl", "set-default-source", name).wait()

    def kill(self):
        self._process.kill()
        self._process.wait()

    def run(self, *command, **options):
        return subprocess.Popen(command, env=os.environ | self.environment, **options)

    def say(self, samples):
        """Play float samples at 48 kHz to the microphone."""
        samples.astype("<f4").tofile(path := self._folder / f"{time.monotonic_ns()}.raw")
        return self.run(
            "paplay", "-d", "room", "--raw", "--format=float32le", "--rate=48000", "--channels=1", str(path)
        )

    @contextmanager
    def overhear(self, path):
        """Record the output, as stereo float32."""
        with path.open("wb") as file:
            recorder = self.run(
                "parec", "-d", "ears.monitor", "--format=float32le", "--rate=48000", "--latency-msec=20", stdout=file
            )
            try:
                yield
            finally:
                recorder.terminate()
                recorder.wait()


@contextmanager
def sound_server():
    require("pulseaudio", "pactl", "paplay", "parec")
    with tempfile.TemporaryDirectory() as folder:  # short, because a socket's path has to be
        server = SoundServer(folder)
        server.start()
        try:
            yield server
        finally:
            server.kill()


def start_x_server(size="1366x768"):
    """Returns its DISPLAY."""
    require("Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    atexit.register(server.terminate)  # Qt would end this process if its display went sooner
    return f":{server.stdout.readline().strip()}"
