"""The table of docs/scores.md. It needs `pip install --no-deps pyclarity`, and about 15 minutes of CPU."""

import adaptive_frontend as af
from adaptive_frontend.scoring.results import NAL_R

from ..conftest import SHARED
from .measure import heading, report

# `balanced` was tuned on neither these talkers nor this noise.
TALKERS = "speech/vctk/p225/p225_003.flac", "speech/vctk/p226/p226_003.flac"
BABBLE = "noise/babble_16_talkers_mixed.flac"


def main():
    scores = af.score(
        [af.read_audio(SHARED / "audio" / name, offset=1, duration=3) for name in TALKERS],
        ["N2", "N3", "N4", "S2"],
        noise={"babble": SHARED / "audio" / BABBLE},
        sweep={"prescription": ["balanced", "nal-r", "camfit"]},
    )
    header, *rows = scores.table()
    for cells in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(cells)} |")
    print()
    heading()
    means = scores.means()
    theirs, balanced, nal_r = means[NAL_R], means["prescription=balanced"], means["prescription=nal-r"]
    report("Mean HASPI, `balanced` less pyclarity's NAL-R", balanced.haspi - theirs.haspi, "", at_least=0.07)
    report("Mean HASQI, the same", balanced.hasqi - theirs.hasqi, "", at_least=0)
    report("Mean HASPI, our `nal-r` less pyclarity's", nal_r.haspi - theirs.haspi, "", at_least=-0.01)
    report("Mean HASQI, the same", nal_r.hasqi - theirs.hasqi, "", at_least=-0.01)
