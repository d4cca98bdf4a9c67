"""Triage beside the peers: on large inputs, and on one post from a cold start."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure
from benchmarks.peers import BERT, INT8, SENTENCE_TRANSFORMERS
from benchmarks.process import HEEDFUL, Cost, run
from benchmarks.speed.inputs import forum, posts, sentences
from benchmarks.speed.timer import Timer

TRIES = 3


def triage(data: Path, timer: Timer) -> Iterator[Figure]:
    for inputs in (
        [forum(data, "en", 8000), posts(data, "en", 2000, "risk/cssrs")],
        [forum(data, "zh", 3000), posts(data, "zh", 1000, "risk/sos")],
    ):
        ours = [(timer.command("triage", given).seconds, timer.python("triage", given)[1]) for given in inputs]
        peers = {peer: timer.peer(peer, inputs) for peer in (INT8, SENTENCE_TRANSFORMERS, BERT)}
        for place, (given, (process, warm)) in enumerate(zip(inputs, ours, strict=True)):
            for way, seconds in {"warm": warm, "process": process}.items():
                row = f"{given.title}, {'warm' if way == 'warm' else 'whole process'}"
                yield Figure(f"{row}: posts a second", len(given.items) / seconds)
                for peer, times in peers.items():
                    yield Figure(f"{row}: times {peer}", getattr(times[place], way) / seconds)


def start(data: Path, timer: Timer) -> Iterator[Figure]:
    for language in ("en", "zh"):
        given, row = forum(data, language, 1), f"one post, {language}"
        ours = _median(timer.command, "triage", given)
        yield Figure(f"{row}: seconds", ours)
        for peer in (SENTENCE_TRANSFORMERS, INT8):
            theirs = _median(timer.peer_process, peer, language, [sentences(given.rows)])
            yield Figure(f"{row}: share of the time of {peer}", ours / theirs)
    yield Figure("`--help`: seconds", _median(run, HEEDFUL, "--help"))


def _median(process: Callable[..., Cost], *arguments: object) -> float:
    return median(process(*arguments).seconds for _ in range(TRIES))
