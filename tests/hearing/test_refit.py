"""Changing the fitting of a running aid."""

import threading

import numpy as np
import pytest

import adaptive_frontend as af

from ..conftest import tone
from .sounds import level_db

N1, N5 = af.Audiogram.standard("N1"), af.Audiogram.standard("N5")
SOUND = tone(2000, 16000, 1, 55)  # whole cycles, so it can be repeated


def envelope_db(sound):
    return level_db(sound.reshape(-1, 16).T)


@pytest.mark.parametrize(("old", "new"), [(N1, N5), (N5, N1)])
def test_the_level_glides_to_that_of_a_new_aid(old, new):
    aid = af.HearingAid(16000, old)
    before = aid.process(SOUND)[-1600:]
    aid.refit(new)
    levels_db = envelope_db(np.r_[before, aid.process(SOUND)])
    ends_db = levels_db[0], envelope_db(af.HearingAid(16000, new).process(SOUND))[-1]
    assert abs(ends_db[0] - ends_db[1]) > 25
    assert levels_db[-1] == pytest.approx(ends_db[1], abs=0.1)
    assert min(ends_db) - 0.5 < levels_db.min() < levels_db.max() < max(ends_db) + 0.5
    assert -1.5 < np.diff(levels_db).min() < np.diff(levels_db).max() < 0.2


def test_after_a_reset_it_is_the_new_aid(speech):
    aid = af.HearingAid(16000, N1, "camfit", high=7000)
    aid.process(speech)
    aid.refit(N5, "balanced")
    assert (aid.audiogram, aid.prescription) == (N5, "balanced")
    np.testing.assert_array_equal(aid.process_whole(speech), af.HearingAid(16000, N5, high=7000).process_whole(speech))


def test_refits_from_another_thread_never_make_the_level_jump():
    aid, done, parts = af.HearingAid(16000, N1, "half-gain"), threading.Event(), []
    aid.process(SOUND)

    def refit_to_and_fro():
        for audiogram in [N5, N1] * 10 + [N5]:
            aid.refit(audiogram)
        done.set()

    threading.Thread(target=refit_to_and_fro).start()
    while not done.wait(0.0002):
        parts.append(aid.process(SOUND[:32]))
    levels_db = envelope_db(np.concatenate([*parts, aid.process(SOUND)]))
    assert -1.5 < np.diff(levels_db).min() < np.diff(levels_db).max() < 0.2
    assert levels_db[-1] == pytest.approx(55 + 40, abs=0.5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"prescription": "nal-nl2"}, "balanced"), ({"audiogram": af.Audiogram([1000], [20], [60])}, "ears differ")],
)
def test_a_refused_refit_changes_nothing(change, cause):
    aid, untouched = af.HearingAid(16000, N1), af.HearingAid(16000, N1)
    aid.process(SOUND), untouched.process(SOUND)
    with pytest.raises(ValueError, match=cause):
        aid.refit(**change)
    np.testing.assert_array_equal(aid.process(SOUND), untouched.process(SOUND))
