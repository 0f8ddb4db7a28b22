import inspect
import re

import pytest
from adaptive_frontend_apps.audio import portaudio

from ..conftest import ROOT

CHANGED = "python-sounddevice has changed a private name that apps/audio/sounddevice_private.py uses"


def test_sounddevice_still_has_the_private_names():
    try:
        sounddevice = portaudio.library()
    except OSError as error:
        pytest.skip(str(error))
    for name in "_StreamBase", "_ffi", "_terminate", "_initialize":
        assert hasattr(sounddevice, name), f"{CHANGED}: {name}"
    for name in "kind", "callback", "userdata", "wrap_callback", "extra_settings":
        assert name in inspect.signature(sounddevice._StreamBase).parameters, f"{CHANGED}: _StreamBase({name}=)"


def test_no_other_module_uses_them():
    users = [path.name for path in (ROOT / "apps").rglob("*.py") if re.search(rb"sounddevice\._", path.read_bytes())]
    assert users == ["sounddevice_private.py"]
