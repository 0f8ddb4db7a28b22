"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

Command = Callable[..., None]
Panel = Mapping[str, tuple[Any, str]]  # each option's type and help
CURVE_NAMES = ("paper", "no-bursts", "full")

_SETTINGS: Panel = {
    "bands": (int, "Number of bands (default 64; 32 in a hearing aid)."),
    "low": (float, "Lowest centre in Hz (default 100)."),
    "high": (float, "Highest centre in Hz (default 7000, or 0.44 × the rate if that is lower)."),
    "hop": (float, "Seconds between rows, 0.001 to 0.032 (default 0.004)."),
    "q0": (float, "Q10 at and below 1 kHz (default 2)."),
    "min_bandwidth": (float, "Narrowest −10 dB bandwidth in Hz (default 125; 400 in a hearing aid)."),
    "shape": (str, "gabor (default) or gammatone."),
    "full_scale_db": (float, "dB SPL of an input with RMS 1 (default 94)."),
    "reference_db": (str, "The curve's 0 dB, in dB SPL, or max (default: measured on a recording, 76 when live)."),
    "beta": (str, "A fixed β from 0.3 to 1.6, or sparsest (default: follow the curve)."),
    "curve": (str, f"A level curve: {', '.join(CURVE_NAMES)} or a JSON file (default paper)."),
}

Channel = Annotated[int | None, typer.Option(help="Use only this channel, counted from 0.", min=0)]
Mix = Annotated[bool, typer.Option("--mix", help="Average the channels into one.")]


def chosen_channel(channel: int | None, mix: bool) -> int | str | None:
    if mix and channel is not None:
        raise ValueError("give --channel or --mix, not both")
    return "mix" if mix else channel


def read_curve(name: str) -> Any:
    from adaptive_frontend import LevelCurve

    if name in CURVE_NAMES:
        return LevelCurve.published(name)
    if not Path(name).exists():
        raise ValueError(f"--curve {name} is not a file, nor one of {', '.join(CURVE_NAMES)}")
    return LevelCurve.load(name)


def settings_keywords(given: dict[str, Any]) -> dict[str, Any]:
    for name in given.keys() & {"beta", "reference_db"}:
        try:
            given[name] = float(given[name])
        except ValueError:
            given[name] = given[name].lower()
    if "curve" in given:
        if "beta" in given:
            raise ValueError("give --beta or --curve, not both")
        given["beta"] = read_curve(given.pop("curve"))
    return given


def option_group(
    parameter: str, panels: Mapping[str, Panel], convert: Callable[[dict[str, Any]], Any]
) -> Callable[[Command], Command]:
    """Replace a command's `parameter` by the options in `panels`. It receives `convert` of those that were given."""
    options = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                kind | None, typer.Option(f"--{name}".replace("_", "-"), help=text, rich_help_panel=panel)
            ],
        )
        for panel, table in panels.items()
        for name, (kind, text) in table.items()
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            given = {each.name: value for each in options if (value := arguments.pop(each.name)) not in (None, [])}
            command(**arguments, **{parameter: convert(given)})

        own = [each for each in inspect.signature(command).parameters.values() if each.name != parameter]
        wrapper.__signature__ = inspect.Signature(own + options)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {each.name: each.annotation for each in own + options}
        return wrapper

    return decorate


def settings_options(without: tuple[str, ...]) -> Panel:
    return {name: option for name, option in _SETTINGS.items() if name not in without}


def with_settings(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Gives a command's `settings` the filterbank's keywords."""
    return option_group("settings", {"Filterbank": settings_options(without)}, settings_keywords)
