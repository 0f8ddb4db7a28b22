from types import SimpleNamespace

import numpy as np
import pytest
from adaptive_frontend_apps.live.refitting import refit_gently

import adaptive_frontend as af
from adaptive_frontend.hearing.targets import Targets


@pytest.mark.parametrize("prescription", ["balanced", "nal-r"])
@pytest.mark.parametrize("to", ["N5", "S3"])
def test_the_volume_takes_back_what_a_greater_loss_adds_to_real_speech(speech, prescription, to):
    old, new = (Targets(af.Audiogram.standard(name), prescription) for name in ("N1", to))
    aid, duplex = af.HearingAid(16000, old.audiogram, prescription), SimpleNamespace(volume_db=0.0, muted=False)
    speech = np.tile(speech / speech.std() * 10 ** ((60 - 94) / 20), 2)

    def level_db():
        return 20 * np.log10(aid.process(speech)[len(speech) // 2 :].std()) + duplex.volume_db

    before_db = level_db()
    assert "louder" in refit_gently(duplex, aid, old, new)
    assert -12 < level_db() - before_db < 3
    assert not duplex.muted


def test_a_rise_that_the_volume_cannot_take_back_mutes():
    old, new = (Targets(af.Audiogram.standard(name)) for name in ("N1", "N7"))
    duplex = SimpleNamespace(volume_db=-50.0, muted=False)
    assert "Muted" in refit_gently(duplex, af.HearingAid(16000, old.audiogram), old, new)
    assert duplex.muted
