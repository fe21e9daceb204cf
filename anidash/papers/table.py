"""The list of experiments. It imports nothing heavy, because the command line reads its keys.

Each key names a module of this package with two functions: ``plan(quick)`` lists the independent
units of work, and ``summarise(runs)`` turns their results into tables and notes.
"""

from dataclasses import dataclass

from anidash.errors import InputError

PAPERS = {
    "ANI": "Yves Grandvalet, Anisotropic Noise Injection",
    "GVS": "Fabrice Rossi, Geometrical Selection of Important Inputs with Feedforward Neural "
    "Network (ICANNGA 1997)",
}


@dataclass(frozen=True)
class Experiment:
    """``paper`` is a key of `PAPERS`. With ``takes_table``, ``plan`` accepts a table too."""

    title: str
    paper: str
    summary: str
    takes_table: bool = False


EXPERIMENTS = {
    "arm": Experiment(
        "Robot arm",
        "ANI",
        "Find a robot's hand from two angles, two noisy copies of them and two useless inputs.",
    ),
    "led": Experiment(
        "LED display", "ANI", "Read a digit from seven unreliable segments among 17 coin tosses."
    ),
    "examples": Experiment(
        "Six examples",
        "ANI",
        "ANI against trees and nearest neighbours, where inputs matter by degrees.",
    ),
    "step": Experiment(
        "Step function", "ANI", "Noise injection against weight decay, on ten noisy points."
    ),
    "theory": Experiment(
        "Theory", "ANI", "The paper's claims on linear models, priors and stability, measured."
    ),
    "radar": Experiment(
        "Radar",
        "GVS",
        "Rank the inputs by GVS, OCD, Priddy's saliency and MIFS, keep seven, and retrain.",
        takes_table=True,
    ),
}


def find_experiment(name: object) -> Experiment:
    if not isinstance(name, str) or name not in EXPERIMENTS:
        raise InputError(f"There is no experiment {name!r}; choose from {', '.join(EXPERIMENTS)}.")
    return EXPERIMENTS[name]
