"""What each threshold would catch and cost, on validation data: `python -m training.risk.thresholds DATA MODEL`."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from heedful.evaluation.metrics import f1
from heedful.model_folder.folder import open_folder
from heedful.records import Post
from heedful.risk.scorer import Scorer
from heedful.text.lines import lines_of
from training.corpora import VALIDATION, corpus
from training.risk.sources import examples_for

THRESHOLDS = (0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7)
ORDINARY = {"en": "emotion/goemotions", "zh": "emotion/weibo"}
ORDINARY_POSTS = 2000
URGENT, SEVERE, MARKS = 1, 2, slice(3, None)  # places among the chances


def report(scorer: Scorer, data: Path, language: str) -> None:
    found = [item for item in examples_for(language, data, ()) if item.validation]
    chances = np.array([judgement.chances for judgement in scorer.judge([item.example.lines for item in found])])
    levels = np.array([item.example.level for item in found])
    marked = np.array([any(item.example.marks) for item in found])
    sources = np.array([item.source for item in found])
    posts = [lines_of(Post("", row["text"])) for row in corpus(data, ORDINARY[language], VALIDATION)[:ORDINARY_POSTS]]
    ordinary = np.array([judgement.chances for judgement in scorer.judge(posts)])

    written = sources == f"written-{language}"
    shares = {
        "written, urgent caught": chances[written & (levels >= 2), URGENT],
        "written, false alarms": chances[written & (levels < 2), URGENT],
        "ordinary, urgent": ordinary[:, URGENT],
        "severe called severe": chances[written & (levels == 3), SEVERE],
        "moderate called severe": chances[levels == 2, SEVERE],
        "written, marks caught": chances[written & marked, MARKS].max(axis=1),
        "real, marks caught": chances[~written & marked, MARKS].max(axis=1),
        "false marks": chances[~marked, MARKS].max(axis=1),
        "ordinary, marked": ordinary[:, MARKS].max(axis=1),
    }
    rows = {name: [np.mean(scores >= threshold) for threshold in THRESHOLDS] for name, scores in shares.items()}
    for source in sorted(set(sources)):
        own = sources == source
        rows[f"{source}, F1"] = [f1(levels[own] >= 2, chances[own, URGENT] >= threshold) for threshold in THRESHOLDS]
    for name, values in ({language: THRESHOLDS} | rows).items():
        print(f"{name:24}", *(f"{value:.3f}" for value in values))


def for_each_language(report: Callable[[Scorer, Path, str], None], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    options = parser.parse_args()
    scorer = Scorer(open_folder(options.model, "risk"))
    for language in sorted(scorer.languages):
        report(scorer, options.data, language)


if __name__ == "__main__":
    for_each_language(report, __doc__)
