"""One pass of MPIF on ONNX Runtime: sentences become vectors, and windows of them become chances."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from heedful.encoder.batches import Outputs, in_batches
from heedful.encoder.runtime import Array, Graph
from heedful.encoder.tokens import Ids
from heedful.errors import ModelError

READER, JUDGE = "reader", "judge"
EXIT_READER, EXIT_JUDGE = "exit-reader", "exit-judge"
PHRASE, SENTENCE, ATTENTION = range(3)  # a reader's outputs

Run = tuple[tuple[Ids, ...], tuple[Ids, ...]]  # the pieces for the sentence branch, and those for the phrase branch


@dataclass(frozen=True)
class Verdicts:
    chances: Array  # a row for each run
    attention: list[Array]  # on each run's sentences


def judged(runs: Sequence[Run], read: Mapping[Ids, Outputs], judge: Graph) -> Verdicts:
    def vectors(pieces: Iterable[tuple[Ids, ...]], output: int) -> Array:
        return np.array([[read[ids][output] for ids in own] for own in pieces])

    def run(rows: list[int]) -> list[Array]:
        sentences, phrases = zip(*(runs[row] for row in rows), strict=True)
        return judge(sentences=vectors(sentences, SENTENCE), phrases=vectors(phrases, PHRASE))

    found = in_batches(run, range(len(runs)), lambda row: tuple(map(len, runs[row])), judge.batch_steps)
    chances = np.array([found[row][0] for row in range(len(runs))], np.float64).clip(0, 1)
    if not np.isfinite(chances).all():
        raise ModelError("The model gave no number for a text, so its weights are unsound. Retrain it.")
    return Verdicts(chances, [found[row][1] for row in range(len(runs))])
