"""The two stages on ONNX Runtime, and how their verdicts become one score."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np

from heedful.encoder.batches import on_all_cores
from heedful.encoder.cache import bound_network, bound_trunk
from heedful.encoder.runtime import Array, Graph
from heedful.errors import ModelError
from heedful.installation import command_for_extra
from heedful.model_folder.folder import ModelFolder
from heedful.replies.inputs import Arrays, PairInputs, own_inputs, vector_inputs
from heedful.replies.joined import JoinedInputs
from heedful.replies.messages import Candidate, Message
from heedful.replies.settings import Stage
from heedful.replies.vocabulary import VOCABULARY, Vocabulary

FIRST, SECOND = "-stage1", "-stage2"  # after the embedder's name, these name their parts
READER, JUDGE = "reader", "judge"
REJECTED = 0.001  # stage 1's rejects score below this, and its survivors above


def scores_of(first: Array, second: Array) -> Array:
    """From each stage's log-odds. Stage 2's count only where stage 1's are not negative."""
    kept, fits = (np.exp(-np.logaddexp(0, -logits.astype(np.float64))) for logits in (first, second))
    return np.where(first >= 0, REJECTED + (1 - REJECTED) * fits, 2 * REJECTED * kept)


class StageScorer:
    def __init__(self, model: ModelFolder, name: str) -> None:
        self._stage, folder = model.settings(name, Stage), bound_network(model, name, [READER, JUDGE])
        self._reader, self._judge = Graph(folder, READER), Graph(folder, JUDGE)
        self._inputs: PairInputs = vector_inputs
        if self._stage.shape.variant == "joined":
            tokenizer = bound_trunk(model, name.partition("-")[0]) / "tokenizer.json"
            self._inputs = JoinedInputs(tokenizer, model.encoder(name).max_tokens)
        elif self._stage.shape.variant == "graph":
            if not find_spec("networkx"):
                remedy = f"Run: {command_for_extra('graph')}"
                raise ModelError(f"The model in {model.path} needs the extra `graph`. {remedy}")
            from heedful.replies.concepts import ConceptInputs

            self._inputs = ConceptInputs(Vocabulary.load(model.file(f"{name}/{VOCABULARY}")))

    def logits(self, post: Message, candidates: Sequence[Candidate]) -> Array:
        own = _batched(own_inputs(post, "post", self._stage))

        def logit(candidate: Candidate) -> float:
            windows = [self._reader(**_batched(window))[0] for window in self._inputs(post, candidate)]
            other = _batched(own_inputs(candidate.reply, "reply", self._stage))
            return float(self._judge(pair=sum(windows[1:], windows[0]) / len(windows), **own, **other)[0][0])

        slow = self._stage.shape.variant == "joined"
        return np.array(on_all_cores(logit, candidates) if slow else list(map(logit, candidates)))


def _batched(arrays: Arrays) -> Arrays:
    return {name: array[None] for name, array in arrays.items()}
