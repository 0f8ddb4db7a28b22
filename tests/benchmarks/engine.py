"""The library against the yardstick and its peers."""

import librosa
import numpy as np
from gammatone.gtgram import gtgram
from scipy.signal import sosfilt

import adaptive_frontend as af

from .measure import (
    SECONDS,
    against_yardstick,
    best_time,
    each_block,
    heading,
    recording,
    report,
    yardstick,
    yardstick_filters,
)


def at_rate(rate):
    samples, frame = recording(rate), rate * 16 // 1000
    report(f"Yardstick, {rate / 1000:g} kHz", SECONDS / yardstick(rate), "× real time")
    against_yardstick("`gammatone.gtgram`", rate, lambda: gtgram(samples, rate, 0.008, 0.004, 64, 100), repeats=2)
    mel = {"sr": rate, "n_mels": 64, "n_fft": 512 if rate == 16000 else 1024, "hop_length": frame}
    against_yardstick(
        "librosa mel, 16 ms hop", rate, lambda: librosa.feature.melspectrogram(y=samples, **mel), repeats=25
    )
    against_yardstick("`analyze`", rate, lambda: af.analyze(samples, rate), 18, repeats=25)
    against_yardstick("`analyze`, gammatone", rate, lambda: af.analyze(samples, rate, shape="gammatone"))
    against_yardstick("`analyze`, sparsest", rate, lambda: af.analyze(samples, rate, beta="sparsest"), 1)
    against_yardstick("`FrontEnd`, 16 ms blocks", rate, each_block(af.FrontEnd(rate).process, samples, frame), 4)

    filters, state = yardstick_filters(rate), np.zeros((4, 2))
    theirs = each_block(
        lambda block: [sosfilt(sos, block, zi=state) for sos in filters],
        samples[: rate // 5].astype(float),
        rate // 1000,
    )
    ours = each_block(af.FrontEnd(rate).process, samples[: rate // 5], rate // 1000)
    report(
        f"`FrontEnd`, 1 ms blocks, {rate / 1000:g} kHz",
        best_time(theirs, 2) / best_time(ours, 25),
        at_least=100,
        note="same blocks",
    )

    out = np.empty((frame, 64), np.complex64)
    for shape, target in ("gammatone", 6), ("gabor", None):
        stream = af.SubbandStream(rate, shape=shape)
        work = each_block(lambda block, stream=stream: stream.process(block, out), samples, frame)
        against_yardstick(f"`SubbandStream`, {shape}, 16 ms blocks", rate, work, target)


def main():
    heading()
    for rate in 16000, 48000:
        at_rate(rate)
