"""What a kernel of `anidash serve` runs. It imports little, so that the page can start loading."""

import json
import os
import threading
from importlib import import_module

import anywidget
import ipywidgets


class Loaded(anywidget.AnyWidget):
    """Shows nothing, and sends one message when the browser is ready for widgets."""

    _esm = "export default { render: ({ model }) => model.send({}) };"


def _import_all() -> None:
    for module in ("app.shell", "app.pages.explore", "methods.running", "methods.ani"):
        import_module(f"anidash.{module}")


_importing = threading.Thread(target=_import_all, daemon=True)


def warm_up() -> None:
    """Begin what a kernel can do before its visitor comes."""
    _importing.start()


def served() -> ipywidgets.Widget:
    """The dashboard, or with the imports still under way a box that will hold it.

    Voilà starts its scripts only once this returns, and they take about as long as the imports.
    """
    if not _importing.is_alive():
        return _open()
    loaded = Loaded()
    holder = ipywidgets.Box([loaded], layout={"display": "block", "overflow": "visible"})

    def fill(*_message: object) -> None:
        _importing.join()
        try:
            holder.children = [_open()]
        except Exception as error:
            holder.children = [ipywidgets.Label(f"anidash could not start: {error!r}")]

    loaded.on_msg(fill)
    return holder


def _open() -> ipywidgets.Widget:
    from anidash.app.shell import Dashboard
    from anidash.app.state.source import Source

    source, opening = Source(), json.loads(os.environ.get("ANIDASH_OPENING", "null"))
    if opening:
        source.open(**opening)
    return Dashboard(source, "your-data" if opening else "explore")
