"""What each stage after the elimination is worth: the set is recorded as it leaves each one.

python benchmarks/ablation.py FOLDER OUTPUT.pickle
"""

import pickle
import sys
import time
import warnings
from pathlib import Path

import selection
import tables

import anidash as ad
from anidash.selection import choose, deciding


def stages(X, y, seed, groups=None, **settings):
    """The kept columns after each stage, and the processor time of the whole fit."""
    sets, originals, seen = {}, dict(vars(deciding)), {}

    def record(stage, items):
        study = seen["study"]
        sets[stage] = [
            n for n, k in zip(study.problem.names, study.columns(items), strict=True) if k
        ]

    def enough(study, path):
        seen["study"] = study
        losses = [trial.losses for trial in path.trials]
        size = choose.choose(
            path.sizes, choose.np.array(losses), study.judge.card.shares, path.allowed
        )
        record("size", path.place < size)
        more = originals["_enough_without_networks"](study, path)
        record("without networks", path.place < max(size, more))
        return more

    def trim(*arguments):
        record("trim", items := originals["trim"](*arguments))
        return items

    def spares(*arguments):
        record("spares", (decision := originals["_without_spares"](*arguments)).items)
        return decision

    vars(deciding).update(_enough_without_networks=enough, trim=trim, _without_spares=spares)
    start = time.process_time()
    selector = ad.ANISelector(n_jobs=1, random_state=seed, **settings).fit(X, y, groups=groups)
    vars(deciding).update(originals)
    return selector, sets | {"rescue": selector.kept_}, time.process_time() - start


def main(folder, output):
    warnings.simplefilter("ignore")
    runs = []
    for work, seed in ("plain", 100), ("known", 100), ("copies", 100), ("plain", 101):
        if work == "known":
            for name in "led", "xor", "friedman1", "example3", "arm", "breast_cancer":
                for own in range(seed, seed + 5):
                    case = selection.PROBLEMS[name][0](own, folder)
                    _, sets, seconds = stages(case.X, case.y, own)
                    useless = set(case.X.columns[~case.useful])
                    runs += [
                        {
                            "work": work,
                            "table": name,
                            "seed": own,
                            "stage": stage,
                            "seconds": seconds,
                        }
                        | {"useless": len(useless & set(kept)), "useful": len(set(kept) - useless)}
                        for stage, kept in sets.items()
                    ]
            continue
        for name in tables.TABLES | tables.OTHERS:
            if work == "copies" and (
                name
                in (
                    "pd_speech",
                    "permeability_qsar",
                    "leaf_id_flavia",
                    "Caravan",
                    "ames",
                    "hepatic_injury_qsar",
                )
            ):
                continue
            case = tables.split(name, seed, folder, copies=work == "copies")
            selector, sets, seconds = stages(case.X, case.y, seed, task=case.task)
            predict = selector.predict if case.classes is None else selector.predict_proba
            for stage, kept in sets.items():
                run = {"work": work, "table": name, "seed": seed, "stage": stage, "kept": kept}
                run |= {"seconds": seconds, "share": len(kept) / case.X.shape[1]}
                run["useless"] = sum(own.startswith(tables.COPY) for own in kept)
                if work == "plain":
                    best = tables.referee(case, case.X.columns)
                    run["lost"] = best - tables.referee(case, kept)
                    run["behind"] = best - case.skill(predict(case.X_test))
                runs.append(run)
            output.write_bytes(pickle.dumps(runs))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
