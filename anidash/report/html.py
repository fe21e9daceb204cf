"""A `Document` as HTML. Every value is escaped, so that users' text stays text."""

import json
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from anidash import __version__
from anidash.plots import theme
from anidash.report.document import Document
from anidash.report.findings import plain


def page(title: str, *documents: Document, source: str = "") -> str:
    """One file that opens offline. Several documents are its sections."""
    return fill("page.html", title=title, documents=documents, source=source)


def snippet(document: Document) -> str:
    """A fragment for a notebook. It has no script, and so no figure."""
    return fill("snippet.html", document=document)


def controls(part: str, document: Document) -> str:
    """The "choices" or the "lists" for the dashboard, with something to click on each."""
    return str(getattr(_environment().get_template("parts.html").module, part)(document, True))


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
    environment.filters |= {"thousands": "{:,}".format, "untitled": _untitled, "plain": plain}
    return environment


def _untitled(figure: Any) -> dict[str, Any]:
    """A figure as plain data. The page shows its question as a heading, which can wrap."""
    spec = json.loads(figure.to_json(validate=False))
    del spec["layout"]["title"]
    return spec
