"""HASPI and HASQI, by pyclarity (`pip install --no-deps pyclarity`). A few minutes on two cores."""

from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
from clarity.enhancer.nalr import NALR
from clarity.evaluator.haspi import haspi_v2
from clarity.evaluator.hasqi import hasqi_v2
from clarity.utils.audiogram import Audiogram

import adaptive_frontend as af

from .measure import heading, recording, report

RATE, FULL_SCALE_DB, SNR_DB = 24000, 94, 5
TALKERS = "speech/vctk/p225/p225_003.flac", "speech/vctk/p226/p226_003.flac"
AUDIOGRAMS, LEVELS_DB, NOISES = ("N2", "N3", "N4", "S2"), (50, 65, 80), ("quiet", "babble")
SYSTEMS = "Unaided", "pyclarity NAL-R", "Ours, β = 0.75", "Ours, adaptive", "Ours, `nal-r`"


def at_level(samples, level_db):
    return samples / samples.std() * 10 ** ((level_db - FULL_SCALE_DB) / 20)


def aligned(processor, samples):
    return processor.process_whole(samples).astype(float)


def score(case):
    name, level_db, noise, talker = case
    ours = af.Audiogram.standard(name)
    theirs = Audiogram(np.array(ours.left), np.array(ours.frequencies_hz))
    speech = recording(RATE, talker)[RATE : 4 * RATE].astype(float)
    babble = recording(RATE, "noise/babble_16_talkers_mixed.flac")[: len(speech)]
    heard = at_level(speech, level_db) + (noise == "babble") * at_level(babble, level_db - SNR_DB)
    nal_r = NALR(140, RATE)
    outputs = [
        heard,
        aligned(af.Processor(RATE), nal_r.apply(nal_r.build(theirs)[0], heard)[70 : 70 + len(heard)]),
        aligned(af.HearingAid(RATE, ours, beta=0.75), heard),
        aligned(af.HearingAid(RATE, ours), heard),
        aligned(af.HearingAid(RATE, ours, "nal-r"), heard),
    ]
    reference, scores = at_level(speech, 65), []
    for output in outputs:
        np.random.seed(0)  # noqa: NPY002 (pyclarity draws from the global generator)
        haspi = haspi_v2(reference, RATE, output, RATE, theirs, level1=FULL_SCALE_DB)[0]
        scores.append((haspi, hasqi_v2(reference, RATE, output, RATE, theirs, level1=FULL_SCALE_DB)[0]))
    return scores


def main():
    axes = AUDIOGRAMS, LEVELS_DB, NOISES, TALKERS
    with ProcessPoolExecutor() as pool:
        scores = np.reshape(list(pool.map(score, product(*axes))), (*map(len, axes), len(SYSTEMS), 2))
    groups = {
        f"{level} dB SPL, {noise}": scores[:, i, j]
        for (i, level), (j, noise) in product(enumerate(LEVELS_DB), enumerate(NOISES))
    }
    groups |= dict(zip(AUDIOGRAMS, scores, strict=True)) | {"**Mean**": scores}
    print(f"| HASPI / HASQI | {' | '.join(SYSTEMS)} |\n|---|{'---|' * len(SYSTEMS)}")
    for name, group in groups.items():
        means = group.reshape(-1, len(SYSTEMS), 2).mean(axis=0)
        print(f"| {name} | {' | '.join(f'{haspi:.3f} / {hasqi:.2f}' for haspi, hasqi in means)} |")
    print()
    heading()
    lead = scores[..., 3, 0] - scores[..., 1, 0]
    report("Mean HASPI, ours less NAL-R", lead.mean(), "", at_least=0)
    report("The same on soft speech", lead[:, 0].mean(), "", at_least=0)
