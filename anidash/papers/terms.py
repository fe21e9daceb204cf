"""The papers' abbreviations, and our own headings, in plain words."""

import re

from anidash.papers.networks import DEFAULT, HEADINGS, PAPER

TERMS = {
    HEADINGS[PAPER]: "anidash with the paper's network, scaling and way of choosing σ².",
    HEADINGS[DEFAULT]: "anidash as it comes, with nothing set for this problem.",
    "Best possible": "the lowest error that any model can expect on new rows.",
    "NI": "noise injection, which trains with the same noise on every input.",
    "ANI": "anisotropic noise injection, which learns how much noise each input can bear.",
    "σ²": "the variance of the injected noise.",
    "Bayes": "a Bayesian network, which averages over many sampled sets of weights.",
    "ARD": "automatic relevance determination, a prior that lets each input's weights shrink.",
    "2-level ARD": "the inputs' priors are tied by a shared one; with 1 level they are not.",
    "CART": "a decision tree. The linear kind splits on sums of inputs.",
    "kNN": "a vote of the nearest training rows. The flexible kind adapts what counts as near.",
    "Machete": "flexible kNN that narrows the rows by one input at a time.",
    "Scythe": "flexible kNN that narrows the rows by all inputs at once, each weighted.",
    "Weight decay": "a penalty on the squares of a layer's weights.",
    "Bias²": "how far the mean response over training sets is from the truth, squared.",
    "Nadaraya–Watson": "a smoother that predicts a weighted mean of nearby targets.",
    "GVS": "geometrical variable selection: how squarely the boundary faces along each input.",
    "OCD": "optimal cell damage: the estimated rise in error when an input's weights are cut.",
    "Priddy": "Priddy's saliency: how strongly the outputs respond to each input.",
    "MIFS": "mutual information feature selection; β weighs the penalty for repeated information.",
}


def terms_in(text: str) -> dict[str, str]:
    return {
        term: words
        for term, words in TERMS.items()
        if re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text)
    }
