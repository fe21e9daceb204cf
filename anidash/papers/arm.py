"""The robot arm: Table II and figures 1 to 3 of the ANI paper."""

import numpy as np
import pandas as pd

from anidash.papers import networks, published
from anidash.papers.units import Unit

SCALE, DIGITS = 1000, 2
# The paper does not say how it scaled these inputs, but advises standardising in general.
ARCHITECTURE = {"hidden": [16], "direct": False, "scaling": "robust"}
NOISE_VARIANCES = np.logspace(-6, -1, 6).tolist()


def plan(quick: bool) -> list[Unit]:
    noisy = ARCHITECTURE | {"noise_variance": NOISE_VARIANCES}
    units = []
    for model in published.ARM:
        if model in networks.BAYES_LEVELS:
            units += networks.bayes_units("arm", model, ARCHITECTURE, quick)
        else:
            units += networks.noise_units("arm", model, noisy, quick)
    return units


def summarise(runs: pd.DataFrame) -> networks.Summary:
    arguments = runs, published.ARM, SCALE, DIGITS
    tables = {
        "Table II: test squared error (× 0.001)": networks.model_table(*arguments),
        "Table II, for each training set": networks.each_set_table(*arguments),
        "What choosing σ² costs (× 0.001)": networks.choice_table(runs, "arm", SCALE, DIGITS),
    }
    return tables, [networks.reading_note(runs), networks.sampler_note(runs)]
