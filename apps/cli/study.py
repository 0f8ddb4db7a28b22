"""The `study` commands. Each prints a table, and writes it as CSV beside a figure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from .options import Channel, Mix, chosen_channel, with_settings
from .terminal import print_table, progress

app = typer.Typer(no_args_is_help=True, help="The papers' measures, on your own recordings.")

Inputs = Annotated[
    list[Path], typer.Argument(metavar="CORPUS...", help="Folders or files, with a folder for each talker.")
]
Out = Annotated[Path, typer.Option("--out", "-o", help="The figure (.png, .pdf or .svg); a .csv goes beside it.")]
BetaRange = Annotated[tuple[float, float], typer.Option(help="The lowest and highest β that are tried.")]
Strategy = Annotated[str, typer.Option(help="Weights by frequency: A flat, B +5 dB an octave, C +2.5.")]
Seed = Annotated[int, typer.Option(min=0, help="For the dictionaries and all sampling.")]
_ESTIMATE_COLUMNS = "beta", "low", "high", "h", "contrast", "slices", "at_edge"
_SKIPPED_SHOWN = 5
_WIDE_RANGE = 0.3, 1.6  # the paper stops at 1.2, where β* of much recorded speech would be cut off


def _prepare(figure: Path) -> None:
    """Refuse a bad name before the work, not after it."""
    from adaptive_frontend.io.figures import figure_format

    figure_format(figure)
    figure.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def _reading(inputs: list[Path], channel: int | None, mix: bool, figure: Path) -> Iterator[Any]:
    from adaptive_frontend.study import Corpus

    _prepare(figure)
    with progress("Reading") as show:
        corpus = Corpus(*inputs, channel=chosen_channel(channel, mix), on_progress=show)
        try:
            yield corpus
        finally:
            for reason in list(corpus.skipped.values())[:_SKIPPED_SHOWN]:
                typer.echo(f"Skipped: {reason}", err=True)
            if corpus.skipped:
                typer.echo(f"{len(corpus.skipped)} of {len(corpus.files)} files were skipped.", err=True)


def _publish(header: Sequence[str], rows: list[Any], figure: Any, out: Path, shown: int | None = None) -> None:
    from adaptive_frontend.io.figures import save_figure
    from adaptive_frontend.io.tables import write_table

    print_table(header, rows[:shown])
    if "at_edge" in header and (edges := sum(row[-1] is True for row in rows[:shown])):
        typer.echo(f"β* lies at the edge of the range in {edges} row(s), so it may lie beyond; see --beta-range.")
    write_table(out.with_suffix(".csv"), header, rows)
    save_figure(figure, out)
    typer.echo(f"Wrote {out} and {out.with_suffix('.csv')}")


@app.command()
def fit_curve(
    inputs: Inputs,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The curve, for --curve; a .png and a .csv go beside it.")
    ] = Path("curve.json"),
    slices: Annotated[int, typer.Option(help="Frames sampled from each 5 dB bin.")] = 2500,
    beta_range: BetaRange = _WIDE_RANGE,
    strategy: Strategy = "C",
    seed: Seed = 0,
    channel: Channel = None,
    mix: Mix = False,
) -> None:
    """Fit a level curve: the sparsest β in each 5 dB bin."""
    from adaptive_frontend import study
    from adaptive_frontend.study.plots import plot_fit

    if out.suffix.lower() != ".json":
        raise ValueError(f"{out} must end in .json")
    dictionaries = study.Dictionaries(beta_range, strategy.upper(), seed)
    with _reading(inputs, channel, mix, out.with_suffix(".png")) as corpus:
        fit = study.fit_curve(corpus, dictionaries, slices=slices)
    fit.curve.save(out)
    rows = [(kind, level, *estimate) for kind, bins in fit.bins.items() for level, estimate in bins.items()]
    _publish(
        ("frames", "level_db", *_ESTIMATE_COLUMNS), rows, plot_fit(fit, dictionaries.betas), out.with_suffix(".png")
    )
    typer.echo(f"Use it with --curve {out}")


@app.command()
def phones(
    inputs: Inputs,
    out: Out = Path("phones.png"),
    steps: Annotated[str | None, typer.Option(help='Phones to follow over eight steps, such as "t s aa".')] = None,
    beta_range: BetaRange = _WIDE_RANGE,
    strategy: Strategy = "C",
    seed: Seed = 0,
    channel: Channel = None,
    mix: Mix = False,
) -> None:
    """β* and h for each phone and class, from .PHN, .TextGrid or .lab labels."""
    from adaptive_frontend import study
    from adaptive_frontend.study.phones import STEP_PHONES
    from adaptive_frontend.study.plots import plot_phones

    dictionaries = study.Dictionaries(beta_range, strategy.upper(), seed)
    with _reading(inputs, channel, mix, out) as corpus:
        result = study.study_phones(corpus, dictionaries, steps_for=_words(steps) if steps else STEP_PHONES)
    rows = [("class", name, *each) for name, each in result.classes.items()]
    rows += [("phone", name, *each) for name, each in result.phones.items()]
    by_step = [(f"step {i}", name, *each) for name, course in result.steps.items() for i, each in enumerate(course, 1)]
    _publish(("kind", "name", *_ESTIMATE_COLUMNS), rows + by_step, plot_phones(result), out, shown=len(rows))


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.lower().replace(",", " ").split())


@app.command()
def simulate(
    out: Out = Path("simulations.png"), beta_range: BetaRange = (0.3, 1.2), strategy: Strategy = "C", seed: Seed = 0
) -> None:
    """The paper's two simulations: modulated noise, and a radiating tube."""
    from adaptive_frontend import study
    from adaptive_frontend.study.plots import plot_simulations

    _prepare(out)
    dictionaries = study.Dictionaries(beta_range, strategy.upper(), seed)
    signals = {"modulated noise": study.modulated_noise, "radiating tube": study.radiating_tube}
    results, rows = {name: study.simulate(signal, dictionaries) for name, signal in signals.items()}, []
    for name, result in results.items():
        fifths = [values.reshape(5, -1) for values in result]
        at_edge = (fifths[1][..., None] == dictionaries.betas[[0, -1]]).any(axis=-1).mean(axis=1) > 0.5
        rows += [(name, *(float(values[i].mean()) for values in fifths), bool(at_edge[i])) for i in range(5)]
    _publish(("simulation", "u", "beta", "h", "contrast", "at_edge"), rows, plot_simulations(results), out)


