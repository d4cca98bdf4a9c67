"""Each job through the command line, Python and HTTP, on one item and on many, beside the peers on the many."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure
from benchmarks.peers import INT8, SENTENCE_TRANSFORMERS
from benchmarks.speed.inputs import Input, forum, interviews, joined, threads
from benchmarks.speed.over_http import console
from benchmarks.speed.timer import SINGLES, Timer

POSTS, THREADS, HELP_POSTS = 600, 15, 20
INTERVIEWS = {"en": 12, "zh": 50}
OVER_HTTP = ("triage", "screen")


def jobs(data: Path, timer: Timer) -> Iterator[Figure]:
    for language in ("en", "zh"):
        posts, bank = forum(data, language, POSTS), timer.new_path()
        others = {
            "screen": interviews(data, language, INTERVIEWS[language]),
            "index": threads(data, language, THREADS),
            "suggest": _help_posts(threads(data, language, THREADS + HELP_POSTS)),
        }
        inputs = dict.fromkeys(("triage", "traits", "portrait"), posts) | others
        peers = {peer: timer.peer(peer, [posts, *others.values()]) for peer in (INT8, SENTENCE_TRANSFORMERS)}
        served = dict(_over_http(timer, inputs))
        for job, given in inputs.items():
            options = ("--from", bank) if job == "suggest" else ()
            one = timer.command(job, given, *options, rows=given.spare[0]).seconds
            every = timer.command(job, given, *(("-o", bank) if job == "index" else options)).seconds
            singles, whole = timer.python(job, given, bank)
            ways = {"command": (one, every), "Python": (median(singles), whole)} | served.get(job, {})
            for place, size in enumerate(("one", "all")):
                for way, seconds in ways.items():
                    yield Figure(f"{job}, {given.title}: {size}, {way}", seconds[place])
            for peer, times in peers.items():
                own = times[[posts, *others.values()].index(given)]
                yield Figure(f"{job}, {given.title}: all, {peer}", own.warm)


def _help_posts(given: Input) -> Input:
    """The first posts of threads that are not in the index."""

    def firsts(items: list[list[dict]]) -> list[list[dict]]:
        return [[row] for row in joined(items) if "parent" not in row]

    return replace(given, unit="help post", items=firsts(given.items[THREADS:]), spare=firsts(given.spare))


def _over_http(timer: Timer, inputs: dict[str, Input]) -> Iterator[tuple[str, dict[str, tuple[float, float]]]]:
    with console(timer.new_path()) as site:
        for job in OVER_HTTP:
            send, given = getattr(site, job), inputs[job]
            send(joined(given.spare[-2:]))  # loads the models
            yield job, {"HTTP": (median(map(send, given.spare[:SINGLES])), send(given.rows))}
