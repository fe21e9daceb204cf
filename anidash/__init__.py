"""Which columns of a table matter, and which you can stop measuring.

The names in ``__all__`` are the supported interface. Each loads on first use, so that importing
the package, or asking the command line for help, costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anidash import plots
    from anidash.app.shell import dashboard
    from anidash.data.examples import load_example
    from anidash.discovery.discovering import discover
    from anidash.errors import Cancelled, InputError
    from anidash.estimators import ANIClassifier, ANIRegressor
    from anidash.io.reading import read_table
    from anidash.methods.comparing import compare
    from anidash.methods.table import rank
    from anidash.selection.loading import load
    from anidash.selection.selector import ANISelector

__version__ = "0.4.0"

_HOMES = {
    "ANIClassifier": "estimators",
    "ANIRegressor": "estimators",
    "ANISelector": "selection.selector",
    "Cancelled": "errors",
    "InputError": "errors",
    "compare": "methods.comparing",
    "dashboard": "app.shell",
    "discover": "discovery.discovering",
    "load": "selection.loading",
    "load_example": "data.examples",
    "rank": "methods.table",
    "read_table": "io.reading",
}

__all__ = [
    "ANIClassifier",
    "ANIRegressor",
    "ANISelector",
    "Cancelled",
    "InputError",
    "compare",
    "dashboard",
    "discover",
    "load",
    "load_example",
    "plots",
    "rank",
    "read_table",
]


# Hidden from type checkers, so that they report a misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "plots":
            return import_module("anidash.plots")
        if name in _HOMES:
            return getattr(import_module(f"anidash.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'anidash' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
