"""The human ear and the other tunings against the yardstick."""

import numpy as np

import adaptive_frontend as af

from .measure import against_yardstick, each_block, heading, recording


def at_rate(rate):
    samples, frame = recording(rate), rate * 16 // 1000
    impaired = {"tuning": "human", "audiogram": af.Audiogram.standard("N3"), "outer_ear": True}
    for name, settings, target in [
        ("human", {"tuning": "human"}, 4),
        ("human, N3 and outer ear", impaired, 4),
        ("erb", {"tuning": "erb"}, None),
        ("a function", {"tuning": lambda frequency_hz, level_db: 100 + frequency_hz / 6 + level_db}, None),
    ]:
        against_yardstick(
            f"`analyze`, {name}", rate, lambda s=settings: af.analyze(samples, rate, **s), target, repeats=15
        )

    rows = each_block(af.FrontEnd(rate, tuning="human").process, samples, frame)
    against_yardstick("`FrontEnd`, human, 16 ms blocks", rate, rows, 4)
    stream, out = af.SubbandStream(rate, tuning="human"), np.empty((frame, 64), np.complex64)
    signals = each_block(lambda block: stream.process(block, out), samples, frame)
    against_yardstick("`SubbandStream`, human, 16 ms blocks", rate, signals, 4)


def main():
    heading()
    for rate in 16000, 48000:
        at_rate(rate)
