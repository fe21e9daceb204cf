"""Every experiment at its quick size, and what `reproduce` writes."""

import re
import shutil
from itertools import combinations

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from click.testing import CliRunner

from anidash import InputError, cli, load_example, read_table
from anidash.errors import Cancelled
from anidash.papers import claims, networks, published, radar, step
from anidash.papers.figures import figures
from anidash.papers.networks import DEFAULT, HEADINGS, PAPER, select
from anidash.papers.reproduce import reproduce
from anidash.papers.running import run_experiment
from anidash.papers.table import EXPERIMENTS


def test_a_quick_radar_run_gives_its_order_beside_the_papers_and_its_doubt(outcomes):
    outcome = outcomes["radar"]
    accuracy = table_of(outcome, "Keeping 7")["Accuracy, here"].map(number)
    lead = accuracy["GVS"] - accuracy.filter(like="MIFS").max()
    note = outcome.notes[1]
    assert f"Here it is {abs(lead):.1f} points" in note and ("the reverse" in note) == (lead < 0)
    assert "cannot settle the order" in note


def test_every_abbreviation_in_a_table_is_explained(outcomes, folder):
    for outcome in outcomes.values():
        text = " ".join(table.to_csv() for table in outcome.tables.values())
        assert set(re.findall(r"\b[A-Z]{2,}\b", text)) <= set(outcome.terms)
        assert "protocol" not in text and "Second's" not in text
    assert "automatic relevance determination" in (folder / "index.html").read_text("utf-8")
    notes = " ".join(outcomes["led"].notes)
    assert "27.6% in its text" in notes and "average 26.7%" in notes
    assert "R-hat, which is 1 when" in notes


def test_saved_fits_keep_the_names_of_their_settings(outcomes):
    assert set(outcomes["led"].runs["setup"]) == {"Paper's protocol", "Our default"}


