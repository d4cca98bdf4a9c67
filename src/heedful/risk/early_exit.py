"""A small network on the encoder's word embeddings, which lets plainly ordinary text skip the encoder's layers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct, structs

from heedful.encoder.batches import in_batches
from heedful.encoder.cache import bound_network
from heedful.encoder.runtime import Array, Graph
from heedful.model_folder.folder import ModelFolder
from heedful.model_folder.manifest import Part
from heedful.risk.passes import EXIT_JUDGE, EXIT_READER, Run, judged
from heedful.risk.scale import Scale

_BATCH_TOKENS = 2048


class Margins(Struct, frozen=True):
    """Shares of the model's thresholds, one for each chance."""

    plain: tuple[float, ...]  # under these by the exit, a window or a sentence is plainly ordinary
    cleared: tuple[float, ...]  # under these by the exit, and by the full model in its doubtful sentences, it is too


class ExitSettings(Struct, frozen=True):
    exit: Margins | None = None


def without_exit(part: Part) -> Part:
    return structs.replace(part, network={name: value for name, value in part.network.items() if name != "exit"})


class EarlyExit:
    def __init__(self, model: ModelFolder, part: str, margins: Margins, scale: Scale) -> None:
        thresholds = scale.ordered_thresholds()
        if any(len(own) != len(thresholds) or not 0 <= min(own) <= max(own) < 1 for own in structs.astuple(margins)):
            raise model.damaged("its early exit and its labels do not agree")
        self.plain, self.cleared = thresholds * margins.plain, thresholds * margins.cleared
        self._folder = bound_network(model, part, [EXIT_READER, EXIT_JUDGE])

    @classmethod
    def of(cls, model: ModelFolder, part: str, scale: Scale) -> "EarlyExit | None":
        margins = model.settings(part, ExitSettings).exit
        return cls(model, part, margins, scale) if margins else None

    @cached_property
    def _graphs(self) -> tuple[Graph, Graph]:
        return Graph(self._folder, EXIT_READER), Graph(self._folder, EXIT_JUDGE)

    def judge(self, runs: Sequence[Run]) -> tuple[Array, list[list[int]]]:
        """Each run's chances, and the places of its doubtful sentences: none, some or all."""
        reader, judge = self._graphs
        pieces = (ids for sentences, _ in runs for ids in sentences)
        steps = max(reader.batch_steps, _BATCH_TOKENS)
        read = in_batches(lambda batch: reader(ids=np.array(batch, np.int64)), pieces, lambda ids: (len(ids),), steps)
        chances = judged(runs, read, judge).chances
        doubtful: list[list[int]] = [[] for _ in runs]
        rows = np.flatnonzero((chances >= self.plain).any(axis=1)).tolist()
        singles = list({ids for row in rows for ids in runs[row][0]})
        if singles:
            alone = judged([((ids,), (ids,)) for ids in singles], read, judge).chances
            plain = dict(zip(singles, np.all(alone < self.plain, axis=1).flat, strict=True))
        for row in rows:
            places = [place for place, ids in enumerate(runs[row][0]) if not plain[ids]]
            doubtful[row] = places if places and (chances[row] < self.cleared).all() else [*range(len(runs[row][0]))]
        return chances, doubtful
