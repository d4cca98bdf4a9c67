"""A small network on the encoder's word embeddings, which lets plainly ordinary windows skip the encoder's layers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct, structs, to_builtins

from heedful.encoder.batches import in_batches
from heedful.encoder.cache import bound_network
from heedful.encoder.runtime import Array, Graph
from heedful.model_folder.folder import ModelFolder
from heedful.model_folder.manifest import Part
from heedful.risk.passes import EXIT_JUDGE, EXIT_READER, Run, judged
from heedful.risk.scale import Scale

_BATCH_TOKENS = 4096


class ExitSettings(Struct, frozen=True):
    exit_margins: tuple[float, ...] = ()  # a window leaves if each chance is under this share of its threshold


def without_exit(part: Part) -> Part:
    return structs.replace(part, network=part.network | to_builtins(ExitSettings()))


class EarlyExit:
    def __init__(self, model: ModelFolder, part: str, margins: Sequence[float], scale: Scale) -> None:
        self._folder = bound_network(model, part, [EXIT_READER, EXIT_JUDGE])
        thresholds = scale.ordered_thresholds()
        if len(margins) != len(thresholds) or not all(0 <= margin < 1 for margin in margins):
            raise model.damaged("its early exit and its labels do not agree")
        self.limits = np.multiply(margins, thresholds)

    @classmethod
    def of(cls, model: ModelFolder, part: str, scale: Scale) -> "EarlyExit | None":
        margins = model.settings(part, ExitSettings).exit_margins
        return cls(model, part, margins, scale) if margins else None

    @cached_property
    def _graphs(self) -> tuple[Graph, Graph]:
        return Graph(self._folder, EXIT_READER), Graph(self._folder, EXIT_JUDGE)

    def judge(self, runs: Sequence[Run]) -> tuple[Array, Array]:
        """Each run's chances, and whether they are so low that it may leave."""
        reader, judge = self._graphs
        pieces = (ids for sentences, _ in runs for ids in sentences)
        steps = max(reader.batch_steps, _BATCH_TOKENS)
        read = in_batches(lambda batch: reader(ids=np.array(batch, np.int64)), pieces, lambda ids: (len(ids),), steps)
        chances = judged(runs, read, judge).chances
        return chances, np.asarray((chances < self.limits).all(axis=1))
