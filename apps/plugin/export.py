"""Exports a fitting as an LV2 bundle, an openMHA plugin or a plain C library."""

import re
import shutil
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from adaptive_frontend.hearing.fitting import Fitting
from adaptive_frontend.io.atomic import PARTIAL_SUFFIX
from adaptive_frontend.model.speech import speech_shaped_noise
from adaptive_frontend.processing.processor import Processor

from . import descriptions
from .controls import controls
from .library import HEADER, build_library, c_string, check_tools
from .native import check_platform

USUAL_RATES = 16_000, 24_000, 32_000, 44_100, 48_000, 96_000
MAX_NAME_LENGTH = 100


def identifier_for(name: str) -> str:
    """A name for files and URIs. Names that would lose more than case and spaces get a checksum, and so stay apart."""
    plain = re.sub("[ -]", "_", name.lower())
    if re.fullmatch("[a-z][a-z0-9_]*", plain):
        return plain
    return f"{'_'.join(re.findall('[a-z0-9]+', plain)) or 'aid'}_{zlib.crc32(name.encode()):08x}"


def uri_for(name: str) -> str:
    return f"urn:adaptive-frontend:{identifier_for(name)}"


def export(
    fitting: Fitting,
    host: str,
    folder: Path,
    *,
    name: str,
    rates: Sequence[int] = USUAL_RATES,
    native: bool = False,
    mha_version: tuple[int, int] = (4, 18),
) -> Path:
    """Make the plugin's own folder inside `folder`, whole or not at all, and return it."""
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise ValueError(f"--name must be 1 to {MAX_NAME_LENGTH} printable characters")
    if not all(rule.compiled for rule in fitting.rules):
        raise ValueError("a Python-only rule cannot be exported; make it one that numba compiles")
    check_platform()
    compiler, identifier, uri = check_tools(host), identifier_for(name), uri_for(name)
    processors = [fitting.build(rate, channels=2) for rate in sorted(set(rates))]
    for processor in processors if fitting.rules else ():
        _try_rules(processor)
    layouts = ("stereo", "mono")[: 2 - fitting.ears_differ]
    defines: dict[str, int | str] = {
        "PLUGIN_NAME": c_string(name),
        "PLUGIN_URI": c_string(uri),
        "EARS_DIFFER": int(fitting.ears_differ),
        "MHA_MAJOR": mha_version[0],
        "MHA_MINOR": mha_version[1],
    }
    binary, panel = f"{'lib' * (host == 'c')}{identifier}.so", controls(processors[0])
    texts = {HEADER.name: HEADER.read_text()}
    if host == "lv2":
        texts["manifest.ttl"] = descriptions.lv2_manifest(uri, binary, layouts)
        texts["plugin.ttl"] = descriptions.lv2_plugins(uri, name, panel, layouts)
    elif host == "openmha":
        texts["example.cfg"] = descriptions.openmha_example(identifier, 48_000 if 48_000 in rates else rates[0], panel)

    target = folder / f"{identifier}.{host}"
    if target.exists() and {path.name for path in target.iterdir()} - {binary, *texts}:
        raise ValueError(f"{target} holds files that an export did not write; move them, or choose another --name")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".", folder) as temporary:
        work = Path(temporary)
        (bundle := work / "bundle").mkdir()
        shutil.move(build_library(work, compiler, host, processors, defines, native), bundle / binary)
        for file, text in texts.items():
            (bundle / file).write_text(text, encoding="utf-8")
        if target.exists():
            target.rename(work / "replaced")
        bundle.rename(target)
    return target


def _try_rules(processor: Processor) -> None:
    """A rule that fails at once should fail here, not as silence in a host."""
    processor.process(0.04 * speech_shaped_noise(4800, processor.sample_rate)[:, None].repeat(2, axis=1))
    processor.reset()
