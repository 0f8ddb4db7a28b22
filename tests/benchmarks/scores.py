"""The figures of docs/scores.md. It needs `pip install --no-deps pyclarity`, and about 25 minutes of CPU."""

import adaptive_frontend as af
from adaptive_frontend.scoring.results import NAL_R

from ..conftest import SHARED
from .measure import heading, report

AUDIOGRAMS = "N2", "N3", "N4", "S2"
TALKERS = "vctk/p225/p225_003", "vctk/p226/p226_003"
# Six women and six men, three for each audiogram. Keep these and `TALKERS` out of all tuning.
NEW_TALKERS = {
    "N2": (
        "librispeech/7780/7780-274562-0000",
        "librispeech/8063/8063-274112-0000",
        "librispeech/8014/8014-112586-0000",
    ),
    "N3": (
        "librispeech/8088/8088-284756-0000",
        "librispeech/8123/8123-275193-0000",
        "librispeech/8108/8108-274318-0000",
    ),
    "N4": (
        "librispeech/8238/8238-274553-0000",
        "librispeech/8580/8580-287363-0000",
        "librispeech/8312/8312-279790-0000",
    ),
    "S2": (
        "librispeech/8629/8629-261139-0000",
        "librispeech/887/887-123289-0000",
        "librispeech/8747/8747-293952-0000",
    ),
}
BALANCED, OUR_NAL_R = "prescription=balanced", "prescription=nal-r"


def scored(talkers, audiograms, *prescriptions):
    clean = [af.read_audio(SHARED / f"audio/speech/{name}.flac", offset=1, duration=3) for name in talkers]
    babble = SHARED / "audio/noise/babble_16_talkers_mixed.flac"
    return af.score(clean, audiograms, noise=babble, sweep={"prescription": prescriptions})


def print_table(scores):
    header, *rows = scores.table()
    for cells in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(cells)} |")
    print()


def report_lead(name, scores, system, haspi, hasqi):
    ours, theirs = scores.means()[system], scores.means()[NAL_R]
    report(f"{name}: mean HASPI less pyclarity's NAL-R", ours.haspi - theirs.haspi, "", at_least=haspi)
    report(f"{name}: mean HASQI less its", ours.hasqi - theirs.hasqi, "", at_least=hasqi)


def main():
    usual = scored(TALKERS, AUDIOGRAMS, "balanced", "nal-r")
    each = [scored(talkers, audiogram, "balanced") for audiogram, talkers in NEW_TALKERS.items()]
    new = af.Scores(tuple(row for scores in each for row in scores.rows))
    print_table(usual)
    print_table(new)
    heading()
    report_lead("`balanced`", usual, BALANCED, haspi=0.07, hasqi=0)
    report_lead("`balanced`, new talkers", new, BALANCED, haspi=0.07, hasqi=0)
    report_lead("Our `nal-r`", usual, OUR_NAL_R, haspi=-0.01, hasqi=-0.01)