@app.command()
def compare(
    inputs: Inputs,
    out: Out = Path("compare.png"),
    strategy: Strategy = "C",
    seed: Seed = 0,
    channel: Channel = None,
    mix: Mix = False,
) -> None:
    """A fixed β, the paper's curve, a fitted curve and the sparsest β, by cost on held-out talkers."""
    from adaptive_frontend import study
    from adaptive_frontend.study.plots import plot_comparison

    with _reading(inputs, channel, mix, out) as corpus:
        result = study.compare_rules(corpus, study.Dictionaries(_WIDE_RANGE, strategy.upper(), seed))
    edge = ", at the edge of the range" * result.at_edge
    typer.echo(f"{result.talkers} talkers. Gains are against the best fixed β: {result.best_fixed_beta:.2f}{edge}.")
    rows = [(name, *gain) for name, gain in result.gains.items()]
    _publish(("rule", "gain_percent", "low", "high"), rows, plot_comparison(result), out)


@app.command()
@with_settings(without=("hop", "full_scale_db"))
def information_rate(
    inputs: Inputs,
    out: Out = Path("information-rate.png"),
    channel: Channel = None,
    mix: Mix = False,
    *,
    settings: dict[str, Any],
) -> None:
    """The information rate of a chorus of talkers who say the same sentences (Van Kuyk et al. 2017)."""
    from adaptive_frontend import study
    from adaptive_frontend.study.information import STACKS
    from adaptive_frontend.study.plots import plot_information

    with _reading(inputs, channel, mix, out) as corpus, progress("Measuring") as show:
        result = study.information_rate(corpus, show, **settings)
    typer.echo(f"{result.sentences} sentences, with {result.talkers:.1f} talkers on average. All figures are in bit/s.")
    rows = [
        (
            name,
            *(round(value) for value in (*each, *result.capacities.get(name, ()))),
            *[""] * len(STACKS) * (name not in result.capacities),
        )
        for name, each in result.bottlenecks.items()
    ]
    header = "representation", "bottleneck", "I(Z;M)", "I(S;M)", *(f"C{stack}" for stack in STACKS)
    _publish(header, rows, plot_information(result), out)


@app.command()
@with_settings(without=("hop", "full_scale_db"))
def structure(
    inputs: Inputs,
    out: Out = Path("structure.png"),
    vowels: Annotated[str, typer.Option(help="Five labels.")] = "aa iy uw eh ow",
    train: Annotated[str | None, typer.Option(help="The training talker's folder (default: most vowels).")] = None,
    seed: Seed = 0,
    channel: Channel = None,
    mix: Mix = False,
    *,
    settings: dict[str, Any],
) -> None:
    """Recognise five-vowel sequences from the distances between their sounds alone (Minematsu et al.)."""
    from adaptive_frontend import study
    from adaptive_frontend.study.plots import plot_structure

    with _reading(inputs, channel, mix, out) as corpus:
        result = study.study_structure(corpus, vowels=_words(vowels), train=train, seed=seed, **settings)
    typer.echo(f"Trained on {result.training_talker}, tested on {result.talkers} others. Chance is 0.83%.")
    rows = [
        (name, *(100 * share for share in (*each.single, *each.pooled)), each.distance)
        for name, each in result.results.items()
    ]
    header = (
        "representation",
        "single_percent",
        "single_low",
        "single_high",
        "pooled_percent",
        "pooled_low",
        "pooled_high",
        "distance",
    )
    _publish(header, rows, plot_structure(result, _words(vowels)), out)
