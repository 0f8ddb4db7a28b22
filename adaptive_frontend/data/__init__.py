"""The bundled speech; README.md beside this file gives its source."""

from pathlib import Path

DEMO_SPEECH = Path(__file__).with_name("speech.flac")
