"""Adapting a model to 500 labelled posts, against SetFit on the same posts in the same run.

SetFit's default schedule would take hours here, so it is stopped once it has trained for twice heedful's whole time.
"""

import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import heedful
from benchmarks.figures import Figure
from benchmarks.peers import MINILM
from benchmarks.process import HEEDFUL, run
from heedful.evaluation.intervals import bootstrap
from heedful.evaluation.metrics import f1
from training.corpora import Row, corpus

POSTS = 500


def measure(data: Path, model: Path | None) -> Iterator[Figure]:
    training, test = corpus(data, "risk/sos", (2, 3, 4))[:POSTS], corpus(data, "risk/sos", (0, 1))
    with tempfile.TemporaryDirectory() as scratch:
        posts, out = Path(scratch, "posts.jsonl"), Path(scratch, "model")
        posts.write_text("".join(json.dumps(row) + "\n" for row in training), encoding="utf-8")
        seconds = run(HEEDFUL, "train", "risk", posts, "-o", out, *(["--model", model] if model else [])).seconds
        urgent = {result.id: result.urgent for result in heedful.triage(test, by="post", model=out)}
    their_seconds, theirs = _setfit(training, test, 2 * seconds)
    truth, ours = np.array([row["label"] == "high" for row in test]), np.array([urgent[row["id"]] for row in test])
    found = bootstrap(lambda drawn: {"": f1(truth[drawn], ours[drawn])}, range(len(test)))[""]
    yield Figure("adapting: seconds", seconds, baseline=their_seconds)
    yield Figure("adapting: share of SetFit's time", seconds / their_seconds)
    yield Figure("adapting: F1 of high", found.value, found.low, found.high, len(test), f1(truth, theirs))


def _setfit(training: Sequence[Row], test: Sequence[Row], seconds: float) -> tuple[float, np.ndarray]:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments
    from transformers import TrainerCallback

    class Deadline(TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            control.should_training_stop = time.perf_counter() - started > seconds

    started = time.perf_counter()
    model = SetFitModel.from_pretrained(MINILM["zh"])
    examples = Dataset.from_list([{"text": row["text"], "label": int(row["label"] == "high")} for row in training])
    with tempfile.TemporaryDirectory() as scratch:
        # No warm-up, or a run that is stopped early would never reach its learning rate.
        arguments = TrainingArguments(
            scratch, num_iterations=5, warmup_proportion=0, save_strategy="no", report_to="none"
        )
        Trainer(model, arguments, train_dataset=examples, callbacks=[Deadline()]).train()
    return time.perf_counter() - started, np.asarray(model.predict([row["text"] for row in test])) == 1
