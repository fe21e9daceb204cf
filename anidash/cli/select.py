"""The command that decides which of a file's columns to keep."""

from pathlib import Path
from typing import Any

import click

from anidash.cli.reading import (
    FILE,
    READING,
    details_option,
    event_option,
    load,
    reading_options,
    table_options,
    validation_options,
)
from anidash.cli.workers import worker_options, workers
from anidash.errors import InputError


@click.command()
@table_options
@event_option
@click.option("--no-target", is_flag=True, help="Keep the columns that can rebuild the others.")
@click.option("--keep", metavar="COL", multiple=True, help="Always keep this column.")
@click.option("--drop", metavar="COL", multiple=True, help="Leave this column out.")
@click.option(
    "--time-ordered", is_flag=True, help="The rows are in time order; test on later rows."
)
@click.option("--log-target", is_flag=True, help="Predict the logarithm of the target.")
@click.option(
    "--size",
    type=click.Choice(["short", "recommended", "safe"], case_sensitive=False),
    default="recommended",
    help="Short gives about 90% of what can be predicted; safe keeps what may help a little.",
)
@click.option("--max-features", type=int, metavar="N", help="Keep at most so many columns.")
@click.option("--min-score", type=float, help="Keep the fewest columns that reach this score.")
@click.option("--explain/--no-explain", default=True, help="Measure gains, swaps and tolerances.")
@click.option(
    "--max-loss",
    default="auto",
    metavar="SHARE",
    help="How far the loss may rise, such as 0.02 for 2%.",
)
@click.option("--costs", type=FILE, metavar="TABLE", help="A table of name, cost and bundle.")
@click.option("--budget", type=float, help="The most that the kept columns may cost.")
@click.option(
    "--bundles",
    metavar="NAME=COL,COL",
    multiple=True,
    help="Columns that are measured together. Repeat it for each bundle.",
)
@click.option("--scoring", metavar="NAME", help="A scikit-learn scorer, such as roc_auc.")
@click.option(
    "--learners",
    metavar="NAME,NAME",
    multiple=True,
    help="Which models to use, of ani, trees and linear.",
)
@click.option(
    "--estimator",
    metavar="MODULE.CLASS",
    help="Your own model, such as 'sklearn.linear_model.Ridge(alpha=2)'.",
)
@click.option("--report", type=FILE, metavar="R.html", help="Write a report that opens offline.")
@click.option(
    "--output", type=FILE, metavar="KEPT.csv", help="Write the table without the dropped columns."
)
@click.option(
    "--save", type=FILE, metavar="D.anidash", help="Save the decision, to predict or check."
)
@details_option
@validation_options
@worker_options
@reading_options
def select(
    report: Path | None, output: Path | None, save: Path | None, as_json: bool, **rest: Any
) -> None:
    """Say which columns of FILE to measure, and which you can stop measuring.

    FILE is a table, such as CSV, xlsx or Parquet. It can also be the name of a bundled table, such
    as diabetes, wine or breast_cancer.
    """
    from anidash import terminal
    from anidash.io import files
    from anidash.io.export import check_csv_name

    check_csv_name(output)
    for source in filter(None, (rest["file"], rest["costs"])):
        files.check_destinations([report, output, save], source=source)
    with terminal.progress_bar() as progress, workers(rest["jobs"], rest["scheduler"]) as n_jobs:
        from anidash.selection.selector import ANISelector

        settings = _settings(rest)
        _, data = load(rest)
        selector = ANISelector(**settings, n_jobs=n_jobs).fit(**data, progress=progress)

    def show() -> None:
        if as_json:
            terminal.print_json(terminal.selection_record(selector))
        else:
            from anidash.report.selection import selection_document

            terminal.print_document(
                selection_document(selector.selection_, selector), rest["details"]
            )

    def write_table() -> None:
        if output:
            from anidash.io.options import Options
            from anidash.io.reading import read_typed

            typed = read_typed(rest["file"], Options(**{name: rest[name] for name in READING}))
            dropped = data["X"].columns.difference(selector.selection_.in_reduced_table)
            files.write_whole(output, typed.to_csv(typed.frame.drop(columns=dropped)))

    def write_report() -> None:
        if report:
            from anidash.report.selection import selection_report

            given = [
                name
                for name in ("groups", "weights", *READING)
                if rest[name] or (rest[name] == 0 and name == "day_first")
            ]
            about = {name.replace("_", " ").capitalize(): str(rest[name]) for name in given}
            page = selection_report(selector, data["X"], {"Table": rest["file"].name} | about)
            files.write_whole(report, page.encode(errors="replace"))

    def write_decision() -> None:
        if save:
            from anidash.decision.saving import WITHOUT_MODEL

            weights = data["sample_weight"].name if rest["weights"] else None
            files.write_whole(save, selector.to_bytes(weights=weights))
            if rest["estimator"]:
                click.echo(WITHOUT_MODEL, err=True)

    files.attempt_all(show, write_table, write_decision, write_report)


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    """The selector's arguments, from the flags of the same names."""
    from anidash.io.prices import read_prices

    same = "task", "keep", "drop", "time_ordered", "log_target", "max_features", "budget", "scoring"
    settings = {name: given[name] for name in same}
    settings |= {
        name: given[name] for name in ("size", "min_score", "explain", "validation", "literal")
    }
    settings["class_weight"] = "balanced" if given["balanced"] else None
    settings["random_state"] = given["seed"]
    settings["max_loss"] = _share(given["max_loss"])
    if given["learners"]:
        settings["learners"] = tuple(_names(",".join(given["learners"]).lower()))
    if given["estimator"]:
        settings["estimator"] = _estimator(given["estimator"])
    costs, bundles = read_prices(given["costs"]) if given["costs"] else ({}, {})
    for text in given["bundles"]:
        name, equals, columns = text.partition("=")
        if not equals or name.strip() in bundles:
            raise InputError(f"--bundles cannot be {text!r}; give each once, as panel=na,k.")
        bundles[name.strip()] = _names(columns)
    return settings | {"costs": costs or None, "bundles": bundles or None}


def _names(text: str) -> list[str]:
    """Separated by commas; a name that holds one goes in double quotes."""
    import csv

    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), [])]


def _share(text: str) -> float | str:
    try:
        return float(text.rstrip("% ")) / (100 if "%" in text else 1)
    except ValueError:
        return text.lower()


def _estimator(text: str) -> Any:
    """An instance of the named class. Its arguments are read as plain values, never run."""
    import ast
    from pkgutil import resolve_name

    name, bracket, arguments = text.partition("(")
    try:
        call = ast.parse(f"call({arguments if bracket else ')'}", mode="eval").body
        kind = resolve_name(name.strip())
        if not (isinstance(call, ast.Call) and isinstance(kind, type) and hasattr(kind, "fit")):
            raise TypeError("it is no class of model")
        named = {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
        return kind(*map(ast.literal_eval, call.args), **named)
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(
            f"--estimator cannot be {text!r} ({error}); name a class, such as "
            "'sklearn.linear_model.Ridge(alpha=2)'."
        ) from None
