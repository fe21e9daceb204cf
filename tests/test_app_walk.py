"""A random walk over the controls of Your data, with jobs that end in any order."""

import io
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from your_data_page import (
    act,
    as_file,
    ask_for,
    cells,
    details,
    enter,
    lists,
    page_on,
    plant,
    tell,
    tick,
    ticked,
)

import anidash as ad

pytestmark = pytest.mark.usefixtures("cheap_fits")


def table(seed):
    rows = plant(seed, 60)
    ended = (np.arange(60) % 3 > 0).astype(int)
    rows = rows.assign(zone=np.arange(60) % 3, ended=ended, span=np.exp(-rows["heat"]).round(3))
    return rows[[*rows.columns.drop("y"), "y"]].add_suffix(str(seed))


def looks_current(*widgets):
    return not {"ad-stale", "ad-hidden"} & {name for own in widgets for name in own._dom_classes}


class Walk:
    def __init__(self, seed, hold):
        self.files = {f"{n}.csv": table(n) for n in range(2)}
        self.page, self.rng = page_on(plant(n_rows=60)), random.Random(seed)
        self.page.source.upload("0.csv", as_file(self.files["0.csv"]))
        self.page.state.run()
        (self.saved,) = ask_for(self.page.decision, "Decision")
        for name, content in {
            "d.anidash": self.saved,
            **{n: as_file(t) for n, t in self.files.items()},
        }.items():
            Path(name).write_bytes(content)
        self.jobs, self.waiting, self.seen = hold(), [], Counter()

    def step(self):
        page, rng, jobs = self.page, self.rng, self.jobs
        source, state, panel = page.source, page.state.deciding, page.decision
        names, name = list(source.table.frame), rng.choice(list(self.files))

        def put(holder, trait, *values):
            return lambda: setattr(holder, trait, rng.choice(values))

        def toggle():
            if state.result is not None:
                column = rng.choice(list(state.result.X))
                tick(page, column, column not in ticked(page))

        def survival():
            source.task, source.target, source.event = "survival", names[-2], names[-3]

        def one_target():
            source.task, source.target = "auto", rng.choice([names[-1], names[0]])

        def download():
            shown = page.panels["check"] if page.state.ask == "check" else panel.panel
            label = rng.choice(sorted(shown.downloads.keys() - {"Report"}))
            self.waiting.append((label, shown, ask_for(shown, label)))

        moves = [
            (lambda: source.upload(name, as_file(self.files[name])), 1),
            (lambda: source.upload("bad.csv", b"%PDF-1.7"), 1),
            (lambda: source.upload("d.anidash", self.saved), 0.7),
            (put(page.state, "ask", "measure"), 3),
            (one_target, 1.5),
            (survival, 1),
            (put(page.controls.task, "value", "none"), 0.7),
            (put(page.controls.more_targets, "value", names[1]), 0.7),
            (put(state, "max_features", None, 4), 1),
            (put(panel.goal, "value", None, 0.6), 1),
            (lambda: enter(page, "Price", 2, rng.choice(["1,200", "3\n4", "", "7", "dear"])), 2),
            (lambda: enter(page, "Type", 5, rng.choice(["category", "number", "date"])), 1),
            (put(page.reading.header_row, "value", None, 1), 0.7),
            (put(panel.curve, "value", *range(5)), 3),
            (lambda: tell(page.status, {"type": "stop"}), 0.7),
            (panel.undo.click, 1),
            (panel.clear.click, 1),
            (toggle, 3),
            (lambda: act(page, "choose", rng.choice(["short", "recommended", "safe"])), 2),
            (lambda: act(page, "swap", rng.choice([0, 4])), 1),
            (page.controls.run.click, 7),
            (download, 10),
            (lambda: jobs and jobs.pop(rng.randrange(len(jobs)))(), 40),
        ]
        rng.choices(*zip(*moves, strict=True))[0]()

    def check_screen(self):
        page, panel = self.page, self.page.decision
        assert "has a fault" not in page.status.problem
        assert ("bad.csv" in page.status.problem) <= (page.source.file.name == "bad.csv")
        assert page.controls.upload.name in page.finding.lines[-1]
        current = looks_current(panel.view.widget, panel.panel.widget)
        assert {one.disabled for one in panel.panel.downloads.values()} == {not current}
        if not current:
            assert "Measure" not in page.finding.lines[0] or not looks_current(page.finding)
            assert panel.panel.code.lines == []
            return
        state, kept = page.state.deciding, ticked(page)
        selector, roles = state.result.proposed, self.roles()
        assert list(selector.verdicts_.index) == list(self.frame().columns.drop(roles))
        assert selector.task_ == {"none": "reconstruction", "survival": "survival"}.get(
            page.controls.task.value, "regression"
        )
        assert (selector.max_features, selector.min_score) == (state.max_features, panel.goal.value)
        listed = [name for names in lists(page).values() for name in names]
        assert sorted(listed) == sorted(self.frame().columns.drop(roles))
        boxes = {n: box for n, box in cells(page.columns.widget, "Price").items() if n not in roles}
        assert (selector.costs or {}) == {
            n: float(b["text"]) for n, b in boxes.items() if b["text"]
        }
        for name, menu in cells(page.columns.widget, "Type").items():
            if name not in roles:
                assert (menu["text"] == "category") == (state.result.X[name].dtype == "category")
        assert all((n in kept) == side for n, side in state.ticks.items() if n not in roles)
        if page.state.ask == "measure" and state.result.selection.signal:
            assert re.search(
                f"Measure {len(kept) or 'none'} of|too few to decide", page.finding.lines[0]
            )
        assert all(repr(name) in "".join(panel.panel.code.lines) for name in roles)

    def check_files(self):
        page = self.page
        for label, panel, arrived in self.waiting:
            if not arrived:
                continue
            file, kept = io.BytesIO(arrived.pop()), ticked(page)
            self.seen[label] += 1
            assert looks_current(panel.widget, *panel.widget.children)
            if label == "Python":
                self.check_script(file.read(), panel)
                continue
            if label == "Predictions":
                expected = ad.load(io.BytesIO(self.saved)).predict(self.frame())
                np.testing.assert_allclose(pd.read_csv(file)["predicted y0"], expected, rtol=1e-5)
                continue
            verdicts = cells(details(page).tables[0], "Verdict")
            if label == "Decision":
                assert set(ad.load(file).kept_) == kept
            elif label == "Verdicts":
                assert pd.read_csv(file, index_col=0)["verdict"].to_dict() == verdicts
            else:
                saved, unsure = (
                    pd.read_csv(file),
                    {n for n in verdicts if verdicts[n] == "undecided"},
                )
                assert set(saved) == kept | unsure | set(self.roles())
                pd.testing.assert_frame_equal(saved, self.frame()[saved.columns])

    def check_script(self, script, panel):
        exec(script, names := {})
        state = self.page.state
        if panel is self.page.panels["check"]:
            assert names["check"].summary == state.checking.result.found.summary
            return
        assert set(names["selector"].kept_) == ticked(self.page)
        if not state.deciding.result.selection.is_estimate:
            assert names["selector"].error_ == state.deciding.result.selection.metrics.error.value

    def frame(self):
        return self.files[self.page.controls.upload.name]

    def roles(self):
        """As the controls show them."""
        controls = self.page.controls
        if controls.task.value == "survival":
            return [controls.target.value, controls.event.value]
        more = controls.more_targets.entries[0][0].removeprefix("None").split(", ")
        return [] if controls.task.value == "none" else [controls.target.value, *filter(None, more)]


@pytest.mark.parametrize("seed", range(2))
def test_the_controls_the_run_and_every_download_agree(seed, hold, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    walk = Walk(seed, hold)
    for _ in range(300):
        walk.step()
        walk.check_screen()
        walk.check_files()
    assert walk.seen["Python"]
