"""Cost for each band and sample, in nanoseconds, away from the defaults, so that cliffs stand out."""

import numpy as np

import adaptive_frontend as af

from .measure import best_time, each_block, recording

N3 = af.Audiogram.standard("N3")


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


INTERFACES = {
    "`analyze`": whole(),
    "gammatone": whole(shape="gammatone"),
    "sparsest": whole(beta="sparsest"),
    "`FrontEnd`": rows,
    "Gammatone signals": signals("gammatone"),
    "Gabor signals": signals("gabor"),
    "`HearingAid`": aid,
}


def main():
    print(f"| Input | {' | '.join(INTERFACES)} |\n|---|{'---|' * len(INTERFACES)}")
    for name, samples, rate, settings in cases():
        cells = []
        for interface, prepare in INTERFACES.items():
            if "hop" in settings and (prepare is aid or "signals" in interface):
                cells.append("")
                continue
            seconds = best_time(prepare(samples, rate, settings), 1 if len(samples) > 1e7 else 5)
            cells.append(f"{1e9 * seconds / samples.size / settings.get('bands', 32 if prepare is aid else 64):.2f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
