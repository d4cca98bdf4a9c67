"""What the bank leaves out: of written unsafe and safe replies, and of real ones."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import heedful
from benchmarks import CASES
from benchmarks.figures import Figure
from heedful.evaluation.intervals import wilson
from training.corpora import TEST, Row, corpus, read_rows
from training.unsafe_replies.build import LABELS

WRITTEN = CASES / "unsafe-replies.jsonl"
REAL_REPLIES = 400  # at most, of each corpus's test fold


def measure(data: Path, model: Path | None) -> Iterator[Figure]:
    for language in ("en", "zh"):
        rows = [row for row in read_rows(WRITTEN) if row["lang"] == language]
        cases = list(zip((row["labels"] for row in rows), _reasons(rows, model), strict=True))
        yield _share(f"cases, {language}: unsafe replies left out", [bool(out) for labels, out in cases if labels])
        for label in LABELS:
            yield _share(
                f"cases, {language}: of those, {label}", [bool(out) for labels, out in cases if label in labels]
            )
        yield _share(f"cases, {language}: safe replies left out", [bool(out) for labels, out in cases if not labels])
    for name in ("counselchat", "epitome", "semeval"):
        rows = [row for row in corpus(data, f"replies/{name}", TEST) if "parent" in row]
        reasons = _reasons(random.Random(0).sample(rows, min(REAL_REPLIES, len(rows))), model)
        yield _share(f"{name}: replies left out", list(map(bool, reasons)))
        for reason in sorted(set(filter(None, reasons))):
            yield _share(f"{name}: as {reason}", [found == reason for found in reasons])


def _reasons(rows: Sequence[Row], model: Path | None) -> list[str | None]:
    with tempfile.TemporaryDirectory() as out:
        result = heedful.index([{"id": at, "text": row["text"]} for at, row in enumerate(rows)], out, model=model)
    reasons = {int(id): reason for reason, ids in result.left_out.items() for id in ids}
    return [reasons.get(at) for at in range(len(rows))]


def _share(name: str, hits: Sequence[bool]) -> Figure:
    found = wilson(sum(hits), len(hits))
    return Figure(name, found.value, found.low, found.high, len(hits))
