"""The options that say how to read a file and what its columns are for, and loading it by them."""

import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from anidash.errors import InputError
from anidash.io.options import TYPES, missing_codes

if TYPE_CHECKING:
    import pandas as pd

Command = Callable[..., None]
FILE = click.Path(path_type=Path)
BUNDLED_TARGET = "target"


class TableFile(click.Path):
    """A file. If there is none of that name, it may be a bundled table, which is written out."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(value)
        if ctx is None or path.suffix or path.exists():
            return path
        from anidash.data.examples import EXAMPLES, whole_table

        if value not in EXAMPLES:
            return path
        path = Path(ctx.find_root().with_resource(TemporaryDirectory()), value)
        whole_table(value).to_csv(path, index=False)
        ctx.meta["is bundled"] = True
        return path


TABLE = TableFile()


def options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _types(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str] | None:
    """A name may hold commas and equals signs, so only a type's word ends a pair."""
    pair = rf"(.+?)=\s*({'|'.join(TYPES)})\s*(?:,\s*|$)"
    for text in given:
        if not text or re.sub(pair, "", text):
            raise click.BadParameter(
                f"write COL=TYPE, not {text!r}; the types are {', '.join(TYPES)}."
            )
    return {name.strip(): kind for text in given for name, kind in re.findall(pair, text)} or None


def _missing(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> list[str | dict[str, list[str]]] | None:
    return missing_codes(given) or None


READING = (
    *("sheet", "decimal", "day_first", "encoding", "header_row", "first_row", "last_row"),
    *("transpose", "types", "missing", "separator"),
)
ROW: dict[str, Any] = {"type": click.IntRange(1), "metavar": "N"}
reading_options = options(
    click.option("--sheet", help="The sheet of a workbook.  [default: the largest]"),
    click.option("--decimal", type=click.Choice([".", ","]), help="The mark in 1,234 or 1.234."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
    click.option("--encoding", help="Such as cp1252.  [default: detected]"),
    click.option("--separator", help="A character, tab or space.  [default: detected]"),
    click.option("--header-row", **ROW, help="The row of column names, counting from 1."),
    click.option("--first-row", **ROW, help="The first row of values."),
    click.option("--last-row", **ROW, help="The last row of values."),
    click.option(
        "--transpose", is_flag=True, default=None, help="The file has a column for each record."
    ),
    click.option(
        "--types",
        metavar="COL=TYPE",
        multiple=True,
        callback=_types,
        help=f"One of {', '.join(TYPES)}. Repeat it for more columns.",
    ),
    click.option(
        "--missing",
        metavar="[COL=]VALUE",
        multiple=True,
        callback=_missing,
        help="A value that stands for a missing one, such as -999 or gust=-1. Repeat it for more.",
    ),
)
validation_options = options(
    click.option(
        "--validation",
        type=click.Choice(["auto", "rows"]),
        default="auto",
        help="By default anidash picks the cross-validation: grouped for repeated subjects, by "
        "time if the target drifts. With rows, it treats the rows as independent.",
    ),
    click.option(
        "--literal",
        metavar="COL",
        multiple=True,
        help="In this column, a code such as -999 is a real value.",
    ),
)
event_option = click.option(
    "--event",
    metavar="COL[=VALUE]",
    help="The target is a survival time, and this column says whose ended in the event.",
)
details_option = click.option(
    "--details", is_flag=True, help="Also print reasons, intervals and routine notes."
)
table_options = options(
    click.argument("file", type=TABLE),
    click.option(
        "--target", metavar="COL", multiple=True, help="The column to predict. Repeat it for more."
    ),
    click.option(
        "--task",
        type=click.Choice(["auto", "classification", "regression"], case_sensitive=False),
        default="auto",
        help="By default the target's values decide.",
    ),
    click.option(
        "--groups", metavar="COL", help="Rows that share its value are held out together."
    ),
    click.option("--weights", metavar="COL", help="The column of sample weights."),
    click.option("--balanced", is_flag=True, help="Let every class count equally."),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)


def load(given: dict[str, Any]) -> tuple["pd.DataFrame", dict[str, Any]]:
    """The file's table, and its parts as the arguments of ``fit``."""
    from anidash.io.names import find_column
    from anidash.io.reading import read_table
    from anidash.phrases import quoted
    from anidash.targets.survival import survival_target

    if click.get_current_context().meta.get("is bundled") and not given.get("no_target"):
        given = given | {"target": given["target"] or [BUNDLED_TARGET]}
    if bool(given["target"]) == bool(given.get("no_target")):
        other = ", or else --no-target" if "no_target" in given else ""
        raise InputError(f"Name the column to predict with --target{other}.")
    table = read_table(given["file"], **{name: given[name] for name in READING})
    targets = list(dict.fromkeys(find_column(table, name) for name in given["target"]))
    data = {"y": table[targets if len(targets) > 1 else targets[0]] if targets else None}
    used = list(targets)
    if given.get("event") is not None:
        event, value = event_of(table, given["event"])
        if len(targets) != 1 or event in targets:
            raise InputError("--event needs one --target, which is the time, in another column.")
        if given["task"] != "auto":
            raise InputError("--event makes the task survival; leave out --task.")
        data["y"] = survival_target(table[targets[0]], table[event], value)
        used.append(event)
    for option, argument in ("groups", "groups"), ("weights", "sample_weight"):
        if given[option] is not None:
            name = find_column(table, given[option])
            if name in used:
                raise InputError(f"{quoted(name)} has two roles; give --{option} another column.")
            data[argument] = table[name]
            used.append(name)
    return table, {"X": table.drop(columns=used), **data}


def event_of(table: "pd.DataFrame", text: str) -> tuple[Any, str | None]:
    """The column and the value of COL[=VALUE]. A name may itself hold an equals sign."""
    from anidash.io.names import find_column

    name, equals, value = text.rpartition("=")
    if not equals or text in table.columns:
        return find_column(table, text), None
    return find_column(table, name.strip()), value.strip()
