"""BERT-RF: a forest for each label, on the tuned encoder's vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from heedful.encoder.hardware import usable_cores
from heedful.errors import InputError
from heedful.tagging.training.learner import Encoded, TagLearner

_TREES = 200


def grow_forests(learner: TagLearner, examples: Sequence[Encoded]) -> list[Any]:
    vectors = learner.read([ids for pieces, _ in examples for ids in pieces])[1]
    forests = []
    for truth in np.array([truth for pieces, truth in examples for _ in pieces]).T:
        if not (truth == 0).any() or not (truth == 1).any():
            raise InputError("A forest needs texts with and without each label, in each language. Add some.")
        forest = RandomForestClassifier(_TREES, min_samples_leaf=2, max_leaf_nodes=500, n_jobs=usable_cores())
        known = ~np.isnan(truth)
        forests.append(forest.set_params(random_state=learner.settings.seed).fit(vectors[known], truth[known] == 1))
    return forests


def exported(forest: Any) -> bytes:
    from skl2onnx import to_onnx
    from skl2onnx.common.data_types import FloatTensorType

    inputs = [("vector", FloatTensorType([None, forest.n_features_in_]))]
    graph = to_onnx(forest, None, "forest", inputs, {"": 17, "ai.onnx.ml": 3}, options={"zipmap": False})
    return bytes(graph.SerializeToString())
