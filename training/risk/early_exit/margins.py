"""What wider or narrower margins for the early exit would lose and save, on validation data.

`python -m training.risk.early_exit.margins DATA MODEL`
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from heedful.progress import in_chunks
from heedful.risk.scorer import Scorer
from training.risk.early_exit.passages import labelled, posts
from training.risk.early_exit.verdicts import as_lines
from training.risk.thresholds import for_each_language

FACTORS = (0.25, 0.5, 1, 2)  # on the model's own `plain` margins


def report(scorer: Scorer, data: Path, language: str) -> None:
    (network,) = (network for network in scorer.networks if language in network.languages)
    if not network.exit:
        return
    found = [("labelled", own) for own in labelled(language, data, True)] + list(posts(language, data, True))
    passages = [as_lines(passage, language) for _, passage in found]

    def findings(early_exit: bool) -> np.ndarray:
        chunks = in_chunks("Reading", passages, lambda lines: "".join(line.sentence.text for line in lines))
        chances = [own.chances for chunk in chunks for own in scorer.judge(chunk, early_exit)]
        return chances >= scorer.scale.ordered_thresholds()

    full, plain, windows = findings(False), network.exit.plain, network.windows(passages)
    print(language, "posts at each level or higher, and with each mark:", full.sum(axis=0))
    for factor in FACTORS:
        network.exit.plain, doubted = plain * factor, defaultdict(list)
        for window, places in zip(windows, network.exit.judge([window.run for window in windows])[1], strict=True):
            doubted[found[window.passage][0]] += [place in places for place in range(len(window.lines))]
        shares = (f"{source} {np.mean(own):.2f}" for source, own in doubted.items())
        print(factor, "loses", (full & ~findings(True)).sum(axis=0), "and doubts of the sentences:", *shares)


if __name__ == "__main__":
    for_each_language(report, __doc__)
