"""The options that describe a hearing aid, for `aid` and `export-plugin`."""

import runpy
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import typer

from .options import Command, Panel, option_group, settings_keywords, settings_options

_FILTERBANK = settings_options(without=("hop", "shape"))
_OPTIONS: Panel = {
    "audiogram": (str, "N1 to N7, S1 to S3, a CSV file, or Clarity's listeners.json."),
    "listener": (str, "Whose audiogram in listeners.json."),
    "prescription": (str, "camfit (default), camfit-linear, nal-r, half-gain, fig6, or a CSV gain table."),
    "rule": (list[str], "FILE.py:NAME of a gain rule, whose gains add to the prescription's. May be repeated."),
    "python_rule": (bool, "Run the rules in Python instead of compiling them. Files only."),
    "ear": (str, "Fit left or right for every channel."),
    "linked": (bool, "Give both ears the levels, β and limiting of the louder."),
    "attack": (float, "Seconds, as ANSI S3.22 measures it (default 0.005)."),
    "release": (float, "Seconds (default 0.05)."),
    "expansion_db": (str, "Withdraw gain from sound softer than speech at this dB SPL (default 35), or off."),
    "delay": (float, "The whole algorithmic delay in seconds, 0.002 to 0.01 (default 0.004)."),
    "max_output_db": (float, "The limiter's ceiling, dB SPL peak (default 110)."),
}


def load_rule(reference: str, compiled: bool) -> tuple[Path, Any]:
    from adaptive_frontend import GainRule

    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise ValueError(f"--rule must be FILE.py:NAME, not {reference}")
    path = Path(file)
    path.stat()
    sys.path.append(str(path.parent))  # as when the file is run, it may import its neighbours
    try:
        names = runpy.run_path(file, run_name=path.stem)
    except Exception as error:
        raise ValueError(f"{file} failed to load: {type(error).__name__}: {error}") from None
    if name not in names:
        raise ValueError(f"{file} defines no {name}")
    rule = names[name] if isinstance(names[name], GainRule) else GainRule(names[name])
    return path, replace(rule, compiled=rule.compiled and compiled)


def _fitting(given: dict[str, Any]) -> Any:
    from adaptive_frontend import Audiogram, GainTable
    from adaptive_frontend.hearing.fitting import Fitting
    from adaptive_frontend.hearing.prescriptions import NAMES
    from adaptive_frontend.model.audiogram import EARS, STANDARD

    def file(option: str, names: Any) -> Path:
        if not (path := Path(given[option])).exists():
            raise ValueError(f"--{option} {path} is not a file, nor one of {', '.join(names)}")
        sources.append(path)
        return path

    settings = settings_keywords({name: given[name] for name in given.keys() & _FILTERBANK})
    loaded = [load_rule(reference, not given.get("python_rule")) for reference in given.get("rule", [])]
    sources, audiogram = [path for path, _ in loaded], None
    if "audiogram" in given:
        if given["audiogram"].upper() in STANDARD:
            audiogram = Audiogram.standard(given["audiogram"])
        else:
            audiogram = Audiogram.load(file("audiogram", STANDARD), given.get("listener"))
        for ear in EARS:
            if not any(getattr(audiogram, ear)):
                typer.echo(f"The audiogram shows no loss in the {ear} ear, so that ear is left unaided.", err=True)
    aid = {name: given[name] for name in given.keys() & {"attack", "release"}}
    aid |= {name: given[name].lower() for name in given.keys() & {"ear", "prescription", "expansion_db"}}
    if aid.get("prescription", "camfit") not in NAMES:
        aid["prescription"] = GainTable.load(file("prescription", NAMES))
    elif not audiogram and (aid or not loaded):
        raise ValueError("give --audiogram (N3, say), a gain table as --prescription, or --rule alone")
    if "expansion_db" in aid:
        try:
            aid["expansion_db"] = None if aid["expansion_db"] == "off" else float(aid["expansion_db"])
        except ValueError:
            raise ValueError("--expansion-db must be a level in dB SPL, or off") from None
    keywords = settings | {name: given[name] for name in given.keys() & {"linked", "delay", "max_output_db"}}
    return Fitting(audiogram, tuple(rule for _, rule in loaded), aid, keywords, tuple(sources))


def with_fitting(command: Command) -> Command:
    """Gives a command's `fitting` a `Fitting`."""
    return option_group("fitting", {"Fitting": _OPTIONS, "Filterbank": _FILTERBANK}, _fitting)(command)
