"""Working the Your data page through its widgets, as the browser would."""

import re
from html import unescape

import numpy as np
import pandas as pd

from anidash import dashboard


def plant(seed=0, n_rows=90):
    """``y`` needs heat and flow, and ``twin`` is nearly heat."""
    rng = np.random.default_rng(seed)
    heat, flow, dust, hum, blur, noise = rng.normal(size=(6, n_rows))
    columns = {"heat": heat, "flow": flow, "dust": dust, "hum": hum, "twin": heat + 0.003 * blur}
    return pd.DataFrame(columns).assign(y=100 * (3 * heat + 2 * flow + 0.5 * noise)).round(3)


def clinic(seed=0, n_rows=200):
    """Status 2 is a death, and 1 a transplant."""
    table, rng = plant(seed, n_rows).drop(columns=["twin", "y"]), np.random.default_rng(seed)
    death, end = rng.exponential(np.exp(-1.5 * table["heat"])), rng.exponential(2, n_rows)
    status = np.where(death < end, 2, rng.integers(0, 2, n_rows))
    return table.assign(
        time=np.minimum(death, end).round(4), status=status, ward=np.arange(n_rows) % 4
    )


def as_file(table, **options):
    return table.to_csv(index=False, **options).encode()


def page_on(table, target=None):
    return dashboard(table, target).pages["your-data"]


def tell(widget, message):
    widget._handle_custom_msg(message, [])


def cells(table, heading):
    """A column of a table on the page, by the names of its rows."""
    j = [title for title, _ in table.content["headings"]].index(heading)
    return {row[0]: row[j] for row in table.content["rows"]}


def lists(page):
    """The names in each list of the answer, as its HTML has them."""
    sections = re.findall(r'<section aria-label="(.*?)">(.*?)</section>', markup(page).html, re.S)
    return {
        title: [unescape(name) for name in re.findall(r'class="ad-name">(.*?)</span>', body, re.S)]
        for title, body in sections
    }


def markup(page, part="lists"):
    return page.decision.view.parts[part]


def ticked(page):
    return set(lists(page).get("Measure", ()))


def act(page, action, value, checked=True):
    tell(markup(page), {"action": action, "value": str(value), "checked": checked})


def tick(page, name, side):
    act(page, "tick", list(map(str, page.state.deciding.result.X)).index(name), side)


def details(page):
    page.decision.view.fold.value = True
    return page.decision.view.details


def enter(page, heading, row, text):
    rows = list(range(row, len(page.columns.widget.content["rows"])))
    tell(page.columns.widget, {"heading": heading, "rows": rows, "text": text})


def press_remedy(page, label):
    tell(page.warnings, {text: words for words, text in page.warnings.buttons.items()}[label])


def ask_for(panel, label):
    """The list in which the file arrives, if it does."""
    download, files = getattr(panel, "panel", panel).downloads[label], []
    download.send = lambda _message, buffers: files.extend(buffers)
    tell(download, {"type": "download"})
    return files


def script(panel, **names):
    exec(ask_for(panel, "Python")[0], names)
    return names
