"""What a kernel of `anidash serve` runs. It imports little, so that the page can start loading."""

import threading
from importlib import import_module

import anywidget
import ipywidgets

from anidash.app.first_kernel import opening_table


class Loaded(anywidget.AnyWidget):
    """Shows nothing, and sends one message when the browser is ready for widgets."""

    _esm = "export default { render: ({ model }) => model.send({}) };"


def _prepare() -> None:
    try:
        for module in ("app.shell", "app.explore.view", "methods.running", "methods.ani"):
            import_module(f"anidash.{module}")
    finally:
        _imported.set()
    if not opening_table():
        from anidash.app.explore.exploration import opening

        opening()


_imported = threading.Event()
_preparing = threading.Thread(target=_prepare, daemon=True)


def warm_up() -> None:
    """Begin what a kernel can do before its visitor comes."""
    _preparing.start()


def served(address: str = "") -> ipywidgets.Widget:
    """The dashboard, or with the imports still under way a box that will hold it.

    Voilà starts its scripts only once this returns, and they take about as long as the imports.
    """
    if _imported.is_set() or not _preparing.is_alive():
        return _open(address)
    loaded = Loaded()
    holder = ipywidgets.Box([loaded], layout={"display": "block", "overflow": "visible"})

    def fill(*_message: object) -> None:
        _imported.wait()
        try:
            holder.children = [_open(address)]
        except Exception as error:
            holder.children = [ipywidgets.Label(f"anidash could not start: {error!r}")]

    loaded.on_msg(fill)
    return holder


def _open(address: str) -> ipywidgets.Widget:
    from anidash.app.shell import Dashboard
    from anidash.app.source.state import Source

    source, table = Source(), opening_table()
    if table:
        source.open(**table)
    return Dashboard(source, "your-data" if table else "explore", address)
