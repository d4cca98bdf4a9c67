"""One peer in a process of its own. Takes a JSON file of what to embed, and prints the times as JSON."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.peers import BERT, BERT_BASE, INT8, MINILM

BERT_BATCHES = 12


def _load(peer: str, language: str, cores: int) -> Callable[[list[str]], float]:
    if peer == INT8:
        from benchmarks.peers import in_onnx

        return in_onnx.load(language, cores)
    from benchmarks.peers import in_torch

    if peer == BERT:
        return in_torch.load(BERT_BASE[language], cores, BERT_BATCHES)
    return in_torch.load(MINILM[language], cores)


def main(peer: str, language: str, cores: int, inputs: list[list[str]]) -> None:
    embed, times = _load(peer, language, cores), []
    for sentences in inputs:
        started = time.perf_counter()
        share = embed(sentences)
        spent = time.perf_counter() - started
        times.append({"spent": spent, "whole": spent / share})
    print(json.dumps(times))


if __name__ == "__main__":
    main(**json.loads(Path(sys.argv[1]).read_text("utf-8")))
