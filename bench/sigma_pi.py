#!/usr/bin/python3
"""Compares barynet's sigma-pi networks with scikit-learn's decision tree and random forest.

Exits 1 if a target is missed. Needs scikit-learn, pandas and h5py. The accuracy part reads its
data sets from the folder that BARYNET_DATA_DIR names.
"""

import argparse
import os
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

import h5py
import numpy as np
import pandas
import sklearn
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from harness.measure import run_once

FIVE_FOLD = ["tic-tac-toe", "vote", "car", "kr-vs-kp", "mushroom", "splice"]
MONKS = ["monks-1", "monks-2", "monks-3"]
ROWS = 100_000
FLAGS = 100

Split = tuple[pandas.DataFrame, pandas.DataFrame]  # The last column is the class.
Verdicts = dict[str, bool]


@dataclass(frozen=True)
class Outcome:
    accuracy: float
    products: int
    seconds: float


class Barynet:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program = str(program)
        self.samples, self.queries, self.model, self.result = (
            folder / name for name in ("samples.csv", "queries.csv", "model.h5", "result.csv"))

    def load(self, split: Split) -> None:
        split[0].to_csv(self.samples, index=False)
        split[1].iloc[:, :-1].to_csv(self.queries, index=False)
        self.truth = split[1].iloc[:, -1].astype(str)

    def run(self, *options: str) -> Outcome:
        train = ["train", "--method", "sigma-pi", "--samples", str(self.samples), *options]
        predict = ["predict", "--model", str(self.model), "--queries", str(self.queries)]
        seconds = 0.0
        for command, output in ((train, self.model), (predict, self.result)):
            whole = [self.program, *command, "--output", str(output)]
            seconds += run_once(whole, output, timeout=600).seconds
        labels = pandas.read_csv(self.result, dtype=str, usecols=[self.truth.name]).iloc[:, 0]
        with h5py.File(self.model) as model:
            products = len(model["sigma_pi/1/weights"])
        return Outcome(100 * np.mean(labels.to_numpy() == self.truth.to_numpy()), products, seconds)


def splits(folder: Path, name: str, repeats: int) -> Iterator[Split]:
    def read(suffix: str) -> pandas.DataFrame:
        return pandas.read_csv(folder / f"{name}{suffix}.csv", dtype=str, keep_default_na=False)

    for seed in range(repeats):
        if name in MONKS:
            yield read(".train"), read(".test")
            continue
        table = read("")
        folds = StratifiedKFold(5, shuffle=True, random_state=seed)
        for train, test in folds.split(table, table.iloc[:, -1]):
            yield table.iloc[train], table.iloc[test]


def score_split(barynet: Barynet, split: Split, seed: int) -> dict[str, float]:
    barynet.load(split)
    committee, neuron = barynet.run("--seed", str(seed)), barynet.run("--network", "neuron")
    train = pandas.get_dummies(split[0].iloc[:, :-1])
    test = pandas.get_dummies(split[1].iloc[:, :-1]).reindex(columns=train.columns, fill_value=0)
    forest = RandomForestClassifier(random_state=seed).fit(train, split[0].iloc[:, -1])
    tree = DecisionTreeClassifier(random_state=seed).fit(train, split[0].iloc[:, -1])
    truth = split[1].iloc[:, -1]
    return {"committee": committee.accuracy, "forest": 100 * forest.score(test, truth),
            "neuron": neuron.accuracy, "tree": 100 * tree.score(test, truth),
            "products": neuron.products, "leaves": tree.get_n_leaves()}


def accuracy(barynet: Barynet, folder: Path, repeats: int) -> Verdicts:
    table = pandas.DataFrame({
        name: pandas.DataFrame(score_split(barynet, split, seed) for seed, split
                               in enumerate(splits(folder, name, repeats))).mean()
        for name in FIVE_FOLD + MONKS}).T
    six = table.loc[FIVE_FOLD]
    mean = table.loc["mean of the six"] = six.mean()
    print(table.round(2).to_string())
    return {
        "the committee's mean is at least the forest's": mean.committee >= mean.forest,
        "no set is more than 1.5 points behind": (six.forest - six.committee).max() <= 1.5,
        "the neuron is within 1 point of the tree": mean.neuron >= mean.tree - 1,
        "it has at most half as many products as leaves": mean.products <= mean.leaves / 2,
    }


def flag_rows(random: np.random.Generator, flipped: float) -> pandas.DataFrame:
    flags = random.random((ROWS, FLAGS)) < 0.5
    rules = [{3: 1, 41: 1, 77: 0}, {8: 1, 19: 1, 52: 1, 90: 1}, {3: 0, 25: 1, 64: 1},
             {12: 1, 33: 0, 47: 1, 58: 0, 99: 1}]
    labels = np.any([(flags[:, list(rule)] == list(rule.values())).all(axis=1) for rule in rules],
                    axis=0)
    table = pandas.DataFrame(flags.astype(np.uint8)).add_prefix("flag")
    return table.assign(label=np.where(labels ^ (random.random(ROWS) < flipped), "yes", "no"))


def speed(barynet: Barynet, name: str, flipped: float, target: float) -> Verdicts:
    """barynet's two whole commands, files included, against the forest's calls alone."""
    random = np.random.default_rng(1)
    train, test = flag_rows(random, flipped), flag_rows(random, flipped)
    barynet.load((train, test))
    ours = barynet.run()
    points, queries = (table.iloc[:, :-1].to_numpy(np.float32) for table in (train, test))
    answers = train.label == "yes"
    start = time.perf_counter()
    labels = RandomForestClassifier(random_state=0).fit(points, answers).predict(queries)
    seconds = time.perf_counter() - start
    theirs = 100 * np.mean(labels == (test.label == "yes"))
    print(f"{name}: barynet {ours.seconds:.2f} s, {ours.accuracy:.2f}%; "
          f"forest {seconds:.2f} s, {theirs:.2f}%; {seconds / ours.seconds:.1f} times as fast")
    return {f"{name}: at least {target:g} times as fast": seconds >= target * ours.seconds,
            f"{name}: within 2 points of the forest": ours.accuracy >= theirs - 2}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["accuracy", "clean", "noisy"])
    parser.add_argument("--repeats", type=int, default=3, help="of the five folds (default: 3)")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    options = parser.parse_args()
    data = os.environ.get("BARYNET_DATA_DIR")
    if options.only == "accuracy" and not data:
        parser.error("set BARYNET_DATA_DIR to the folder of data sets")

    print("scikit-learn", sklearn.__version__)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    verdicts: Verdicts = {}
    with tempfile.TemporaryDirectory() as folder:
        barynet = Barynet(options.build / "bin" / "barynet", Path(folder))
        if not data:
            print("accuracy: skipped without BARYNET_DATA_DIR")
        elif options.only in (None, "accuracy"):
            verdicts |= accuracy(barynet, Path(data), options.repeats)
        for name, flipped, target in (("clean", 0.0, 5), ("noisy", 0.05, 1)):
            if options.only in (None, name):
                verdicts |= speed(barynet, name, flipped, target)
    for claim, met in verdicts.items():
        print("met   " if met else "MISSED", claim)
    return 0 if all(verdicts.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
