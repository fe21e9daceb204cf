"""The noisy LED display: Table III and figures 4 and 5 of the ANI paper."""

import numpy as np
import pandas as pd

from anidash.papers import networks, published
from anidash.papers.units import Unit

SCALE, DIGITS = 100, 1
ARCHITECTURE = {"hidden": [8], "direct": True, "scaling": None}
NOISE_VARIANCES = np.logspace(-2, 0, 6).tolist()


def plan(quick: bool) -> list[Unit]:
    noisy = ARCHITECTURE | {"noise_variance": NOISE_VARIANCES}
    units = []
    for model in published.LED:
        if model in networks.BAYES_LEVELS:
            units += networks.bayes_units("led", model, ARCHITECTURE, quick)
        else:
            units += networks.noise_units("led", model, noisy, quick)
    return units


def summarise(runs: pd.DataFrame) -> networks.Summary:
    arguments = runs, published.LED, SCALE, DIGITS
    tables = {
        "Table III: test error rate (%)": networks.model_table(*arguments),
        "Table III, for each training set": networks.each_set_table(*arguments),
        "What choosing σ² costs (%)": networks.choice_table(runs, "led", SCALE, DIGITS),
    }
    listed = {model: np.mean(published.LED[model].each) for model in ("NI", "ANI")}
    note = (
        f"The paper gives two figures for ANI: {published.LED['ANI'].mean:.1f}% in its text, and "
        f"ten results in its Table III that average {listed['ANI']:.1f}%. For NI they are "
        f"{published.LED['NI'].mean:.1f}% and {listed['NI']:.1f}%. The first table quotes the "
        "text; the dots and the table for each training set quote Table III."
    )
    return tables, [note, networks.reading_note(runs), networks.sampler_note(runs)]
