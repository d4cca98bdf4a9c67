"""What wider or narrower margins for the early exit would lose and save.

On validation data: `python -m training.risk.exit_margins DATA MODEL`.
"""

import argparse
from pathlib import Path

import numpy as np

from heedful.model_folder.folder import open_folder
from heedful.progress import in_chunks
from heedful.records import Post
from heedful.risk.scorer import Scorer
from heedful.text.lines import lines_of
from training.risk.distil.gather import gathered

FACTORS = (0.25, 0.5, 1, 2, 4, 8, 16)  # on the model's own margins
URGENT = 1  # its place among the chances


def report(scorer: Scorer, data: Path, language: str) -> None:
    passages = [passage for passage in gathered(language, data) if passage.validation]
    (network,) = (network for network in scorer.networks if language in network.languages)
    early, full, windows = [], [], []
    for chunk in in_chunks("Reading", passages, lambda passage: passage.text):
        own = network.windows([lines_of(Post("", "\n\n".join(passage.sentences))) for passage in chunk])
        early += list(network.exit.judge([window.run for window in own])[0])
        full += [judgement.chances for judgement in scorer.judge([window.lines for window in own])]
        windows += [(chunk[window.passage].source, sum(map(len, window.run[0]))) for window in own]
    sources, sizes = map(np.array, zip(*windows, strict=True))
    shares = np.max(early / network.exit.limits, axis=1)
    found = np.array(full) >= scorer.scale.ordered_thresholds()
    print(f"{language}: {found[:, URGENT].sum()} urgent windows, {found.any(axis=1).sum()} with any finding")
    for factor in FACTORS:
        lost = found[shares < factor]
        read = {name: np.average(shares >= factor, weights=sizes * (sources == name)) for name in sorted(set(sources))}
        print(factor, f"loses {lost.sum(axis=0)}; reads", *(f"{name} {share:.2f}" for name, share in read.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    options = parser.parse_args()
    scorer = Scorer(open_folder(options.model, "risk"))
    for language in sorted(scorer.languages):
        report(scorer, options.data, language)


if __name__ == "__main__":
    main()
