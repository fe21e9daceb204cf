"""The HTML templates, filled with every value escaped, so that users' text stays text."""

import json
from functools import cache
from typing import Any

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from anidash import __version__
from anidash.plots import theme


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("anidash.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"theme": theme, "version": __version__, "plotly": get_plotlyjs}
    environment.filters |= {"thousands": "{:,}".format, "untitled": _untitled}
    return environment


def _untitled(figure: go.Figure) -> dict[str, Any]:
    """A figure as plain data. The page shows its question as a heading, which can wrap."""
    spec = json.loads(figure.to_json(validate=False))
    del spec["layout"]["title"]
    return spec