HOSTILE = ["<img src=x onerror=alert(1)>", "=1+1", "$a$ | *b*", "</script>"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("results") / "new"


@pytest.fixture(scope="module")
def outcomes(folder):
    # The six examples share all their code, so two of them stand for the rest.
    two = {name: published.EXAMPLES[name] for name in ("example5", "waveform")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(published, "EXAMPLES", two)
        yield {outcome.name: outcome for outcome in reproduce([], quick=True, folder=folder)}


def table_of(outcome, start):
    frame = next(frame for caption, frame in outcome.tables.items() if caption.startswith(start))
    return frame.set_index(frame.columns[0])


def number(cell):
    return float(cell.split()[0])


def test_every_table_and_figure_of_the_papers_is_made(outcomes):
    assert list(outcomes) == list(EXPERIMENTS)
    captions = " ".join(name for one in outcomes.values() for name in [*one.tables, *figures(one)])
    assert set(re.findall(r"Table (\w+)", captions)) == {"II", "III", "IV"}
    assert set(re.findall(r"Figure (\d)", captions)) == set("1234567")
    for outcome in outcomes.values():
        assert "quick run" in outcome.notes[0]
        for frame in outcome.tables.values():
            assert all(type(cell) is str and "nan" not in cell.split() for cell in frame.stack())
        for figure in figures(outcome).values():
            # The theme skips plotly's validation, which raises on a misspelt property.
            assert go.Figure(figure.to_dict()).data


def test_the_files_hold_the_tables(outcomes, folder):
    table = outcomes["arm"].tables["Table II: test squared error (× 0.001)"]
    written = pd.read_csv(folder / "arm-quick-table-ii-test-squared-error.csv", dtype=str)
    assert written.fillna("").to_numpy().tolist() == table.to_numpy().tolist()
    runs = read_table(folder / "arm-quick-runs.csv")
    assert runs["error"].tolist() == pytest.approx(outcomes["arm"].runs["error"].tolist())
    assert f"| {' | '.join(table.iloc[1])} |" in (folder / "tables.md").read_text("utf-8")
    assert len(list(folder.glob("*.csv"))) == sum(len(one.tables) + 1 for one in outcomes.values())


def test_a_second_run_only_reads_what_the_first_saved(outcomes, folder):
    messages = []
    again = run_experiment(
        "led", quick=True, cache=folder / "saved", progress=lambda one: messages.append(one.message)
    )
    assert messages == ["Planning", f"0 of {len(again.runs)} runs to do", "Done"]
    pd.testing.assert_frame_equal(again.runs, outcomes["led"].runs)


def test_the_command_prints_tables_and_writes_a_page(outcomes, folder, tmp_path):
    shutil.copytree(folder / "saved", tmp_path / "saved")
    arguments = ["reproduce", "theory", "--quick", "--jobs=1", "--output", str(tmp_path)]
    done = CliRunner().invoke(cli.anidash, arguments, catch_exceptions=False)
    assert done.exit_code == 0
    assert "ridge" in done.stdout.lower()
    assert (tmp_path / "index.html").stat().st_size > 10**6


def test_the_page_draws_every_figure_offline(outcomes, folder, open_page):
    with open_page((folder / "index.html").as_uri(), width=420) as page:
        count = sum(len(figures(outcome)) for outcome in outcomes.values())
        page.wait_for_function(
            "n => document.querySelectorAll('.js-plotly-plot').length == n", arg=count
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 420
        assert (page.outside, page.errors) == ([], [])


def test_the_arm_table_holds_the_runs_means_beside_the_published_ones(outcomes):
    table, runs = table_of(outcomes["arm"], "Table II:"), outcomes["arm"].runs
    assert table["Published"].tolist() == ["12.72 ± 2.54", "8.95 ± 1.19", "5.97", "5.63", "5.49"]
    for setup in PAPER, DEFAULT:
        errors = 1000 * runs.query("model == 'ANI' and setup == @setup")["error"]
        assert table.loc["ANI", HEADINGS[setup]] == f"{errors.mean():.2f} ± {errors.std():.2f}"
    assert table[HEADINGS[PAPER]].map(number).between(5, 15).all()
    relevance = np.mean(select(runs, model="ANI", setup=PAPER)["relevance"].tolist(), axis=0)
    assert relevance[:2].min() > 2 * relevance[4:].max()


def test_relevance_helps_on_the_led_display(outcomes):
    errors = table_of(outcomes["led"], "Table III:")[HEADINGS[PAPER]].map(number)
    assert 24 < errors["ANI"] < errors["NI"] - 2
    assert errors["Bayes, ARD"] < errors["Bayes, no ARD"]


def test_table_iv_has_all_five_columns_and_chooses_on_training_rows(outcomes):
    table, runs = table_of(outcomes["examples"], "Table IV, all"), outcomes["examples"].runs
    ours = table[table["Source"] == "Here"].drop(columns="Source").map(number)
    assert ours.shape == (2, 5)
    plane = ours.iloc[0]
    assert max(plane["ANI"], plane["CART, linear"]) < plane["CART"] / 2
    for place, problem in enumerate(published.EXAMPLES):
        own = select(runs, problem=problem)
        chosen = own.loc[own["left_out_error"].idxmin(), "error"]
        assert ours["Flexible kNN"].iloc[place] == round(100 * chosen, 1)


@pytest.mark.parametrize(
    ("error", "expected"),
    [(0.289, "yes (+1.9 SD)"), (0.291, "no (+2.1 SD)"), (0.26, "better (−2.3 SD)")],
)
def test_only_a_full_run_gets_a_verdict(error, expected):
    runs = pd.DataFrame({"setup": [PAPER] * 10, "error": error, "floor": 0.26})
    assert networks.side_by_side(runs, published.LED["ANI"], 100, 1)["Reproduced"] == expected
    assert "Reproduced" not in networks.side_by_side(runs[:2], published.LED["ANI"], 100, 1)


def test_bias_and_variance_of_the_step(outcomes):
    known = step.Responses("", step.STEP + np.array([[0.1], [0.5]]))
    assert (known.squared_bias, known.variance) == pytest.approx((0.09, 0.04))
    for model in step.NI, step.DECAY:
        found = step.best_responses(outcomes["step"].runs, model)
        assert found.squared_bias + found.variance == pytest.approx(found.excess_errors.mean())
        assert found.excess_errors.mean() < 0.07


def test_the_theory_holds(outcomes):
    theory = outcomes["theory"]
    gaps = table_of(theory, "Identities")["Largest gap"].map(float).to_numpy()
    assert (gaps < [1e-6, 1e-6, 1e-6, 0.5, 0.5, 1e-6, 0.005]).all()
    counts = table_of(theory, "Effective").loc["Linear"]
    assert (counts["ANI"].map(number) <= counts["NI"].map(number)).all()
    variance = table_of(theory, "Stability").loc["0.95"].set_index("Model")["Variance"].map(float)
    assert variance["ANI (lasso)"] < variance["Best subset"]
    direction = table_of(theory, "Finding").map(number)
    assert direction.iloc[2, 0] < 0.75 * direction.iloc[:2, 0].min()
    assert direction.iloc[2, 2] > 50


def test_best_subsets_are_those_that_least_squares_finds_one_by_one():
    inputs, target = (part[:, :5] for part in claims.linear_sample(0, 0.9))
    for size, weights in enumerate(claims.best_subsets(inputs, target[:, 0]), start=1):
        each = [
            np.linalg.lstsq(inputs[:, kept], target)[1] for kept in combinations(range(5), size)
        ]
        assert np.count_nonzero(weights) == size
        assert np.sum((inputs @ weights - target[:, 0]) ** 2) == pytest.approx(np.min(each))


def test_the_stand_in_has_rossis_shape_and_says_that_it_is_simulated(outcomes):
    X, y = radar.plan(quick=False)[0].data
    assert (X.shape, (y == "target").sum()) == ((40_000, 32), 5000)
    outcome = outcomes["radar"]
    assert all("simulated" in caption for caption in [*outcome.tables, *figures(outcome)])
    assert table_of(outcome, "Keeping 7")["Accuracy, here"].map(number).min() > 87.5
    assert all("s1" in order[:3] for order in outcome.runs["order"])


def test_the_radar_protocol_takes_any_table_and_keeps_its_text_text(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((120, 4)), columns=HOSTILE)
    y = pd.Series(np.where(X["=1+1"] > 0, "up", "down")).mask(X.index < 3)
    X = X.assign(kind=rng.choice(["a", "b"], 120), same=1).mask(
        X.iloc[:, :1].abs().gt(2).any(axis=1), axis=0
    )
    (outcome,) = reproduce([], quick=True, folder=tmp_path, table=(X, y, "../<b>mine</b>.csv"))
    assert table_of(outcome, "Keeping 2 inputs")["Accuracy, here"].map(number).min() > 75
    assert "Left out 3 rows with no target." in outcome.notes
    page = (tmp_path / "index.html").read_text("utf-8")
    assert "&lt;img src=x" in page
    assert (
        "<img src=x" not in page
        and "<b>mine" not in page
        and page.count("</script>") == page.count("<script>") + page.count("<script type")
    )
    assert r"\$a\$ \| \*b\*" in (tmp_path / "tables.md").read_text("utf-8")
    (orders,) = tmp_path.glob("radar-b-mine-b-csv-quick-the-best-*.csv")
    assert pd.read_csv(orders)["Here, first split"].str.startswith("'=1+1").all()


def test_a_long_table_is_sampled_and_keeps_its_rare_class():
    X = pd.DataFrame(np.random.default_rng(0).standard_normal((20_000, 8)))
    unit = radar.plan(True, (X, np.arange(20_000) < 5, "long"))[-1]
    assert np.bincount(unit.data[1]).tolist() == [3999, 4]
    assert unit.settings["sizes"] == [7, 2]


def test_what_cannot_be_run_is_refused_before_any_work(tmp_path):
    wine, diabetes = (load_example(name, random_state=0) for name in ("wine", "diabetes"))
    rare = wine.y.mask(np.arange(len(wine.y)) < 2, 9)
    for names, table, words in [
        (["robot"], None, "choose from arm, led"),
        (["arm"], (wine.X, wine.y, ""), "Only 'radar'"),
        (["radar"], (diabetes.X, diabetes.y, ""), "target with classes"),
        (["radar"], (wine.X.iloc[:, :1], wine.y, ""), "one usable input"),
        (["radar"], (wine.X, rare, ""), "has 2 rows"),
    ]:
        with pytest.raises(InputError, match=words):
            reproduce(names, folder=tmp_path / "out", table=table)
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot make the folder"):
        reproduce(["step"], folder=tmp_path / "file")


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_full_run_starts_and_can_be_stopped(name):
    with pytest.raises(Cancelled):
        run_experiment(name, progress=lambda update: update.fraction > 0)
