"""Opening a saved decision, which may come from a stranger."""

import warnings
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from anidash.decision import archive, saving
from anidash.decision.schema import FORMAT
from anidash.errors import InputError
from anidash.learners.trees import UNAVAILABLE
from anidash.report.details import columns_table, legend
from anidash.selection.selector import ANISelector

DAMAGED = "This saved decision is damaged; copy it again, or save it again."


def load(source: str | PathLike[str] | BinaryIO) -> ANISelector:
    """The selector that `ANISelector.save` wrote, from a path or a file opened in binary mode.

    Nothing in the file is run. One that is damaged, too large or from a later format raises
    InputError.
    """
    if isinstance(source, str | PathLike):
        try:
            with Path(source).expanduser().open("rb") as file:
                return load(file)
        except OSError as error:
            raise InputError(f"Cannot open {str(source)!r}: {error.strerror}.") from None
    selector = ANISelector()
    with warnings.catch_warnings(action="ignore"):
        try:
            saved, format_number = archive.unpack(
                source if source.seekable() else BytesIO(source.read(archive.MAX_UNPACKED)), FORMAT
            )
        except InputError:
            raise
        except Exception as error:
            raise InputError(DAMAGED) from error
        # Whatever goes wrong with a stranger's values, the answer is the same.
        try:
            state = saving.from_saved(saved, format_number, selector.get_params(deep=False))
            selector.__setstate__(state)
            saving.try_out(selector.decision_)
            columns_table(selector.selection_), legend(selector.selection_)
        except Exception as error:
            if str(error) == UNAVAILABLE:
                raise
            raise InputError(DAMAGED) from error
    return selector
