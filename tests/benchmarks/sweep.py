"""Cost for each band and sample, in nanoseconds, away from the defaults, so that cliffs stand out."""

import tempfile
from pathlib import Path

import numpy as np
import soundfile
from adaptive_frontend_apps.live.history import History
from adaptive_frontend_apps.plugin.export import export

import adaptive_frontend as af
from adaptive_frontend.corpus.convert import convert
from adaptive_frontend.hearing.fitting import Fitting
from adaptive_frontend.io.audio import AudioFile
from adaptive_frontend.io.samples import as_float32

from .hearing import N3
from .measure import best_time, each_block, recording
from .plugin import c_process

FOLDER = tempfile.TemporaryDirectory()


def cases():
    speech = recording(16000)
    yield "16 kHz, defaults", speech, 16000, {}
    for rate in 8000, 22050, 44100, 96000:
        yield f"{rate / 1000:g} kHz", recording(rate), rate, {}
    for bands in 20, 50, 200:
        yield f"{bands} bands", speech, 16000, {"bands": bands}
    for hop in 1, 32:
        yield f"{hop} ms hop", speech, 16000, {"hop": hop / 1000}
    yield "Stereo", np.stack([speech, speech[::-1]], 1), 16000, {}
    yield "int16", (speech * 32767).astype(np.int16), 16000, {}
    yield "float64", speech.astype(float), 16000, {}
    yield "0.2 s", speech[16000:19200], 16000, {}
    yield "An hour", np.tile(speech, 360), 16000, {}
    yield "Silence", np.zeros_like(speech), 16000, {}
    yield "Music", recording(16000, "music/brahms_hungarian_dance_5.flac"), 16000, {}
    yield "Noise", recording(16000, "noise/kitchen_doing_the_dishes.flac"), 16000, {}


def signals(shape):
    def prepare(samples, rate, settings):
        stream, size = af.SubbandStream(rate, shape=shape, **settings), rate * 16 // 1000
        out = np.empty((size, *samples.shape[1:], stream.settings.bands), np.complex64)
        return each_block(lambda block: stream.process(block, out), samples, size)

    return prepare


def whole(**fixed):
    return lambda samples, rate, settings: lambda: af.analyze(samples, rate, **settings, **fixed)


def rows(samples, rate, settings):
    return each_block(af.FrontEnd(rate, **settings).process, samples, rate * 16 // 1000)


def aid(samples, rate, settings):
    process = af.HearingAid(rate, N3, **settings).process
    return lambda: process(samples)


def files(samples, rate, settings):
    """What `adaptive-frontend analyze` does for each file of a corpus, from WAV to .npz."""
    folder = Path(FOLDER.name)
    soundfile.write(folder / "a.wav", samples, rate, {"i": "PCM_16", "f": "FLOAT"}[samples.dtype.kind])
    return lambda: convert(AudioFile(folder / "a.wav"), folder / "a.npz", af.Settings(**settings))


def window(samples, rate, settings):
    """The live window's two banks."""
    history = History(rate, {"bands": 64} | settings, 0.75, sparsest=False)
    return each_block(
        history.add, as_float32(samples.reshape(len(samples), -1)[:, :1], "", rate)[:, 0], rate * 16 // 1000
    )


def plugin(samples, rate, settings):
    name = f"aid {rate} {settings.get('bands')}"
    folder = export(Fitting(N3, keywords=settings), "c", Path(FOLDER.name), name=name, rates=[rate])
    return c_process(next(folder.glob("*.so")), as_float32(samples.reshape(len(samples), -1), "", rate), rate)


INTERFACES = {
    "`analyze`": whole(),
    "gammatone": whole(shape="gammatone"),
    "sparsest": whole(beta="sparsest"),
    "Files": files,
    "`FrontEnd`": rows,
    "Gammatone signals": signals("gammatone"),
    "Gabor signals": signals("gabor"),
    "Window": window,
    "`HearingAid`": aid,
    "Plugin": plugin,
}


def main():
    print(f"| Input | {' | '.join(INTERFACES)} |\n|---|{'---|' * len(INTERFACES)}")
    for name, samples, rate, settings in cases():
        cells = []
        for interface, prepare in INTERFACES.items():
            if ("hop" in settings and (prepare in (aid, plugin, window) or "signals" in interface)) or (
                prepare is window and samples.ndim > 1
            ):
                cells.append("")
                continue
            seconds = best_time(prepare(samples, rate, settings), 1 if len(samples) > 1e7 else 5)
            cells.append(
                f"{1e9 * seconds / samples.size / settings.get('bands', 32 if prepare in (aid, plugin) else 64):.2f}"
            )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
