"""How often the recommendation keeps its tolerance, over resampled splits of a classifier's cached outputs.

Each split draws both halves of calibration, with replacement, from all the held-out rows. It sweeps the thresholds
of the study's best networks anew and recommends anew. The loss over all those rows is then the exact truth.

python -m benchmarks promise STORAGE [--study NAME]
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.variations import assessor_of
from qlsearch.bundle.tree import Node
from qlsearch.policy.outcomes import Arrays, Outcomes
from qlsearch.policy.recommend import CONFIDENCE
from qlsearch.search.assessing import Assessor
from qlsearch.search.blueprint import Network
from qlsearch.search.scoring import Half, Part, Scorer
from qlsearch.search.standing import Judge, Standing
from qlsearch.search.trial import Trial
from qlsearch.verbs.opening import open_study


class Resampled(Scorer):
    def __init__(self, real: Scorer, rows: np.ndarray) -> None:
        super().__init__(real.setting)
        self.real, self.rows = real, rows
        self.truth = real.setting.dataset.truth[self.data.calibration.start :][rows]

    def outcomes(self, tree: Node, targets: str, part: Part) -> Outcomes:
        first, second = (self.real.outcomes(tree, targets, each) for each in ("calibration", "test"))
        if part == "test":
            return second
        pairs = zip(first.levels, second.levels, strict=True)
        levels = tuple({name: np.r_[a[name], b[name]][self.rows] for name in a} for a, b in pairs)
        return Outcomes(np.r_[first.routes, second.routes][self.rows], levels)

    def errors(self, answers: Arrays, half: Half) -> np.ndarray:
        return np.split(self.task.search_errors(answers, self.truth), [self.data.part_sizes[1]])[half == "confirm"]

    def tempered(self, network: Network) -> Network:
        return network


def main(storage: Path, study: str | None, splits: int) -> None:
    opened = open_study(study, storage, None)
    real, data, max_drop = opened.judge.scorer, opened.problem.data, opened.judge.preferences.max_drop
    meter = assessor_of(opened).meter
    networks = {trial.network.key: trial.network for trial in opened.standing().portable}
    held_out = sum(data.part_sizes[1:])
    everything = Judge(Resampled(real, np.arange(held_out)), opened.judge.preferences)

    def true_error(trial: Trial) -> float:
        return float(np.r_[everything.errors(trial, "rank"), everything.errors(trial, "confirm")].mean())

    drops, gains = [], []
    for seed in range(splits):
        rows = np.random.default_rng(seed).integers(0, held_out, sum(data.part_sizes[1:3]))
        judge, trials = Judge(Resampled(real, rows), opened.judge.preferences), []
        for network in networks.values():
            trials += Assessor(judge, meter).trials(network, Standing(trials, judge), always=False)
        standing = Standing(trials, judge)
        drops.append(true_error(standing.recommendation.trial) - true_error(standing.reference))
        gains.append(standing.conversions["int8"].latency_ms / standing.recommendation.trial.latency_ms)
    kept = np.sum(np.array(drops) <= max_drop)
    print(f"Kept the tolerance of {max_drop:.2%} in {kept} of {splits} splits; {CONFIDENCE:.0%} is promised.")
    print("Loss, least, median and most: {:.2%}, {:.2%}, {:.2%}".format(*np.percentile(drops, [0, 50, 100])))
    print("Speed over int8: {:.1f}x, {:.1f}x, {:.1f}x".format(*np.percentile(gains, [0, 50, 100])))


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("storage", type=Path)
    parser.add_argument("--study")
    parser.add_argument("--splits", type=int, default=20)
